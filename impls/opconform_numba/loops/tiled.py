"""Formulas on sparse tensors, through the dense loop of `elementwise`.

The loops here only move elements, so a formula is compiled once per dtype however its operands are stored.
"""

import math
from collections.abc import Callable

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Number, Span, Tensor, as_bits, as_bytes, as_offsets
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import clear, move
from opconform_numba.loops.elementwise import Formula, apply, map_into
from opconform_numba.loops.movement import move_or_clear, rows_at
from opconform_numba.loops.positions import locate
from opconform_numba.requests import Destination
from opconform_numba.threads import THREADED_FROM, by_entries, evenly, run, share

_TILE = THREADED_FROM // 2
"""Cells that stay in a core's cache, and that `map_into` leaves on the calling thread."""

_Sparse = tuple[Span, Span, Span]


def _first_from(indices: Span, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if indices[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@loop
def _expand_cells(tile: Span, begin: int, csr: _Sparse, width: int) -> None:
    data, indices, indptr = csr
    clear(tile, 0, len(tile))
    for row in range(begin // width, (begin + len(tile) - 1) // width + 1):
        offset, entry, last = row * width - begin, indptr[row], indptr[row + 1]
        if offset < 0:
            entry = _first_from(indices, entry, last, -offset)
        while entry < last and offset + indices[entry] < len(tile):
            tile[offset + indices[entry]] = data[entry]
            entry += 1


@loop
def _expand_rows(tile: Span, begin: int, stored: tuple[Span, Span], width: int) -> None:
    data, rows = stored
    clear(tile, 0, len(tile))
    slot = _first_from(rows, 0, len(rows), begin // width)
    while slot < len(rows) and rows[slot] * width < begin + len(tile):
        offset = rows[slot] * width - begin
        left, right = max(offset, 0), min(offset + width, len(tile))
        move(tile, left, data, slot * width + left - offset, right - left)
        slot += 1


def _tiles_of(tensor: Tensor) -> Callable[[int, int], Array]:
    """A function that gives a range of the tensor's cells, counted along the rows."""
    if isinstance(tensor, np.ndarray):
        cells = tensor.ravel()
        return lambda begin, end: cells[begin:end]
    data, width = as_bits(tensor.data).ravel(), math.prod(tensor.shape[1:])
    if isinstance(tensor, Csr):
        expand, indices = _expand_cells, [tensor.indices.ravel(), as_offsets(tensor.indptr).ravel()]
    else:
        expand, indices = _expand_rows, [as_offsets(tensor.indices).ravel()]

    def tile_at(begin: int, end: int) -> Array:
        tile = np.empty(end - begin, tensor.dtype)
        expand(as_bits(tile), begin, (data, *indices), width)
        return tile

    return tile_at


def on_cells(function: Formula, *tensors: Tensor, scalars: tuple[Number, ...] = (), to: Destination) -> Array:
    """The dense result of the formula on every cell, reading unstored ones as zero."""
    if all(isinstance(tensor, np.ndarray) for tensor in tensors):
        return apply(function, *tensors, *scalars, to=to)
    sources = [_tiles_of(tensor) for tensor in tensors]

    def fill(out: Array, add: bool) -> None:
        cells = out.reshape(-1)

        def fill_range(start: int, stop: int) -> None:
            for begin in range(start, stop, _TILE):
                end = min(begin + _TILE, stop)
                map_into(cells[begin:end], add, function, *(tile(begin, end) for tile in sources), *scalars)

        # The first cell compiles the loops, which the threads would otherwise each do.
        head = min(cells.size, 1) if cells.size > _TILE else cells.size
        fill_range(0, head)
        share(fill_range, [head + edge for edge in evenly(cells.size - head, cells.size)])

    return to.fused(tensors[0].shape, tensors[0].dtype, fill)


@loop
def _pick_from_dense(start: int, stop: int, wanted: _Sparse, cells: Span, width: int) -> None:
    out, columns, rows = wanted
    for row in range(start, stop):
        for entry in range(rows[row], rows[row + 1]):
            out[entry] = cells[row * width + columns[entry]]


@loop
def _pick_from_csr(start: int, stop: int, wanted: _Sparse, source: _Sparse) -> None:
    (out, columns, rows), (data, indices, indptr) = wanted, source
    for row in range(start, stop):
        entry, at, entries_end, end = rows[row], indptr[row], rows[row + 1], indptr[row + 1]
        while (entry < entries_end) & (at < end):
            # Which side advances is unpredictable, so an entry is rewritten until it is passed.
            column, found = columns[entry], indices[at]
            out[entry] = data[at] * (column == found)
            entry, at = entry + (column <= found), at + (found <= column)
        clear(out, entry, entries_end - entry)


@loop
def _pick_rows(start: int, stop: int, out: Span, data: Span, slots: Span, width: int) -> None:
    for row in range(start, stop):
        move_or_clear(out, row * width, data, slots[row] * width, width, slots[row] >= 0)


def _values_on(pattern: Csr | RowSparse, source: Tensor) -> Array:
    """The cells of `source`, which is dense or stored in the same way, where `pattern` stores something."""
    if isinstance(pattern, RowSparse) and isinstance(source, np.ndarray):
        return rows_at(source, as_offsets(pattern.indices))
    out = np.empty(pattern.data.shape, pattern.dtype)
    if isinstance(pattern, RowSparse):
        slots = locate(as_offsets(pattern.indices), source.indices, source.shape[0])
        edges = evenly(len(slots), out.size)
        run(_pick_rows, edges, as_bytes(out), as_bytes(source.data), slots, out[:1].nbytes)
        return out
    wanted = as_bits(out), pattern.indices, as_offsets(pattern.indptr)
    if isinstance(source, Csr):
        stored = as_bits(source.data), source.indices, as_offsets(source.indptr)
        run(_pick_from_csr, by_entries(wanted[2]), wanted, stored)
    else:
        run(_pick_from_dense, by_entries(wanted[2]), wanted, as_bits(source), source.shape[1])
    return out


def on_pattern_of(function: Formula, first: Tensor, second: Tensor, *, to: Destination) -> Tensor:
    """The formula on what `first` stores, and the cells of `second` in the same places."""
    beside = second if isinstance(first, np.ndarray) else _values_on(first, second)
    return apply(function, first, beside, to=to)
