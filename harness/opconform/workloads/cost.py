"""What a workload must move and compute, and the memory that running it takes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from opconform.cases.case import Case
from opconform.errors import InputError
from opconform.spec.evaluation import value_positions
from opconform.spec.expression import TensorInfo
from opconform.tensors.containers import Tensor, values_of
from opconform.workloads.task import Task
from opconform.workloads.traffic import moved_bytes

_ORACLE_BYTES_PER_VALUE = 64
"""Values and radii in float64, with temporaries. A wrong output meets the oracle of the whole call."""


@dataclass(frozen=True)
class _Sized(TensorInfo):
    stored: int
    nbytes: int


def bytes_and_flops(case: Case, outputs: Sequence[Tensor | None]) -> tuple[int, int]:
    """Evaluate the spec's cost formulas. By default what must move does so once, at one operation a value."""
    operator, plan = case.operator, case.plan
    sizes = {
        name: _sized(info, tensor, nbytes)
        for name, info, tensor, nbytes in zip(
            (*operator.inputs, *operator.outputs),
            (*plan.inputs, *plan.outputs),
            (*case.inputs, *outputs),
            moved_bytes(case, outputs),
            strict=True,
        )
    }
    names = plan.names | sizes | {"total": sum(size.nbytes for size in sizes.values())}
    names |= operator.named([names[name] for name in operator.spec.inputs])
    valued = [*(operator.inputs[at] for at in value_positions(operator)), *operator.outputs]
    flops = 0 if operator.direction.accuracy.exact else max(sizes[name].stored for name in valued)
    formulas = operator.direction.bytes or "total", operator.direction.flops or str(flops)
    moved, computed = (int(operator.evaluate(text, names)) for text in formulas)
    return moved, computed


def _sized(info: TensorInfo | None, tensor: Tensor | None, nbytes: int) -> _Sized:
    if info is None or tensor is None:
        return _Sized("dense", "", (0,), 0, 0)
    return _Sized(info.stype, info.dtype, info.shape, values_of(tensor).size, nbytes, block=info.block)


def require_room(task: Task, backends: int) -> None:
    """Refuse a task before anything is allocated. A sparse output is taken to be as large as the inputs."""
    plan = task.plan
    given = {name: plan.names[name] for name in plan.operator.given}
    tensors = [*given.values(), *filter(None, plan.outputs)]
    if any(info.size >= 2**63 for info in tensors):
        raise InputError(f"the workload {task.title} is too large: a tensor has 2⁶³ cells or more")
    read = sum(task.values(name) if plan.rule else info.size for name, info in given.items())
    written = sum(
        info.size if info.stype == "dense" else min(info.size, read) for info in plan.outputs if info
    )
    pointers = sum(info.footprint for info in tensors if info.stype != "dense")
    # Each backend holds two variants, and the one that it works on.
    copies = 3 * (backends + 1) * max(np.dtype(plan.dtype).itemsize, 4)
    oracle = 0 if plan.operator.direction.accuracy.exact else _ORACLE_BYTES_PER_VALUE
    require_memory(
        f"the workload {task.title}", (read + written + pointers) * copies + max(read, written) * oracle
    )


def require_memory(what: str, needed: int) -> None:
    if needed > (free := free_bytes()):
        wanted, found = (f"{size / 2**30:,.1f} GiB" for size in (needed, free))
        raise InputError(f"{what} is too large: it needs about {wanted} of memory, and {found} are free")


def free_bytes() -> int:
    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # A container's limit is not in the figure above.
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free
