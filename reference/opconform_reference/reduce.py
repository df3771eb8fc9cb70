"""Reductions."""

from typing import TypeAlias

import numpy as np

from opconform import Csr
from opconform_reference.sparse import Array, Tensor, rows_of

Axes: TypeAlias = int | tuple[int, ...] | None


def reduced_axes(ndim: int, axis: Axes, exclude: bool) -> tuple[int, ...]:
    if axis is None or axis == ():
        return tuple(range(ndim))
    named = {one % ndim for one in (axis if isinstance(axis, tuple) else (axis,))}
    return tuple(one for one in range(ndim) if (one in named) != exclude)


def reduced_shape(shape: tuple[int, ...], axis: Axes, keepdims: bool, exclude: bool) -> tuple[int, ...]:
    axes = reduced_axes(len(shape), axis, exclude)
    if keepdims:
        return tuple(1 if one in axes else length for one, length in enumerate(shape))
    return tuple(length for one, length in enumerate(shape) if one not in axes) or (1,)


def total(data: Array, *, axis: Axes, keepdims: bool, exclude: bool) -> Array:
    summed = np.sum(data, axis=reduced_axes(data.ndim, axis, exclude), keepdims=True)
    return summed.reshape(reduced_shape(data.shape, axis, keepdims, exclude))


def total_csr(data: Csr, *, axis: Axes) -> Array:
    (summed,) = reduced_axes(2, axis, exclude=False)
    result = np.zeros_like(data.data, shape=data.shape[1 - summed])
    np.add.at(result, rows_of(data) if summed == 1 else data.indices, data.data)
    return result


def total_backward(out_grad: Array, data: Tensor, *, axis: Axes, exclude: bool) -> Array:
    kept = out_grad.reshape(reduced_shape(data.shape, axis, True, exclude))
    return np.broadcast_to(kept, data.shape).copy()
