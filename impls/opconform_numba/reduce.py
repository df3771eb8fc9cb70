"""Reductions."""

import math
from typing import TypeAlias

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import (
    Array,
    DType,
    Number,
    Shape,
    Span,
    Tensor,
    as_bits,
    as_offsets,
    as_scalar,
    compute_dtype,
    is_integer,
    with_values,
)
from opconform_numba.compiler.arithmetic import divide, like
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import move
from opconform_numba.loops.elementwise import map_into
from opconform_numba.loops.movement import copy, rows_at
from opconform_numba.loops.positions import locate
from opconform_numba.loops.reductions import Terms, csr_sums, dense_sums, map_back, merged
from opconform_numba.requests import FRESH, Destination, backward, forward
from opconform_numba.threads import evenly, run

Axes: TypeAlias = int | tuple[int, ...] | None

_RESCUE_SCALE = 2.0**-600
"""No sum of float64 squares overflows at this scale, and one that did before is still far from underflow."""


def _reduced(ndim: int, axis: Axes, exclude: bool) -> list[bool]:
    """For each axis, whether it is reduced."""
    named = [one % ndim for one in ((axis,) if isinstance(axis, int) else axis or ())]
    return [not named or (one in named) != exclude for one in range(ndim)]


def _count(shape: Shape, reduced: list[bool]) -> int:
    return math.prod(n for n, flag in zip(shape, reduced, strict=True) if flag)


def _sums(terms: Terms, data: Tensor, reduced: list[bool], keepdims: bool) -> Array:
    """In the shape of the result. A row_sparse tensor must be reduced along its rows."""
    if isinstance(data, np.ndarray):
        sums = dense_sums(terms, data, reduced)
    elif isinstance(data, RowSparse):
        sums = dense_sums(terms, data.data, reduced)
    else:
        sums = (
            dense_sums(terms, data.data, [True])
            if all(reduced)
            else csr_sums(terms, data, reduced.index(True))
        )
    shape = [1 if flag else n for n, flag in zip(data.shape, reduced, strict=True) if keepdims or not flag]
    return sums.reshape(shape if shape or keepdims else [1])


@forward("sum", "dense")
@forward("sum", "csr")
def total(data: Tensor, *, axis: Axes, keepdims: bool, exclude: bool, to: Destination) -> Array:
    reduced = _reduced(len(data.shape), axis, exclude)
    return to.deliver(_sums(Terms(compute_dtype(data.dtype)), data, reduced, keepdims), data.dtype)


