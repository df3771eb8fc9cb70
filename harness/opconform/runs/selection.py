"""Which part of the catalog a run covers."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from opconform.cases.outlines.dispatch_path import DispatchPath, paths_of
from opconform.errors import InputError, suggestion
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator
from opconform.tensors.containers import STORAGE_TYPES, storage_name
from opconform.workloads.choosing import UserWorkloads
from opconform.workloads.task import Task


@dataclass(frozen=True)
class Selection:
    ops: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    storage: tuple[str, ...] = ()
    """Each entry is a storage type that some input has, or a whole combination such as `csr,dense`."""
    directions: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, list[str]]:
        return {name: list(values) for name, values in asdict(self).items() if values}

    def named(self, backends: Iterable[str]) -> dict[str, list[str]]:
        """For each backend, the operators that the user named. An alias gives way to the proper name."""
        return {backend: [catalog().operator(op).name for op in self.ops] for backend in backends}

    def operators(self) -> list[Operator]:
        """By name and direction. A tag may be on a spec or on a workload, so the callers apply those."""
        everything = catalog().operators.values()
        known = {tag for op in everything for tag in op.spec.tags}
        known |= {
            tag for op in everything for workload in op.direction.workloads.values() for tag in workload.tags
        }
        for tag in self.tags:
            if tag not in known:
                raise InputError(f"unknown tag '{tag}'.{suggestion(tag, sorted(known))}")
        wanted = self.directions or ("forward", "backward")
        return [
            op for op in catalog().select(self.ops) if ("backward" if op.is_backward else "forward") in wanted
        ]

    def has_tag(self, tags: Sequence[str]) -> bool:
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
            if one.operator in operators and self.has_task(one)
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
            if self.has_tag(
                [*operator.spec.tags, *(t for w in operator.direction.workloads.values() for t in w.tags)]
            )
            and (dtypes := tuple(filter(self.has_dtype, operator.dtypes)))
            for path in paths_of(operator)
            if self.has_storage(path.storage)
        ]
        if not chosen:
            raise InputError(
                "the selection matches nothing; `opconform show OP` lists an operator's types and rules"
            )
        return chosen


def _storage_types(entry: str) -> list[str]:
    words = [storage_name(word.strip()) for word in entry.split(",")]
    for word in words:
        if word not in STORAGE_TYPES:
            raise InputError(f"unknown storage type '{word}'.{suggestion(word, STORAGE_TYPES)}")
    return words
