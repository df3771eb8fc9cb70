"""Which part of the catalog a run covers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from opconform.cases.outlines.dispatch_path import DispatchPath, paths_of
from opconform.check.backends import LoadedBackend, UnloadedBackend
from opconform.errors import InputError, suggestion
from opconform.spec.catalog import catalog, is_pattern, namespace_of
from opconform.spec.operator import Operator
from opconform.tensors.containers import STORAGE_TYPES, storage_name
from opconform.workloads.choosing import UserWorkloads
from opconform.workloads.task import Task

OPTIONS = ("ops", "tags", "dtypes", "storage", "directions")
"""The fields of a selection that the user gives."""


@dataclass(frozen=True)
class Selection:
    ops: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    storage: tuple[str, ...] = ()
    """Each entry is a storage type that some input has, or a whole combination such as `csr,dense`."""
    directions: tuple[str, ...] = ()
    served: frozenset[str] | None = None
    """The operators in namespaces that the backends have kernels for, once that is known."""
    keeps_to_namespaces: bool = False
    """Whether the backends have no other kernels."""

    def for_backends(self, backends: Iterable[LoadedBackend | UnloadedBackend]) -> "Selection":
        """Unless a namespace is asked for, only those of its operators count that some backend serves."""
        if not (claims := [one.claims for one in backends if isinstance(one, LoadedBackend)]):
            return self
        served = frozenset(name for one in claims for name in one.namespaced)
        return replace(
            self, served=served, keeps_to_namespaces=all(one.keeps_to_namespaces for one in claims)
        )

    def asks_for(self, name: str) -> bool:
        """Whether this operator counts even for a backend that has no kernel for it."""
        if self.ops or not namespace_of(name):
            return bool(self.ops)
        return namespace_of(name) in self.tags or catalog().family_of(name) in self.tags

    def passed_over(self, backends: Iterable[LoadedBackend | UnloadedBackend]) -> Iterator[str]:
        """A sentence for each namespace that a backend serves only in part, and that is not asked for."""
        whole = Counter(namespace_of(name) for name in catalog().namespaced if not self.asks_for(name))
        for one in (one for one in backends if isinstance(one, LoadedBackend) and not self.tags):
            for prefix, count in Counter(map(namespace_of, sorted(one.claims.namespaced))).items():
                if count < whole[prefix]:
                    yield (
                        f"{one.name} has kernels for {count} of the {whole[prefix]} operators of {prefix}. "
                        f"The others are left out; '{prefix}:*' asks for them all."
                    )

    def as_dict(self) -> dict[str, list[str]]:
        return {name: list(values) for name in OPTIONS if (values := getattr(self, name))}

    def named(self, backends: Iterable[str]) -> dict[str, list[str]]:
        """For each backend, the operators that the user named. An alias gives way to the proper name."""
        names = [op if is_pattern(op) else catalog().operator(op).name for op in self.ops]
        return {backend: list(names) for backend in backends}

    def operators(self) -> list[Operator]:
        """By name and direction. A tag may be on a spec or on a workload, so the callers apply those."""
        chosen = [] if self.keeps_to_namespaces and not self.ops else catalog().select(self.ops)
        if not self.ops:
            names = catalog().namespaced
            served: Collection[str] = self.served or ()
            if self.served is None and not set(self.tags) <= tags_of(chosen):
                served = names
            chosen += [catalog().operator(name) for name in names if name in served or self.asks_for(name)]
        for tag in set(self.tags) - tags_of(chosen):
            if tag not in (known := tags_of(catalog().select(["*"]))):
                raise InputError(f"unknown tag '{tag}'.{suggestion(tag, sorted(known))}")
        return list(filter(self._has_direction, chosen))

    def _has_direction(self, operator: Operator) -> bool:
        return not self.directions or ("backward" if operator.is_backward else "forward") in self.directions

    def has_tag(self, tags: Collection[str]) -> bool:
        return not self.tags or any(tag in tags for tag in self.tags)

    def has_dtype(self, dtype: str) -> bool:
        return not self.dtypes or dtype in self.dtypes

    def has_storage(self, storage: Sequence[str]) -> bool:
        combinations = [_storage_types(entry) for entry in self.storage]
        # All-dense calls are what `dense` asks for: nearly every call has some dense input.
        return not combinations or any(
            list(storage) == wanted
            or (
                len(wanted) == 1
                and (set(storage) == {"dense"} if wanted == ["dense"] else wanted[0] in storage)
            )
            for wanted in combinations
        )

    def has_task(self, task: Task) -> bool:
        tags = [*task.operator.spec.tags, *task.workload.tags]
        return self.has_tag(tags) and self.has_dtype(task.plan.dtype) and self.has_storage(task.plan.storage)

    def own_tasks(self, own: UserWorkloads) -> list[Task]:
        """The selected ones among a user's workloads."""
        if not own:
            return []
        if not (own.files or self.ops):
            raise InputError("--input needs an operator, as in `opconform bench dot --input lhs=A.mtx`")
        operators = self.operators()
        tasks = [
            one
            for one in own.tasks(operators, self.dtypes)
            if (not self.ops or any(one.operator.name == op.name for op in operators))
            and self._has_direction(one.operator)
            and self.has_task(one)
        ]
        if not tasks:
            raise InputError("the selection matches none of the workloads that were given")
        return tasks

    def paths(self) -> list[tuple[DispatchPath, tuple[str, ...]]]:
        """Each selected path with its dtypes."""
        return self._paths

    @cached_property
    def _paths(self) -> list[tuple[DispatchPath, tuple[str, ...]]]:
        chosen = [
            (path, dtypes)
            for operator in self.operators()
            if self.has_tag(tags_of([operator]))
            and (dtypes := tuple(filter(self.has_dtype, operator.dtypes)))
            for path in paths_of(operator)
            if self.has_storage(path.storage)
        ]
        if not chosen:
            raise InputError(
                "the selection matches nothing; `opconform show OP` lists an operator's types and rules"
            )
        return chosen


def tags_of(operators: Iterable[Operator]) -> set[str]:
    """Those of their specs and of their workloads."""
    return {
        tag
        for op in operators
        for tag in chain(op.spec.tags, *(one.tags for one in op.direction.workloads.values()))
    }


def _storage_types(entry: str) -> list[str]:
    words = [storage_name(word.strip()) for word in entry.split(",")]
    for word in words:
        if word not in STORAGE_TYPES:
            raise InputError(f"unknown storage type '{word}'.{suggestion(word, STORAGE_TYPES)}")
    return words
