"""The catalog: every operator, by name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from opconform.errors import InputError, suggestion
from opconform.spec.loading import load_specs
from opconform.spec.operator import BACKWARD, Operator
from opconform.spec.schema import Spec
from opconform.spec.sources import spec_directories
from opconform.spec.variadic import variants


class Catalog:
    def __init__(self, specs: Iterable[Spec]) -> None:
        self.specs: dict[str, Spec] = {}
        self.operators: dict[str, Operator] = {}
        for written in sorted(specs, key=lambda spec: spec.name):
            spec = self.specs[written.name] = variants(written)[0]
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
            if name.lower().endswith(".py"):
                raise InputError(f"'{name}' is a file, but an operator's name is needed here, such as relu")
            hint = suggestion(name, self.operators) or " `opconform list` shows them all."
            raise InputError(
                f"unknown operator '{name}'.{hint} For one of your own, give --specs DIR or call add_specs."
            )
        if proper + name[len(base) :] not in self.operators:
            raise InputError(f"{proper} has no backward pass")
        return self.operators[proper + name[len(base) :]]

    def select(self, names: Sequence[str]) -> list[Operator]:
        """The named operators, each with its backward pass; with no name, all."""
        chosen = {self.operator(name).name for name in names}
        return [op for op in self.operators.values() if not names or {op.name, op.spec.name} & chosen]


def catalog() -> Catalog:
    return _catalog(spec_directories())


_loaded: dict[tuple[Path, ...], Catalog] = {}


def _catalog(directories: tuple[Path, ...]) -> Catalog:
    """Threads that ask at once get one object, as other caches have it in their keys."""
    return _loaded.get(directories) or _loaded.setdefault(directories, load_catalog(directories))


def load_catalog(directories: Sequence[Path]) -> Catalog:
    return Catalog(load_specs(directories))