@loop
def _repeat(start: int, stop: int, out: Span, source: Span, length: int, width: int) -> None:
    """From (outer, width) to (outer, length, width), over the first two axes flattened."""
    for outer in range(start // length, (stop + length - 1) // length):
        first, last = max(start, outer * length), min(stop, (outer + 1) * length)
        if width == 1:
            value = source[outer]
            for at in range(first, last):
                out[at] = value
        else:
            for row in range(first, last):
                move(out, row * width, source, outer * width, width)


@backward("sum", "dense", "any")
def total_backward(
    out_grad: Array, data: Tensor, *, axis: Axes, keepdims: bool, exclude: bool, of: int, to: Destination
) -> Array:
    out = to.buffer(data.shape, out_grad.dtype)
    if not out.size:
        return to.deliver(out)
    lengths, axes = merged(out.shape, _reduced(out.ndim, axis, exclude))
    if not axes:
        return copy(out_grad.reshape(out.shape), to)
    source = out_grad
    for at in axes:
        slices = math.prod(lengths[: at + 1])
        width = source.size * lengths[at] // slices
        target = out if at == axes[-1] else np.empty(slices * width, out.dtype)
        run(_repeat, evenly(slices, target.size), as_bits(target), as_bits(source), lengths[at], width)
        source = target
    return to.deliver(out)


def _quotient(x: Number, count: Number) -> Number:
    return divide(x, count)


def _divided(values: Array, count: int, dtype: DType, to: Destination) -> Array:
    divisor = count if is_integer(dtype) else as_scalar(count, dtype)
    return to.fused(values.shape, dtype, lambda out, add: map_into(out, add, _quotient, values, divisor))


@forward("mean", "dense")
@forward("mean", "csr")
def mean(data: Tensor, *, axis: Axes, keepdims: bool, exclude: bool, to: Destination) -> Array:
    reduced = _reduced(len(data.shape), axis, exclude)
    terms = Terms(np.dtype(np.int64) if is_integer(data.dtype) else compute_dtype(data.dtype))
    return _divided(_sums(terms, data, reduced, keepdims), _count(data.shape, reduced), data.dtype, to)


@backward("mean", "dense", "any")
def mean_backward(
    out_grad: Array, data: Tensor, *, axis: Axes, keepdims: bool, exclude: bool, of: int, to: Destination
) -> Array:
    count = _count(data.shape, _reduced(len(data.shape), axis, exclude))
    shares = _divided(out_grad, count, out_grad.dtype, FRESH)
    return total_backward(shares, data, axis=axis, keepdims=keepdims, exclude=exclude, of=of, to=to)


def _power(x: Number, scale: Number, squared: bool) -> Number:
    scaled = x * scale
    return scaled * scaled if squared else abs(scaled)


def _powers(dtype: DType, squared: bool = True, scale: float = 1) -> Terms:
    """Summed in 64 bits, where the square of no narrower float overflows or underflows."""
    wide: DType = np.dtype(np.int64 if is_integer(dtype) else np.float64)
    return Terms(wide, _power, (wide.type(scale), squared))


@forward("norm", "any")
def norm(
    data: Tensor, *, ord: int, axis: Axes, out_dtype: str | None, keepdims: bool, to: Destination
) -> Array:
    reduced = _reduced(len(data.shape), axis, False)
    norms = _sums(_powers(data.dtype, ord == 2), data, reduced, keepdims)
    with np.errstate(all="ignore"):
        if ord == 2:
            np.sqrt(norms, out=norms)
        if ord == 2 and data.dtype == np.float64 and (overflowed := np.isinf(norms)).any():
            small = _sums(_powers(data.dtype, scale=_RESCUE_SCALE), data, reduced, keepdims)
            norms = np.where(overflowed, np.sqrt(small) / _RESCUE_SCALE, norms)
    return _narrowed(norms, np.dtype(out_dtype or data.dtype), to)


def _in_compute_type(values: Array, dtype: DType) -> Array:
    with np.errstate(all="ignore"):
        return values.astype(compute_dtype(dtype), copy=False)


def _narrowed(sums: Array, dtype: DType, to: Destination) -> Array:
    return to.deliver(_in_compute_type(sums, dtype), dtype)


def _norm_gradient(x: Number, grad: Number, length: Number, euclidean: bool) -> Number:
    # Zero and NaN are their own sign.
    sign = like(x, 1) if x > 0 else like(x, -1) if x < 0 else x
    return (x / length if euclidean else sign) * grad


@backward("norm", "dense", "dense", "dense")
def norm_backward(
    out_grad: Array, data: Array, output: Array, *, ord: int, axis: Axes, to: Destination, **unused: object
) -> Array:
    grad, length = (_in_compute_type(array, data.dtype) for array in (out_grad, output))
    out, reduced = to.buffer(data.shape, data.dtype), _reduced(data.ndim, axis, False)
    return to.deliver(map_back(out, _norm_gradient, data, reduced, grad, length, ord == 2))


@forward("square_sum", "row_sparse")
def square_sum(data: RowSparse, *, axis: Axes, keepdims: bool, exclude: bool, to: Destination) -> Tensor:
    reduced, terms = _reduced(2, axis, exclude), _powers(data.dtype)
    if reduced[0]:
        return _narrowed(_sums(terms, data, reduced, keepdims), data.dtype, to)
    stored = _narrowed(_sums(terms, data.data, reduced, keepdims), data.dtype, FRESH)
    if keepdims:
        return to.deliver(RowSparse(stored, data.indices, (data.shape[0], 1)))
    sums = np.zeros(data.shape[0], data.dtype)
    sums[data.indices] = stored
    return to.deliver(sums)


def _square_gradient(x: Number, grad: Number, unused: Number, flag: bool) -> Number:
    return (x + x) * grad


@backward("square_sum", "any", "row_sparse")
def square_sum_backward(
    out_grad: Tensor, data: RowSparse, *, axis: Axes, keepdims: bool, exclude: bool, of: int, to: Destination
) -> Tensor:
    reduced, rows, grad = _reduced(2, axis, exclude), as_offsets(data.indices), out_grad
    if isinstance(out_grad, RowSparse):
        slots = locate(rows, out_grad.indices, data.shape[0])
        if len(shared := np.flatnonzero(slots >= 0)) < len(rows):
            data = RowSparse(rows_at(data.data, shared), rows[shared], data.shape)
        grad = out_grad.data[slots[shared]]
    elif reduced[1]:
        grad = out_grad[rows]
    out = np.empty(data.data.shape, data.dtype)
    return to.deliver(
        with_values(data, map_back(out, _square_gradient, data.data, reduced, grad, grad, False))
    )


@loop
def _count_columns(counts: Span, columns: Span) -> None:
    for at in range(len(columns)):
        counts[columns[at]] += 1


@forward("getnnz", "csr")
def getnnz(data: Csr, *, axis: int | None, to: Destination) -> Array:
    if axis is None:
        return to.deliver(np.array([len(data.indices)], np.int64))
    if axis % 2:
        return to.deliver(np.subtract(data.indptr[1:], data.indptr[:-1], dtype=np.int64))
    counts = np.zeros(data.shape[1], np.int64)
    _count_columns(counts, data.indices)
    return to.deliver(counts)
