"""Reductions."""

import math
from itertools import groupby
from typing import TypeAlias

import numpy as np

from opconform import Csr
from opconform_numba.arrays import Array, Shape, Span, Tensor, around, as_bits, as_offsets, compute_dtype
from opconform_numba.compiler.jit import loop, summing_loop
from opconform_numba.compiler.memory import clear, move, zero_of
from opconform_numba.loops.movement import copy
from opconform_numba.loops.scatter import scatter_add
from opconform_numba.requests import FRESH, Destination, backward, forward
from opconform_numba.threads import by_entries, evenly, range_count, run

Axes: TypeAlias = int | tuple[int, ...] | None

_SHORTEST_BLOCK = 16


def _reduced(ndim: int, axis: Axes, exclude: bool) -> list[bool]:
    """For each axis, whether it is reduced."""
    named = [one % ndim for one in ((axis,) if isinstance(axis, int) else axis or ())]
    return [not named or (one in named) != exclude for one in range(ndim)]


def _merged(shape: Shape, reduced: list[bool]) -> tuple[list[int], list[int]]:
    """The shape without axes of length 1 and with like neighbours merged, and its reduced axes."""
    axes = [(length, flag) for length, flag in zip(shape, reduced, strict=True) if length != 1]
    runs = [(math.prod(n for n, _ in group), flag) for flag, group in groupby(axes, lambda axis: axis[1])]
    return [length for length, _ in runs], [at for at, (_, flag) in enumerate(runs) if flag]


@summing_loop
def _sum_segments(start: int, stop: int, sums: Span, values: Span, offsets: Span) -> None:
    for segment in range(start, stop):
        total = zero_of(values)
        for at in range(offsets[segment], offsets[segment + 1]):
            total += values[at]
        sums[segment] = total


@summing_loop
def _sum_blocks(
    start: int, stop: int, sums: Span, values: Span, length: int, width: int, blocks: int
) -> None:
    """From (outer, length, width) to (outer, blocks, width)."""
    for task in range(start, stop):
        first, last = task * length, (task + 1) * length
        if blocks > 1:
            first, last = first // blocks, last // blocks
        if width == 1:
            total = zero_of(values)
            for at in range(first, last):
                total += values[at]
            sums[task] = total
        else:
            clear(sums, task * width, width)
            for row in range(first, last):
                for column in range(width):
                    sums[task * width + column] += values[row * width + column]


def _sum_axis(values: Array, outer: int, length: int, inner: int) -> Array:
    # With too few outer slices to go round, the threads sum blocks of the axis, and those are summed after.
    blocks = max(min(range_count(values.size) // outer, length // _SHORTEST_BLOCK), 1)
    sums = np.empty(outer * blocks * inner, compute_dtype(values.dtype))
    run(_sum_blocks, evenly(outer * blocks, values.size), sums, values, length, inner, blocks)
    return sums if blocks == 1 else _sum_axis(sums, outer, blocks, inner)


@forward("sum", "dense")
def total(data: Array, *, axis: Axes, keepdims: bool, exclude: bool, to: Destination) -> Array:
    reduced = _reduced(data.ndim, axis, exclude)
    shape = [1 if flag else n for n, flag in zip(data.shape, reduced, strict=True) if keepdims or not flag]
    shape = shape if shape or keepdims else [1]
    if not data.size:
        return to.deliver(np.zeros(shape, data.dtype))
    lengths, axes = _merged(data.shape, reduced)
    sums = data if axes else copy(data, FRESH)
    for at in reversed(axes):
        sums = _sum_axis(sums, *around(tuple(lengths), at))
        lengths[at] = 1
    return to.deliver(sums.reshape(shape), data.dtype)


@forward("sum", "csr")
def total_csr(data: Csr, *, axis: Axes, keepdims: bool, exclude: bool, to: Destination) -> Array:
    if _reduced(2, axis, exclude)[0]:
        return to.deliver(scatter_add(data.data, data.indices, data.shape[1:], 0), data.dtype)
    sums, indptr = np.empty(data.shape[0], compute_dtype(data.dtype)), as_offsets(data.indptr)
    run(_sum_segments, by_entries(indptr), sums, data.data, indptr)
    return to.deliver(sums, data.dtype)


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
    lengths, axes = _merged(out.shape, _reduced(out.ndim, axis, exclude))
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
