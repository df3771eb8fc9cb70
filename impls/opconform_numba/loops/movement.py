"""Copies, gathers and transposes. They see only bits, so all types of one size share their code."""

import numpy as np

from opconform import Csr
from opconform_numba.allocation import CACHE_LINE, empty
from opconform_numba.arrays import Array, Span, Tensor, around, as_bits, as_bytes, as_offsets, with_values
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import clear, move, prefetch
from opconform_numba.loops.tiles import copy_into
from opconform_numba.requests import FRESH, Destination
from opconform_numba.threads import by_entries, evenly, run

LOOKAHEAD = 8
"""How many slices ahead a loop prefetches what it will reach at random."""

_BLOCK = 32
_BATCH = 64


def copy(source: Tensor, to: Destination) -> Tensor:
    if source is to.out:
        return source
    if not isinstance(source, np.ndarray):
        return to.deliver(with_values(source, copy(source.data, FRESH)))
    if to.adds:
        return to.deliver(source)
    out = to.buffer(source.shape, source.dtype)
    copy_into(out, source)
    return to.deliver(out)


def move_or_clear(out: Span, to: int, source: Span, start: int, count: int, present: bool) -> None:
    """For loops: copy a run of `source` if it is present, and else write zeros."""
    if present:
        move(out, to, source, start, count)
    else:
        clear(out, to, count)


@loop
def _gather_elements(
    start: int, stop: int, out: Span, source: Span, positions: Span, length: int, pace: int
) -> None:
    """No processor foresees reads in random order, so each batch asks for `pace` elements of the next row."""
    count = len(positions)
    for outer in range(start // count, (stop + count - 1) // count):
        last = min(stop - outer * count, count)
        for first in range(max(start - outer * count, 0), last, _BATCH):
            prefetch(source, (outer + 1) * length + first // _BATCH * pace, pace)
            for pick in range(first, min(first + _BATCH, last)):
                out[outer * count + pick] = source[outer * length + positions[pick]]


@loop
def gather_runs(start: int, stop: int, out: Span, source: Span, slots: Span, length: int, width: int) -> None:
    """From (outer, length, width) to (outer, len(slots), width). The slot -1 gives zeros."""
    count, row = len(slots), start // width
    outer, pick = row // count, row % count
    while row * width < stop:
        prefetch(source, (outer * length + max(slots[min(pick + LOOKAHEAD, count - 1)], 0)) * width, width)
        first, last = max(start, row * width), min(stop, (row + 1) * width)
        origin = first + (outer * length + slots[pick] - row) * width
        move_or_clear(out, first, source, origin, last - first, slots[pick] >= 0)
        row, pick = row + 1, pick + 1
        if pick == count:
            outer, pick = outer + 1, 0


def gather_into(out: Array, source: Array, positions: Array, axis: int) -> None:
    """The slices of `source` at int64 positions along an axis."""
    if not out.size:
        return
    (outer, length, inner), edges = around(source.shape, axis), evenly(out.size, out.size)
    if inner == 1:
        reads_most_lines = outer > 1 and len(positions) * CACHE_LINE >= length * out.itemsize
        pace = -(-length * _BATCH // len(positions)) if reads_most_lines else 0
        run(_gather_elements, edges, as_bits(out), as_bits(source), positions, length, pace)
    else:
        run(gather_runs, edges, as_bits(out), as_bits(source), positions, length, inner)


def rows_at(source: Array, positions: Array) -> Array:
    out = empty((len(positions), *source.shape[1:]), source.dtype)
    gather_into(out, source, positions, 0)
    return out


@loop
def _offsets_of_rows(start: int, stop: int, out: Span, indptr: Span, rows: Span) -> None:
    total = out[start] = 0
    for at in range(start, stop):
        total += indptr[rows[at] + 1] - indptr[rows[at]]
        out[at + 1] = total


@loop
def _gather_segments(
    start: int, stop: int, out: Span, offsets: Span, source: Span, indptr: Span, rows: Span, size: int
) -> None:
    for at in range(start, stop):
        ahead = rows[min(at + LOOKAHEAD, stop - 1)]
        prefetch(source, indptr[ahead] * size, (indptr[ahead + 1] - indptr[ahead]) * size)
        move(out, offsets[at] * size, source, indptr[rows[at]] * size, (offsets[at + 1] - offsets[at]) * size)


def csr_rows_at(source: Csr, rows: Array) -> Csr:
    indptr, offsets = as_offsets(source.indptr), np.empty(len(rows) + 1, np.int64)
    _offsets_of_rows(0, len(rows), offsets, indptr, rows)
    edges = by_entries(offsets)

    def gathered(entries: Array) -> Array:
        out = empty((int(offsets[-1]),), entries.dtype)
        run(_gather_segments, edges, as_bytes(out), offsets, as_bytes(entries), indptr, rows, out.itemsize)
        return out

    return Csr(gathered(source.data), gathered(source.indices), offsets, (len(rows), source.shape[1]))


@loop
def _transpose(start: int, stop: int, out: Span, source: Span, height: int, width: int) -> None:
    across = (width + _BLOCK - 1) // _BLOCK
    for block in range(start, stop):
        top, left = block // across * _BLOCK, block % across * _BLOCK
        for column in range(left, min(left + _BLOCK, width)):
            for row in range(top, min(top + _BLOCK, height)):
                out[column * height + row] = source[row * width + column]


def transposed(matrix: Array) -> Array:
    """A contiguous transpose, which is a view if that is possible."""
    if matrix.flags.f_contiguous:
        return matrix.T
    height, width = matrix.shape
    out, blocks = empty((width, height), matrix.dtype), -(-height // _BLOCK) * -(-width // _BLOCK)
    run(_transpose, evenly(blocks, out.size), as_bits(out), as_bits(matrix), height, width)
    return out
