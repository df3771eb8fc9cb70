"""Reductions."""

import math
from collections.abc import Sequence
from typing import TypeAlias

from opconform import Csr
from opconform_cupy.operators.registry import forward, gradient
from opconform_cupy.primitives.declarations import NUMBERS, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor, contiguous, copy_into, permuted
from opconform_cupy.primitives.products import csr_sums
from opconform_cupy.runtime.gpu import WARP, Gpu
from opconform_cupy.runtime.parameters import Array

Axes: TypeAlias = int | tuple[int, ...] | None

_SUM_ROWS = declare("sums.cu", "sum_rows", NUMBERS)
_SUM_COLUMNS = declare("sums.cu", "sum_columns", NUMBERS)

# The terms that a warp, or a thread, sums before it makes an atomic add.
_ROW_SPAN = 2048
_COLUMN_SPAN = 32


@forward("sum", "dense|csr")
def total(gpu: Gpu, to: Destination, data: Tensor, *, axis: Axes, keepdims: bool, exclude: bool) -> Array:
    summed = _summed(len(data.shape), axis, exclude)
    if isinstance(data, Csr):
        return csr_sums(gpu, to, data, summed.index(True))
    kept = tuple(length for length, is_summed in zip(data.shape, summed, strict=True) if not is_summed)
    sums = to.open_sums(_with_ones(data.shape, summed) if keepdims else kept or (1,), data.dtype)
    terms = _as_slabs(gpu, data, summed)
    outer, length, inner = terms.shape
    if inner == 1 and length >= WARP:
        spans = -(-length // _ROW_SPAN)
        gpu.launch_over(
            outer * spans * WARP, _SUM_ROWS[data.dtype], sums, terms, outer, length, _ROW_SPAN, spans
        )
    else:
        spans = -(-length // _COLUMN_SPAN)
        threads = outer * spans * (inner if inner % 4 else inner // 4)
        gpu.launch_over(threads, _SUM_COLUMNS[data.dtype], sums, terms, *terms.shape, _COLUMN_SPAN, spans)
    return to.close_sums(sums, data.dtype)


@gradient("sum", "dense", "any")
def total_backward(
    gpu: Gpu, to: Destination, out_grad: Array, data: Tensor, *, axis: Axes, keepdims: bool, exclude: bool
) -> Array:
    source = contiguous(gpu, out_grad).reshape(
        _with_ones(data.shape, _summed(len(data.shape), axis, exclude))
    )
    if to.adds:
        return to.deliver(copy_into(gpu, gpu.empty(data.shape, source.dtype), source), source.dtype)
    return to.close(copy_into(gpu, to.open(data.shape, source.dtype), source))


def _summed(ndim: int, axis: Axes, exclude: bool) -> list[bool]:
    """Whether each axis is reduced."""
    named = [axis] if isinstance(axis, int) else axis
    return [not named or (at in named or at - ndim in named) != exclude for at in range(ndim)]


def _with_ones(shape: Sequence[int], summed: Sequence[bool]) -> tuple[int, ...]:
    return tuple(1 if is_summed else length for length, is_summed in zip(shape, summed, strict=True))


def _as_slabs(gpu: Gpu, data: Array, summed: Sequence[bool]) -> Array:
    """With three axes, of which the middle one is summed. Axes that are apart are brought together first."""
    axes = [at for at, is_summed in enumerate(summed) if is_summed]
    last = max(axes, default=-1)
    outer, inner = [at for at in range(last) if not summed[at]], list(range(last + 1, data.ndim))
    lengths = [math.prod(data.shape[at] for at in group) for group in (outer, axes, inner)]
    return contiguous(gpu, permuted(data, outer + axes + inner)).reshape(lengths)
