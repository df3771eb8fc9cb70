"""Tasks derived from another: larger or smaller, with another pattern, and sweeps."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from opconform.errors import OperatorError
from opconform.results.model import SweepPoint
from opconform.spec.schema import Pattern, WorkloadTensor
from opconform.spec.storing import row_demands
from opconform.workloads.task import LONG_AXIS, Task, places_of, plan_of

DENSITIES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6)
SIZES = (1 / 1024, 1 / 256, 1 / 64, 1 / 16, 1 / 4, 1)

_MOST_DENSE = 1 << 22
"""The cells of the swept tensor in a density sweep. A size sweep has dense forms of 8 times as many."""


def scaled(task: Task, scale: float) -> Task:
    """The task with about `scale` times as many elements, or as it is if its attributes forbid that."""
    if scale == 1 or task.data:
        return task
    shapes = [tensor.shape or () for tensor in task.workload.inputs.values()]
    least = min(LONG_AXIS, max(max(shape, default=0) for shape in shapes))
    long_axes = [[n for n in shape if n >= least] for shape in shapes]
    factor = scale ** (1 / max(1, *map(len, long_axes)))
    infos = [*(task.plan.names[name] for name in task.plan.operator.given), *filter(None, task.plan.outputs)]
    step = math.lcm(*(side for info in infos for side in info.block))
    lengths = {n: max(round(n * factor / step), 1) * step for axes in long_axes for n in axes}

    def resized(name: str, tensor: WorkloadTensor) -> dict[str, Any]:
        shape = tensor.shape and tuple(lengths.get(n, n) for n in tensor.shape)
        if tensor.shape and shape and task.plan.names[name].stores_rows and tensor.stored == tensor.shape[0]:
            return {"shape": shape, "stored": shape[0]}
        return {"shape": shape, "stored": tensor.stored and max(round(tensor.stored * scale), 1)}

    # An attribute that states the length of a long axis follows it.
    attributes = {
        name: lengths.get(value, value) if type(value) is int else value
        for name, value in task.workload.attributes.items()
    }
    changed = _edited(
        task, {name: resized(name, one) for name, one in task.workload.inputs.items()}, attributes
    )
    return changed if _fits_its_attributes(changed) else task


def _fits_its_attributes(task: Task) -> bool:
    """Attributes that depend on shapes, such as a number of heads, may rule out the scaled lengths."""
    if not any(kind.among for kind in task.operator.spec.attributes.values()):
        return True
    try:
        return bool(plan_of(task.operator, task.workload))
    except OperatorError:
        return False


def with_pattern(task: Task, pattern: Pattern) -> Task:
    """Give this pattern to the generated tensors that are sparse, mostly zero, or indices."""
    described = task.plan.operator.spec.inputs
    patterned = [
        name
        for name, tensor in task.workload.inputs.items()
        if name not in task.data
        and (
            task.cells(name) < places_of(task.plan.names[name])
            or (name in described and described[name].index_into and not tensor.distinct)
        )
    ]
    if pattern == "uniform" or not patterned:
        return _edited(task, {name: {"pattern": pattern} for name in patterned})
    return replace(
        _edited(task, {name: {"pattern": pattern} for name in patterned}), name=f"{task.name}/{pattern}"
    )


def swept(task: Task, over: Literal["size", "density"]) -> Iterator[Task]:
    """Each point in its sparse form and, where that fits and the spec has it, in its dense form."""
    demands = row_demands(task.plan)
    sparse = [n for n, one in task.workload.inputs.items() if one.storage != "dense" and n not in demands]
    if task.data or (over == "density" and not sparse):
        return
    first = next(iter(sparse or task.workload.inputs))
    if over == "size":
        points = [(one.plan.names[first].size, one) for one in (scaled(task, share) for share in SIZES)]
    else:
        small = scaled(task, min(1, _MOST_DENSE / max(task.plan.names[first].size, 1)))
        points = [
            (share, _edited(small, {name: {"stored": None, "density": share} for name in sparse}))
            for share in DENSITIES
        ]
    for value, point in dict(points).items():
        forms: dict[Any, Task | None] = (
            {"sparse": point, "dense": _dense(point)} if sparse else {"dense": point}
        )
        for form, one in forms.items():
            if one and _has_work(one):
                place = SweepPoint(
                    name=task.name, over=over, value=value, pattern=task.wanted(first).pattern, form=form
                )
                yield replace(one, name=f"{task.name}@{over}={value:g}/{form}", sweep=place)


def _dense(task: Task) -> Task | None:
    sparse = [name for name, tensor in task.workload.inputs.items() if tensor.storage != "dense"]
    if max(task.plan.names[name].size for name in sparse) > 8 * _MOST_DENSE:
        return None
    return _edited(
        task,
        {
            name: {"storage": "dense", "block": None, "stored": task.values(name), "density": None}
            for name in sparse
        },
    )


def _has_work(task: Task) -> bool:
    with suppress(OperatorError):
        plan = plan_of(task.operator, task.workload)
        return plan.rule is not None and any(info and info.size for info in plan.outputs)
    return False


def _edited(task: Task, inputs: dict[str, dict[str, Any]], attributes: dict[str, Any] | None = None) -> Task:
    tensors = {name: one.model_copy(update=inputs.get(name)) for name, one in task.workload.inputs.items()}
    update = {"inputs": tensors, "attributes": attributes or task.workload.attributes}
    return replace(task, workload=task.workload.model_copy(update=update))
