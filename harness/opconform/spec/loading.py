"""From spec files to specs: templates, the functions beside them, defaults and checks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from opconform.errors import suggestion
from opconform.spec.consistency import check_consistency
from opconform.spec.defaults import with_defaults
from opconform.spec.functions import anchored
from opconform.spec.schema import FORMAT, Spec
from opconform.spec.sources import SHIPPED, spec_files
from opconform.spec.validation import validated
from opconform.spec.variadic import variants
from opconform.spec.yaml_file import Document, read_yaml

_OTHER_KINDS = ({"workloads"}, {"failures"})
"""The keys of our other files, which may lie among the specs."""


def load_specs(directories: Sequence[Path]) -> list[Spec]:
    """A directory's templates serve it and the later ones. A file in two of the directories counts once."""
    specs = []
    templates: dict[str, Document] = {}
    defined_in: dict[str, Path] = {}
    for directory in directories:
        paths = spec_files(directory)
        templates |= {path.stem: _read(path, directory) for path in paths if path.name.startswith("_")}
        for path in paths:
            if path.name.startswith("_") or path in defined_in.values():
                continue
            document = _extended(_read(path, directory), templates, ())
            if isinstance(document.data, dict) and set(document.data) - {"format"} in _OTHER_KINDS:
                continue
            specs.append(spec := spec_of(document))
            for name in (spec.name, *spec.aliases):
                if defined_in.setdefault(name, path) != path:
                    raise document.error(("name",), f"'{name}' is already defined in {defined_in[name]}")
    return specs


def spec_of(document: Document) -> Spec:
    spec = with_defaults(validated(Spec, document, FORMAT))
    for variant in variants(spec):
        check_consistency(variant, document, repeats=variant is not spec)
    return spec


def _read(path: Path, root: Path) -> Document:
    document = read_yaml(path)
    if root != SHIPPED:
        nearby = [directory for directory in path.parents if directory.is_relative_to(root)]
        document.data = _with_functions(document.data, partial(anchored, directories=nearby))
    return document


def _with_functions(data: Any, change: Callable[[str], str], is_function: bool = False) -> Any:
    if isinstance(data, list):
        return [_with_functions(item, change, is_function) for item in data]
    if isinstance(data, dict):
        return {
            key: _with_functions(item, change, is_function or key in ("reference", "equivalent", "helpers"))
            for key, item in data.items()
        }
    return change(data) if is_function and isinstance(data, str) and ":" in data else data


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
    inherited = {key: text for key, text in template.dotted.items() if key not in document.places}
    return Document(
        _merged(template.data, own), template.places | document.places, inherited | document.dotted
    )


def _merged(inherited: Any, own: Any) -> Any:
    """Mappings merge key by key; anything else, `~` too, replaces what is inherited."""
    if not (isinstance(inherited, dict) and isinstance(own, dict)):
        return own
    return inherited | {key: _merged(inherited.get(key), value) for key, value in own.items()}
