"""where, take and retain."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from opconform import Csr, RowSparse
from opconform_cupy.operators.registry import backward, forward, gradient
from opconform_cupy.primitives.declarations import ELEMENT_WORDS, NUMBERS, WORD_OF_SIZE, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor, contiguous, pack_count
from opconform_cupy.primitives.patterns import empty_csr, entry_threads, tile_threads
from opconform_cupy.primitives.positions import (
    Mode,
    distinct,
    distinct_by_marks,
    gather_into,
    new_marks,
    resolved,
    rows_at,
    slots_of,
)
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array

_WHERE_DENSE = declare("where.cu", "where_dense", NUMBERS, ELEMENT_WORDS)
_WHERE_SPARSE = declare("where.cu", "where_sparse", NUMBERS)
_COUNT_TAKEN = declare("move.cu", "count_taken")
_TAKE_ROWS = declare("move.cu", "take_rows", ELEMENT_WORDS)
_SCATTER_ADD = declare("sums.cu", "scatter_add", NUMBERS)


@forward("where", "dense|csr", "dense", "dense")
def where(gpu: Gpu, to: Destination, condition: Tensor, x: Array, y: Array) -> Array:
    return _pick(gpu, (to, None), condition, x, contiguous(gpu, y))[0]


@backward("where", "dense", "dense|csr")
def where_backward(
    gpu: Gpu, to: Sequence[Destination | None], out_grad: Array, condition: Tensor
) -> list[Array | None]:
    return [None, *_pick(gpu, to[1:], condition, out_grad, None)]


def _pick(
    gpu: Gpu, to: Sequence[Destination | None], condition: Tensor, x: Array, y: Array | None
) -> list[Array | None]:
    condition, x = contiguous(gpu, condition), contiguous(gpu, x)
    outs = [one and one.open(x.shape, x.dtype) for one in to]
    arguments: list[Any] = []
    for one, out in zip(to, outs, strict=True):
        arguments += out, bool(one and one.adds)
    arguments += x, y, x.size
    if isinstance(condition, Csr):
        gpu.launch_over(tile_threads(x), _WHERE_SPARSE[x.dtype], *arguments, condition.data, condition)
    else:
        kernel = _WHERE_DENSE[x.dtype, WORD_OF_SIZE[condition.itemsize]]
        gpu.launch_over(pack_count(x), kernel, *arguments, condition, math.prod(x.shape[condition.ndim :]))
    return [one and one.close(out) for one, out in zip(to, outs, strict=True)]


@forward("take", "dense", "dense")
def take(gpu: Gpu, to: Destination, a: Array, indices: Array, *, axis: int, mode: str) -> Array:
    axis %= a.ndim
    positions, a = resolved(gpu, indices, a.shape[axis], Mode[mode.upper()]), contiguous(gpu, a)
    shape = (*a.shape[:axis], *indices.shape, *a.shape[axis + 1 :])
    if to.adds:
        return to.deliver(gather_into(gpu, gpu.empty(shape, a.dtype), a, positions, axis), a.dtype)
    return to.close(gather_into(gpu, to.open(shape, a.dtype), a, positions, axis))


@forward("take", "csr", "dense")
def take_csr_rows(gpu: Gpu, to: Destination, a: Csr, indices: Array, *, axis: int, mode: str) -> Csr:
    rows, a = resolved(gpu, indices, a.shape[0], Mode[mode.upper()]), contiguous(gpu, a)
    counts = new_marks(gpu, rows.size)
    gpu.launch_over(rows.size, _COUNT_TAKEN, counts, a, rows, rows.size)
    starts = gpu.cumsum(counts)
    taken = empty_csr(gpu, (rows.size, a.shape[1]), gpu.last(starts), a.dtype)
    threads, kernel = (
        max(entry_threads(taken.data.size), starts.size),
        _TAKE_ROWS[WORD_OF_SIZE[a.data.itemsize]],
    )
    gpu.launch_over(threads, kernel, taken.data, replace(taken, indptr=starts), taken.indptr, a.data, a, rows)
    return taken


@gradient("take", "dense", "any", "dense")
def take_backward(
    gpu: Gpu, to: Destination, out_grad: Array, a: Tensor, indices: Array, *, axis: int, mode: str
) -> Array:
    axis %= len(a.shape)
    positions, values = resolved(gpu, indices, a.shape[axis], Mode[mode.upper()]), contiguous(gpu, out_grad)
    sums = to.open_sums(a.shape, values.dtype)
    extents = positions.size, a.shape[axis], math.prod(a.shape[axis + 1 :]), values.size
    gpu.launch_over(-(-values.size // 4), _SCATTER_ADD[values.dtype], sums, values, positions, *extents)
    return to.close_sums(sums, values.dtype)


@forward("retain", "row_sparse", "dense")
def retain(gpu: Gpu, to: Destination, data: RowSparse, indices: Array) -> RowSparse:
    listed = resolved(gpu, indices, data.shape[0], Mode.RAISE_AFTER_TRUNCATION)
    stored = contiguous(gpu, data.indices)
    kept = distinct_by_marks(gpu, slots_of(gpu, listed, stored), stored.size)
    return RowSparse(rows_at(gpu, data.data, kept), rows_at(gpu, stored, kept), data.shape)


@gradient("retain", "dense", "dense")
def retain_backward(gpu: Gpu, to: Destination, out_grad: Array, indices: Array) -> RowSparse:
    length = out_grad.shape[0]
    rows = distinct(gpu, resolved(gpu, indices, length, Mode.RAISE_AFTER_TRUNCATION), length)
    return RowSparse(rows_at(gpu, out_grad, rows), rows, out_grad.shape)
