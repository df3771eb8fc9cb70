"""A formula on operands that are laid out differently: sparse, gathered or broadcast.

Each operand is brought into line one cache-sized block at a time, by a loop that sees only bits, and the
formula's dense loop then runs on the blocks. So a formula is compiled once per type, whatever the storage.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, DType, Shape, Span, Tensor, as_bits, as_bytes, as_offsets
from opconform_numba.compiler.jit import Loop, loop
from opconform_numba.compiler.memory import clear, move, prefetch
from opconform_numba.loops.elementwise import Formula, map_into
from opconform_numba.loops.movement import LOOKAHEAD, csr_rows_at, move_or_clear
from opconform_numba.loops.positions import locate, lower_bound
from opconform_numba.requests import Destination
from opconform_numba.threads import evenly, share

Reader: TypeAlias = Callable[[int, int], Array]
"""Gives an operand's elements from one flat position of the result up to another."""

BLOCK = 1 << 16
"""Long enough to hide the interpreter's share, and too short for the dense loop to start threads."""


def map_blocks(formula: Formula, shape: Shape, dtype: DType, *readers: Reader, to: Destination) -> Array:
    def fill(out: Array, add: bool) -> None:
        flat = out.reshape(-1)

        def map_range(start: int, stop: int) -> None:
            for first in range(start, stop, BLOCK):
                last = min(first + BLOCK, stop)
                map_into(flat[first:last], add, formula, *[read(first, last) for read in readers])

        share(map_range, evenly(out.size, out.size))

    return to.fused(shape, dtype, fill)


def in_order(array: Array) -> Reader:
    flat = array.ravel()
    return lambda start, stop: flat[start:stop]


def _filled_by(filling: Loop, source: Array, *args: Any) -> Reader:
    """From a loop that takes the range, the block and the source."""
    bits = as_bits(source.ravel())

    def read(start: int, stop: int) -> Array:
        block = np.empty(stop - start, bits.dtype)
        filling(start, stop, block, bits, *args)
        return block.view(source.dtype)

    return read


@loop
def _take_rows(start: int, stop: int, block: Span, source: Span, slots: Span, width: int) -> None:
    for row in range(start // width, (stop + width - 1) // width):
        prefetch(source, slots[min(row + LOOKAHEAD, len(slots) - 1)] * width, width)
        first, last = max(start, row * width), min(stop, (row + 1) * width)
        origin = first + (slots[row] - row) * width
        move_or_clear(block, first - start, source, origin, last - first, slots[row] >= 0)


def rows_in(source: Array, slots: Array) -> Reader:
    """The rows of `source` at int64 slots, with zeros for -1."""
    data, size, width = as_bytes(source), source.itemsize, math.prod(source.shape[1:])

    def read(start: int, stop: int) -> Array:
        block = np.empty(stop - start, source.dtype)
        _take_rows(start * size, stop * size, as_bytes(block), data, slots, width * size)
        return block

    return read


def slots_of(tensor: RowSparse, rows: Array) -> Array:
    return locate(rows, as_offsets(tensor.indices), tensor.shape[0])


def rows_of(tensor: Tensor, rows: Array) -> Reader:
    """Some rows, given in int64, of a tensor of any storage type."""
    if isinstance(tensor, Csr):
        picked = csr_rows_at(tensor, rows)
        return cells_of(picked, picked.shape)
    if isinstance(tensor, RowSparse):
        return rows_in(tensor.data, slots_of(tensor, rows))
    return rows_in(tensor, rows)


@loop
def _spread(start: int, stop: int, block: Span, data: Span, indices: Span, indptr: Span, width: int) -> None:
    clear(block, 0, stop - start)
    top = start // width
    entry = lower_bound(indices, indptr[top], indptr[top + 1], start - top * width)
    for row in range(top, (stop + width - 1) // width):
        while entry < indptr[row + 1] and row * width + indices[entry] < stop:
            block[row * width + indices[entry] - start] = data[entry]
            entry += 1


@loop
def _repeat(start: int, stop: int, block: Span, source: Span, lengths: Span, strides: Span) -> None:
    """The innermost axis comes first. Positions are only divided when the second axis starts over."""
    at = start
    while at < stop:
        column, row = at % lengths[0], at // lengths[0] % lengths[1]
        rest, origin = at // (lengths[0] * lengths[1]), row * strides[1]
        for axis in range(2, len(lengths)):
            origin += rest % lengths[axis] * strides[axis]
            rest //= lengths[axis]
        while row < lengths[1] and at < stop:
            count = min(lengths[0] - column, stop - at)
            if strides[0]:
                move(block, at - start, source, origin + column, count)
            else:
                value = source[origin]
                for step in range(count):
                    block[at - start + step] = value
            at, row, column, origin = at + count, row + 1, 0, origin + strides[1]


def _walk(source: Shape, shape: Shape) -> Array:
    """The lengths and strides that repeat `source`, innermost first and with like neighbours merged."""
    axes: list[list[int]] = []
    stride = 1
    for length, own in zip(shape[::-1], source[::-1] + (1,) * len(shape), strict=False):
        if axes and (axes[-1][1] > 0) == (own > 1):
            axes[-1][0] *= length
        elif length > 1:
            axes.append([length, stride if own > 1 else 0])
        stride *= own
    return np.array([*axes, [1, 0], [1, 0]], np.int64).T.copy()


def cells_of(tensor: Tensor, shape: Shape) -> Reader:
    """Every cell of a sparse tensor of this shape, or of a dense one that is broadcast to it."""
    if isinstance(tensor, Csr):
        return _filled_by(
            _spread, tensor.data, tensor.indices.ravel(), as_offsets(tensor.indptr).ravel(), shape[1]
        )
    if isinstance(tensor, RowSparse):
        return rows_of(tensor, np.arange(shape[0] if math.prod(shape) else 0))
    if tensor.size == math.prod(shape):
        return in_order(tensor)
    return _filled_by(_repeat, tensor, *_walk(tensor.shape, shape))


@loop
def _sample(
    start: int, stop: int, block: Span, source: Span, indices: Span, indptr: Span, down: int, across: int
) -> None:
    row = lower_bound(indptr, 0, len(indptr), start + 1) - 1
    while indptr[row] < stop:
        for entry in range(max(indptr[row], start), min(indptr[row + 1], stop)):
            block[entry - start] = source[row * down + indices[entry] * across]
        row += 1


def beside(pattern: Csr | RowSparse, other: Tensor) -> Reader:
    """What `other` holds where `pattern` stores a value. Beside a csr it is dense, and may be broadcast."""
    if isinstance(pattern, RowSparse):
        return rows_of(other, as_offsets(pattern.indices).ravel())
    height, width = (1, *other.shape)[-2:]
    strides = width * (height > 1), int(width > 1)
    return _filled_by(_sample, other, pattern.indices.ravel(), as_offsets(pattern.indptr).ravel(), *strides)
