"""Variants of a user's tensor that cost a kernel the same time, so that it cannot reuse a result."""

import numpy as np

from opconform.cases.drawing.values import within
from opconform.spec.evaluation import value_positions
from opconform.tensors.containers import Array, Tensor, is_sparse, values_of, with_values
from opconform.tensors.dtypes import cast, compute_dtype, is_float
from opconform.tensors.entries import rolled
from opconform.workloads.task import Task

_LEAST_SHIFTS, _SHIFTED_SHARE = 1024, 64


def varied_data(rng: np.random.Generator, task: Task, name: str, rotation: int) -> Tensor:
    """What decides a kernel's time stays: the signs, the zeros, the rows' lengths and their neighbours.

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
    """Moving the values would not do: their sum would stay, and a matrix of ones would not change at all."""
    if is_float(values.dtype):
        wide = compute_dtype(values.dtype)
        return cast(np.asarray(values * (1 - rng.random(values.shape, wide) / 2)), values.dtype)
    return np.asarray(
        np.sign(values + np.int8(0)) * rng.integers(1, 100, values.shape, np.int8), values.dtype
    )


def _shift(rotation: int, length: int) -> int:
    """It is small, so that threads which split the rows evenly meet the same balance."""
    return rotation % max(min(length, _LEAST_SHIFTS), length // _SHIFTED_SHARE, 1)
