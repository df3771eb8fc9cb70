"""concat and slice."""

from itertools import zip_longest
from typing import TypeAlias

import numpy as np

from opconform import Csr
from opconform_reference.sparse import Array, Tensor, row_starts, rows_of

Bounds: TypeAlias = tuple[int | None, ...]
Shape: TypeAlias = tuple[int, ...]


def concat(*data: Array, dim: int) -> Array:
    return np.concatenate(data, axis=dim)


def concat_csr_rows(*data: Csr) -> Csr:
    counts = np.concatenate([np.diff(part.indptr) for part in data])
    values = np.concatenate([part.data for part in data])
    columns = np.concatenate([part.indices for part in data])
    return Csr(values, columns, row_starts(counts), (len(counts), data[0].shape[1]))


def concat_backward(out_grad: Array, *data: Tensor, dim: int) -> tuple[Array, ...]:
    ends = np.cumsum([part.shape[dim] for part in data])
    return tuple(part.copy() for part in np.split(out_grad, ends[:-1], axis=dim))


def _window(begin: Bounds, end: Bounds, step: Bounds) -> tuple[slice, ...]:
    return tuple(slice(*bounds) for bounds in zip_longest(begin, end, step))


def _kept(shape: Shape, window: tuple[slice, ...]) -> list[range]:
    return [
        range(length)[window[axis] if axis < len(window) else slice(None)]
        for axis, length in enumerate(shape)
    ]


def window_shape(shape: Shape, begin: Bounds, end: Bounds, step: Bounds) -> Shape:
    return tuple(map(len, _kept(shape, _window(begin, end, step))))


def begins_inside(shape: Shape, begin: Bounds) -> bool:
    return all(first is None or first >= -length for first, length in zip(begin, shape, strict=False))


def slice_dense(data: Array, *, begin: Bounds, end: Bounds, step: Bounds) -> Array:
    return data[_window(begin, end, step)].copy()


def slice_csr(data: Csr, *, begin: Bounds, end: Bounds) -> Csr:
    down, across = _kept(data.shape, _window(begin, end, ()))
    rows, columns = rows_of(data) - down.start, data.indices.astype(np.int64) - across.start
    inside = (rows >= 0) & (rows < len(down)) & (columns >= 0) & (columns < len(across))
    indptr = row_starts(np.bincount(rows[inside], minlength=len(down)))
    return Csr(data.data[inside], columns[inside], indptr, (len(down), len(across)))


def slice_backward(
    out_grad: Array, data: Tensor, *, begin: Bounds, end: Bounds, step: Bounds
) -> tuple[Array]:
    data_grad = np.zeros(data.shape, out_grad.dtype)
    data_grad[_window(begin, end, step)] = out_grad
    return (data_grad,)
