"""Finding and loading spec files."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from opconform.errors import InputError, suggestion
from opconform.spec.consistency import check_consistency
from opconform.spec.operator import BACKWARD, Operator
from opconform.spec.schema import FORMAT, Spec
from opconform.spec.validation import validated
from opconform.spec.variadic import expanded, repeat_of
from opconform.spec.yaml_file import Document, read_yaml

SPECS_VARIABLE = "OPCONFORM_SPECS"
"""More spec directories. It is a variable so that every process of a run sees the same catalog."""


class Catalog:
    def __init__(self, specs: Iterable[Spec]) -> None:
        self.specs: dict[str, Spec] = {}
        self.operators: dict[str, Operator] = {}
        for written in sorted(specs, key=lambda spec: spec.name):
            spec = self.specs[written.name] = _variants(written)[0]
            for is_backward in (False, True) if spec.backward else (False,):
                operator = Operator(spec, is_backward, None if spec is written else written)
                self.operators[operator.name] = operator
        self._aliases = {alias: spec.name for spec in self.specs.values() for alias in spec.aliases}

    def operator(self, name: str) -> Operator:
        """By name or alias, with `.backward` for the backward pass."""
        if name in self.operators:
            return self.operators[name]
        base = name.removesuffix(BACKWARD)
        proper = self._aliases.get(base, base)
        if proper not in self.specs:
            hint = suggestion(name, self.operators) or " `opconform list` shows them all."
            raise InputError(f"unknown operator '{name}'.{hint}")
        if proper + name[len(base) :] not in self.operators:
            raise InputError(f"{proper} has no backward pass")
        return self.operators[proper + name[len(base) :]]

    def select(self, names: Sequence[str]) -> list[Operator]:
        """The named operators, each with its backward pass; with no name, all."""
        chosen = {self.operator(name).name for name in names}
        return [op for op in self.operators.values() if not names or {op.name, op.spec.name} & chosen]


def catalog() -> Catalog:
    return _catalog(os.environ.get(SPECS_VARIABLE, ""))


@cache
def _catalog(extra: str) -> Catalog:
    package = Path(__file__).parent.parent
    # A wheel has the specs inside the package; a checkout has them at its top.
    shipped = package / "specs" if (package / "specs").is_dir() else package.parent.parent / "specs"
    return load_catalog([shipped, *map(Path, filter(None, extra.split(os.pathsep)))])


def load_catalog(directories: Sequence[Path]) -> Catalog:
    paths = []
    for directory in directories:
        found = [
            path
            for path in sorted(directory.rglob("*"))
            if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
        ]
        if not found:
            raise InputError(
                f"{directory}: " + ("holds no .yaml file" if directory.is_dir() else "no such directory")
            )
        paths += found
    templates = {path.stem: read_yaml(path) for path in paths if path.name.startswith("_")}
    specs = []
    defined_in: dict[str, Path] = {}
    for path in (path for path in paths if not path.name.startswith("_")):
        document = _extended(read_yaml(path), templates, ())
        spec = validated(Spec, document, FORMAT)
        for variant in _variants(spec):
            check_consistency(variant, document, repeats=variant is not spec)
        for name in (spec.name, *spec.aliases):
            if defined_in.setdefault(name, path) != path:
                raise document.error(("name",), f"'{name}' is already defined in {defined_in[name]}")
        specs.append(spec)
    return Catalog(specs)


def _variants(spec: Spec) -> list[Spec]:
    repeat = repeat_of(spec)
    return [expanded(spec, len(spec.inputs) - 1 + copies) for copies in repeat.checked] if repeat else [spec]


def _extended(document: Document, templates: Mapping[str, Document], chain: tuple[str, ...]) -> Document:
    if not isinstance(document.data, dict) or "extends" not in document.data:
        return document
    own = dict(document.data)
    name = str(own.pop("extends"))
    if name not in templates:
        raise document.error(("extends",), f"unknown template '{name}'.{suggestion(name, templates)}")
    if name in chain:
        raise document.error(("extends",), f"templates extend each other: {' → '.join((*chain, name))}")
    template = _extended(templates[name], templates, (*chain, name))
    return Document(_merged(template.data, own), template.places | document.places)


def _merged(inherited: Any, own: Any) -> Any:
    """Mappings merge key by key; anything else, `~` too, replaces what is inherited."""
    if not (isinstance(inherited, dict) and isinstance(own, dict)):
        return own
    return inherited | {key: _merged(inherited.get(key), value) for key, value in own.items()}
