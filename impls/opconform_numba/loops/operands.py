"""Sparse, gathered and broadcast tensors as operands of a formula. The loops see only bits."""

import math

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Number, Shape, Span, Tensor, as_bits, as_offsets
from opconform_numba.compiler.arithmetic import either
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import clear, move
from opconform_numba.loops.elementwise import Formula, Operand, Staged, apply, mapped
from opconform_numba.loops.movement import csr_rows_at, gather_runs
from opconform_numba.loops.positions import locate, lower_bound, row_of
from opconform_numba.loops.tiles import write
from opconform_numba.requests import Destination

Entries = tuple[Span, Span, Span]
"""The values, the columns and the row offsets of a csr matrix."""


def entries_of(csr: Csr) -> Entries:
    return as_bits(csr.data), csr.indices, as_offsets(csr.indptr)


def slots_of(tensor: RowSparse, rows: Array) -> Array:
    return locate(rows, tensor.indices, tensor.shape[0])


def rows_of(tensor: Tensor, rows: Array) -> Operand:
    """Some rows, given in int64, of a tensor of any storage type."""
    if isinstance(tensor, Csr):
        picked = csr_rows_at(tensor, rows)
        return cells_of(picked, picked.shape)
    source, slots = (tensor.data, slots_of(tensor, rows)) if isinstance(tensor, RowSparse) else (tensor, rows)
    return Staged(
        source.dtype, gather_runs, (as_bits(source), slots, len(source), math.prod(source.shape[1:]))
    )


@loop
def _spread(start: int, stop: int, tile: Span, csr: Entries, width: int) -> None:
    data, indices, indptr = csr
    clear(tile, start, stop - start)
    top = start // width
    entry = lower_bound(indices, indptr[top], indptr[top + 1], start - top * width)
    for row in range(top, (stop + width - 1) // width):
        while entry < indptr[row + 1] and row * width + indices[entry] < stop:
            tile[row * width + indices[entry]] = data[entry]
            entry += 1


@loop
def _repeat(start: int, stop: int, tile: Span, source: Span, lengths: Span, strides: Span) -> None:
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
                move(tile, at, source, origin + column, count)
            else:
                value = source[origin]
                for step in range(count):
                    tile[at + step] = value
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


def cells_of(tensor: Tensor, shape: Shape) -> Operand:
    """Every cell of a sparse tensor with as many as this shape, or of a dense one that is broadcast to it."""
    if isinstance(tensor, Csr):
        return Staged(tensor.dtype, _spread, (entries_of(tensor), tensor.shape[1]))
    if isinstance(tensor, RowSparse):
        return rows_of(tensor, np.arange(shape[0] if math.prod(shape) else 0))
    if tensor.size == math.prod(shape):
        return tensor
    return Staged(tensor.dtype, _repeat, (as_bits(tensor), *_walk(tensor.shape, shape)))


@loop
def _sample(
    start: int, stop: int, tile: Span, source: Span, indices: Span, indptr: Span, down: int, across: int
) -> None:
    row = row_of(indptr, start)
    while indptr[row] < stop:
        for entry in range(max(indptr[row], start), min(indptr[row + 1], stop)):
            tile[entry] = source[row * down + indices[entry] * across]
        row += 1


@loop
def _match(start: int, stop: int, tile: Span, source: Entries, columns: Span, rows: Span) -> None:
    data, indices, indptr = source
    clear(tile, start, stop - start)
    row = row_of(rows, start)
    at = lower_bound(indices, indptr[row], indptr[row + 1], columns[start])
    while rows[row] < stop:
        entry, entries_end, end = max(rows[row], start), min(rows[row + 1], stop), indptr[row + 1]
        while (entry < entries_end) & (at < end):
            # Which side advances is unpredictable, so an entry is rewritten until it is passed.
            column, found = columns[entry], indices[at]
            tile[entry] = either(column == found, data[at], 0)
            entry, at = entry + (column <= found), at + (found <= column)
        row, at = row + 1, end


def beside(pattern: Tensor, other: Tensor) -> Operand:
    """What `other` holds where `pattern` stores a value. A dense one beside a csr may be broadcast."""
    if isinstance(pattern, np.ndarray):
        return cells_of(other, pattern.shape)
    if isinstance(pattern, RowSparse):
        return rows_of(other, as_offsets(pattern.indices))
    places = pattern.indices, as_offsets(pattern.indptr)
    if isinstance(other, Csr):
        return Staged(other.dtype, _match, (entries_of(other), *places))
    height, width = (1, *other.shape)[-2:]
    return Staged(other.dtype, _sample, (as_bits(other), *places, width * (height > 1), int(width > 1)))


def write_out(out: Array, operand: Staged) -> None:
    write(operand.filling, as_bits(out), *operand.args)


def on_cells(function: Formula, *tensors: Tensor, scalars: tuple[Number, ...] = (), to: Destination) -> Array:
    """The formula on every cell, reading unstored ones as zero. The result has the first shape."""
    shape, dtype = tensors[0].shape, tensors[0].dtype
    return mapped(function, shape, dtype, *(cells_of(tensor, shape) for tensor in tensors), *scalars, to=to)


def on_pattern_of(function: Formula, first: Tensor, second: Tensor, *, to: Destination) -> Tensor:
    """The formula on what `first` stores, and the cells of `second` in the same places."""
    return apply(function, first, beside(first, second), to=to)
