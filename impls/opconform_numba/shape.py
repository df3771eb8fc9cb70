"""concat and slice."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias

import numpy as np

from opconform import Csr
from opconform_numba.allocation import empty, zeros
from opconform_numba.arrays import Array, Shape, Span, Tensor, as_bits, as_offsets
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import move
from opconform_numba.loops.positions import accumulate, lower_bound
from opconform_numba.loops.windows import read_window, write_window
from opconform_numba.requests import FRESH, Destination, backward, forward
from opconform_numba.threads import by_entries, evenly, run

Bounds: TypeAlias = tuple[int | None, ...]


def _cut(whole: Array, window: Sequence[range], to: Destination) -> Array:
    part = to.buffer(tuple(map(len, window)), whole.dtype)
    read_window(part, whole, window)
    return to.deliver(part)


def _band(shape: Shape, dim: int, first: int) -> list[range]:
    """Where a part of this shape lies, if it starts at `first` along `dim`."""
    window = [range(length) for length in shape]
    window[dim] = range(first, first + shape[dim])
    return window


def _joined(parts: Sequence[Array], dim: int, to: Destination) -> Array:
    shape = list(parts[0].shape)
    shape[dim] = sum(part.shape[dim] for part in parts)
    whole, first = to.buffer(tuple(shape), parts[0].dtype), 0
    for part in parts:
        write_window(part, whole, _band(part.shape, dim, first))
        first += part.shape[dim]
    return to.deliver(whole)


@forward("concat", "dense...")
def concat(*data: Array, num_args: int, dim: int, to: Destination) -> Array:
    return _joined(data, dim, to)


@forward("concat", "csr...")
def concat_csr_rows(*data: Csr, num_args: int, dim: int, to: Destination) -> Tensor:
    index_dtype = np.result_type(*{part.indices.dtype for part in data})
    values = _joined([part.data for part in data], 0, FRESH)
    columns = _joined([part.indices.astype(index_dtype, copy=False) for part in data], 0, FRESH)
    indptr = np.cumsum(np.concatenate([[0], *(np.diff(part.indptr) for part in data)]), dtype=np.int64)
    return to.deliver(Csr(values, columns, indptr, (len(indptr) - 1, data[0].shape[1])))


@backward("concat", "dense", "any...")
def concat_backward(
    out_grad: Array, *data: Tensor, num_args: int, dim: int, of: int, to: Destination
) -> Array:
    first = sum(part.shape[dim] for part in data[:of])
    return _cut(out_grad, _band(data[of].shape, dim, first), to)


def _window(shape: Shape, begin: Bounds, end: Bounds, step: Bounds) -> list[range]:
    bounds = zip_longest(map(range, shape), begin, end, step)
    return [(axis or range(0))[first:last:stride] for axis, first, last, stride in bounds]


@forward("slice", "dense")
def slice_dense(data: Array, *, begin: Bounds, end: Bounds, step: Bounds, to: Destination) -> Array:
    return _cut(data, _window(data.shape, begin, end, step), to)


@loop
def _find_columns(
    start: int, stop: int, firsts: Span, counts: Span, indices: Span, indptr: Span, left: int, right: int
) -> None:
    for row in range(start, stop):
        firsts[row] = lower_bound(indices, indptr[row], indptr[row + 1], left)
        counts[row] = lower_bound(indices, firsts[row], indptr[row + 1], right) - firsts[row]


@loop
def _copy_entries(
    start: int, stop: int, out: tuple[Span, Span, Span], source: tuple[Span, Span, Span], left: int
) -> None:
    (data, indices, indptr), (values, columns, firsts) = out, source
    for row in range(start, stop):
        to, first, count = indptr[row], firsts[row], indptr[row + 1] - indptr[row]
        move(data, to, values, first, count)
        for at in range(count):
            indices[to + at] = columns[first + at] - left


@forward("slice", "csr")
def slice_csr(data: Csr, *, begin: Bounds, end: Bounds, step: Bounds, to: Destination) -> Tensor:
    down, across = _window(data.shape, begin, end, step)
    starts, columns = as_offsets(data.indptr[down.start :]), data.indices.ravel()
    firsts, indptr = np.empty(len(down), np.int64), np.zeros(len(down) + 1, np.int64)
    edges = evenly(len(down), int(starts[len(down)] - starts[0]))
    run(_find_columns, edges, firsts, indptr[1:], columns, starts, across.start, across.stop)
    stored = (accumulate(indptr),)
    values, indices = empty(stored, data.dtype), empty(stored, columns.dtype)
    source = as_bits(data.data), columns, firsts
    run(_copy_entries, by_entries(indptr), (as_bits(values), indices, indptr), source, across.start)
    return to.deliver(Csr(values, indices, indptr, (len(down), len(across))))


@backward("slice", "dense", "any")
def slice_backward(
    out_grad: Array, data: Tensor, *, begin: Bounds, end: Bounds, step: Bounds, of: int, to: Destination
) -> Array:
    data_grad = zeros(data.shape, out_grad.dtype)
    write_window(out_grad, data_grad, _window(data.shape, begin, end, step))
    return to.deliver(data_grad)
