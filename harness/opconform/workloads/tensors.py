"""The tensors of a task."""

import numpy as np

from opconform.cases.case import Case
from opconform.cases.drawing.constraints import stable_seed
from opconform.cases.drawing.tensors import assemble
from opconform.cases.drawing.values import within
from opconform.errors import InputError, OperatorError
from opconform.spec.evaluation import value_positions
from opconform.spec.expression import TensorInfo
from opconform.spec.openness import made_valid
from opconform.tensors.containers import Array, Tensor, is_sparse, values_of, with_values
from opconform.tensors.convert import zeros
from opconform.tensors.dtypes import cast, compute_dtype, fits, is_float, kind_of
from opconform.tensors.entries import rolled
from opconform.workloads.patterns import distinct, draw_cells, draw_picks
from opconform.workloads.task import Task
from opconform.workloads.uniform import uniform_values

_LEAST_SHIFTS, _SHIFTED_SHARE = 1024, 64


def variant(task: Task, seed: int, number: int) -> Case:
    """Build one of a task's cases, which differ only in content. The first has a file's data as it is."""
    plan, operator = task.plan, task.plan.operator
    rng = np.random.default_rng(stable_seed(seed, operator.name, number))
    needs_all = any(name in operator.spec.outputs for name in operator.inputs)
    given, rotation = [], stable_seed(seed, number)
    for name in operator.given:
        info = plan.names[name]
        if name in task.data:
            is_varied = number and name not in task.fixed
            given.append(varied_data(rng, task, name, rotation) if is_varied else task.data[name])
        elif needs_all or name in operator.inputs:
            given.append(_generated(rng, task, name))
        else:
            given.append(zeros(info.stype, info.shape, info.dtype, info.block))
    try:
        valid = zip(operator.given, given, made_valid(plan, given), strict=True)
    except OperatorError as error:
        raise InputError(f"the workload {task.title} is not a valid call: {error}") from None
    given = [own if name in task.data and not number else changed for name, own, changed in valid]
    case = Case(operator, tuple(given), plan.settings, plan.attrs.get("wrt"))
    if flaw := case.flaw():
        raise InputError(f"the workload {task.title} is not a valid call: {flaw}")
    return case


def _generated(rng: np.random.Generator, task: Task, name: str) -> Tensor:
    info: TensorInfo = task.plan.names[name]
    count, pattern = task.cells(name), task.wanted(name).pattern
    if listed := task.wanted(name).values:
        if not is_float(info.dtype) and not all(fits(one, info.dtype) for one in listed):
            raise InputError(f"the workload {task.title}: {info.dtype} cannot hold the values of {name}")
        return np.resize(np.array(listed, info.dtype), info.shape)
    if info.stype != "dense":
        grid = info.grid[::-1] if info.stores_rows else info.grid
        values = _values(rng, task, name, task.values(name))
        # 32-bit indices where they fit, as SciPy chooses.
        index = np.int32 if max(*info.shape, count) < 2**31 else np.int64
        return assemble(info, draw_cells(rng, grid, count, pattern), values, index)
    if count == info.size:
        return _values(rng, task, name, count).reshape(info.shape)
    dense = np.zeros(info.size, info.dtype)
    if not count:
        return dense.reshape(info.shape)
    cells = draw_cells(rng, (info.shape[0], info.size // info.shape[0]), count, pattern)
    dense[cells] = _values(rng, task, name, count)
    return dense.reshape(info.shape)


def _values(rng: np.random.Generator, task: Task, name: str, count: int) -> Array:
    info, described = task.plan.names[name], task.plan.operator.spec.inputs.get(name)
    if described and described.index_into:
        length = task.plan.operator.evaluate(described.index_into, task.plan.names)
        return _indices(rng, task, name, count, length).astype(info.dtype)
    if (kind_of(info.dtype) == "bool" or (described and described.values == "truth")) and count == info.size:
        return rng.integers(2, size=count, dtype=np.int8).astype(info.dtype)
    if not is_float(info.dtype):
        return rng.integers(1, 100, count, np.int8).astype(info.dtype)
    domain = described.domain if described else None
    if not task.wanted(name).distinct:
        return uniform_values(rng, count, info.dtype, domain)
    shares = (rng.permutation(count) / count).astype(compute_dtype(info.dtype))
    values = ((shares - 0.5) * 4).astype(info.dtype)
    return within(values, domain) if domain else values


def _indices(rng: np.random.Generator, task: Task, name: str, count: int, length: int) -> Array:
    wanted = task.wanted(name)
    is_sorted = any(error.or_unsorted for error in task.plan.operator.direction.errors)
    if not (is_sorted or wanted.distinct):
        return draw_picks(rng, count, length, wanted.pattern)
    if count > length:
        raise InputError(f"the workload {task.title} needs {count:,} distinct {name} into {length:,} places")
    picks = distinct(rng, count, length)
    return picks if is_sorted else rng.permutation(picks)


def varied_data(rng: np.random.Generator, task: Task, name: str, rotation: int) -> Tensor:
    """Vary a file's tensor, but keep what decides a kernel's time: signs, zeros and the rows' lengths.

    Files of one length that get the same `rotation` stay in line with each other.
    """
    operator, tensor = task.plan.operator, task.data[name]
    described = operator.spec.inputs.get(name)
    numbers = [operator.forward.inputs[at] for at in value_positions(operator.forward)]
    if name in (*numbers, *operator.out_grads):
        values = _other_numbers(rng, values_of(tensor))
        if described and described.domain and is_float(values.dtype):
            values = within(values, described.domain)
        tensor = with_values(tensor, values)
    elif not is_sparse(tensor) and not any(error.or_unsorted for error in operator.direction.errors):
        return np.roll(tensor, _shift(rotation, tensor.size))
    if not is_sparse(tensor) or not tensor.is_matrix:
        return tensor
    return rolled(tensor, _shift(rotation, task.plan.names[name].grid[0]))


def _other_numbers(rng: np.random.Generator, values: Array) -> Array:
    """Scale each value at random. Only moving them would keep their sum, and leave ones unchanged."""
    if is_float(values.dtype):
        wide = compute_dtype(values.dtype)
        return cast(np.asarray(values * (1 - rng.random(values.shape, wide) / 2)), values.dtype)
    return np.asarray(
        np.sign(values + np.int8(0)) * rng.integers(1, 100, values.shape, np.int8), values.dtype
    )


def _shift(rotation: int, length: int) -> int:
    """How far to rotate. It is little, so that threads which split the rows keep the same balance."""
    return rotation % max(min(length, _LEAST_SHIFTS), length // _SHIFTED_SHARE, 1)
