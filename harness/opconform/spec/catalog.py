"""The catalog: every operator, by name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from opconform.errors import InputError, suggestion
from opconform.spec.loading import UnreadSpec, load_specs, namespaced_specs
from opconform.spec.operator import BACKWARD, Operator
from opconform.spec.optional import CHECKED_PARTS, parts_of
from opconform.spec.schema import Spec
from opconform.spec.sources import SHIPPED, spec_directories
from opconform.spec.variadic import variants


class Catalog:
    """The specs outside any namespace are read together, and each of the others alone, on first use.

    Threads that ask at once get the same objects, as other caches have them in their keys.
    """

    def __init__(
        self,
        specs: Iterable[Spec] | Callable[[], Iterable[Spec]],
        namespaced: Mapping[str, UnreadSpec] | None = None,
    ) -> None:
        self._read = specs if callable(specs) else partial(list, specs)
        self._loaders = namespaced or {}
        self._loaded: dict[str, dict[str, Operator]] = {}
        self.namespaced = tuple(self._loaders)
        """The names that have a prefix."""

    def _group(self, key: str, read: Callable[[], Iterable[Spec]]) -> dict[str, Operator]:
        if key not in self._loaded:
            specs = sorted(read(), key=lambda spec: spec.name)
            self._loaded.setdefault(key, {op.name: op for spec in specs for op in _operators_of(spec)})
        return self._loaded[key]

    @property
    def operators(self) -> dict[str, Operator]:
        """Those outside any namespace, with their backward passes."""
        return self._group("", self._read)

    @property
    def specs(self) -> dict[str, Spec]:
        """Those outside any namespace."""
        return {name: operator.spec for name, operator in self.operators.items() if not operator.is_backward}

    def family_of(self, name: str) -> str:
        """The folder of an operator in a namespace."""
        return self._loaders[name].family

    @property
    def names(self) -> list[str]:
        return [*self.operators, *self.namespaced]

    def operator(self, name: str) -> Operator:
        """By name or alias, with `.backward` for the backward pass."""
        if name in self._loaders:
            return self._group(name, lambda: [self._loaders[name].read()])[name]
        if name in self.operators:
            return self.operators[name]
        base, specs = name.removesuffix(BACKWARD), self.specs
        proper = next((spec.name for spec in specs.values() if base in spec.aliases), base)
        if proper not in specs and proper not in self._loaders:
            if name.lower().endswith(".py"):
                raise InputError(f"'{name}' is a file, but an operator's name is needed here, such as relu")
            prefixed = [one for one in self.namespaced if one.partition(":")[2] == name]
            hint = f" Did you mean '{prefixed[0]}'?" if prefixed else suggestion(name, self.names)
            raise InputError(
                f"unknown operator '{name}'.{hint or ' `opconform list` shows them all.'} "
                "For one of your own, give --specs DIR or call add_specs."
            )
        if proper + name[len(base) :] not in self.operators:
            raise InputError(f"{proper} has no backward pass")
        return self.operators[proper + name[len(base) :]]

    def matching(self, pattern: str) -> list[str]:
        """The names that a pattern such as `onnx:Reduce*` matches."""
        names = self.namespaced if ":" in pattern else self.names
        return [name for name in names if fnmatchcase(name, pattern)]

    def select(self, names: Sequence[str]) -> list[Operator]:
        """The operators of these names or patterns, each with its backward pass.

        With no name, all that are outside any namespace.
        """
        if not names:
            return list(self.operators.values())
        chosen: set[str] = set()
        for name in names:
            found = self.matching(name) if is_pattern(name) else [self.operator(name).name]
            if not found:
                raise InputError(f"'{name}' matches no operator. `opconform list` shows them all.")
            chosen.update(found)
        plain = self.operators.values() if chosen.difference(self.namespaced) else ()
        return [
            *(op for op in plain if {op.name, op.spec.name} & chosen),
            *(self.operator(name) for name in self.namespaced if name in chosen),
        ]


def is_pattern(name: str) -> bool:
    return any(mark in name for mark in "*?[")


def namespace_of(name: str) -> str:
    """The prefix of an operator's name, which is empty outside any namespace."""
    return name.rpartition(":")[0]


def _operators_of(written: Spec) -> list[Operator]:
    if parts_of(written):
        return [Operator(written).variant((), CHECKED_PARTS[0])]
    spec = variants(written)[0]
    template = None if spec is written else written
    return [Operator(spec, is_backward, template) for is_backward in (False, True)[: 1 + bool(spec.backward)]]


def catalog() -> Catalog:
    directories = spec_directories()
    return _loaded.get(directories) or _loaded.setdefault(directories, load_catalog(directories))


_loaded: dict[tuple[Path, ...], Catalog] = {}


def load_catalog(directories: Sequence[Path]) -> Catalog:
    """A user's own specs are read at once, so that a mistake in one is told before any work."""
    read = partial(load_specs, directories)
    return Catalog(read if list(directories) == [SHIPPED] else read(), namespaced_specs(directories))
