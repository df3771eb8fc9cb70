"""Copies, gathers and transposes. They see only bits, so all types of one size share their code."""

import numpy as np

from opconform import Csr
from opconform_numba.allocation import CACHE_LINE, empty, is_in_lines
from opconform_numba.arrays import Array, Span, Tensor, around, as_bits, as_bytes, as_offsets, with_values
from opconform_numba.compiler.jit import BOUND_LATER, loop
from opconform_numba.compiler.memory import clear, move, prefetch, scratch, stream_line
from opconform_numba.loops.tiles import copy_into, is_streamed
from opconform_numba.requests import FRESH, Destination
from opconform_numba.threads import by_entries, evenly, run

LOOKAHEAD = 8
"""How many slices ahead a loop prefetches what it will reach at random."""

_BLOCK = 32
_BATCH = 64
_BYTES_AHEAD = 6144
_SHORT_AXIS, _FEW_ROWS = 1 << 15, 32

# `Loop.using` binds this name.
per_line: int = BOUND_LATER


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


@loop
def _stream_rows(start: int, stop: int, out: Span, source: Span, rows: Span, size: int) -> None:
    """Of bytes. Asking for one line as each is written keeps memory busier than asking for whole rows."""
    ahead = -(-_BYTES_AHEAD // size)
    for row in range(start, stop):
        origin, coming = rows[row] * size, rows[min(row + ahead, stop - 1)] * size
        for at in range(0, size, CACHE_LINE):
            prefetch(source, coming + at, 1)
            stream_line(out, row * size + at, source, origin + at)


@loop
def _stream_columns(
    start: int, stop: int, out: Span, source: Span, positions: Span, length: int, pace: int
) -> None:
    """`_gather_elements` for whole rows, a cache line at a time."""
    line, count = scratch(out), len(positions)
    for row in range(start, stop):
        for first in range(0, count, per_line):
            prefetch(source, (row + 1) * length + first // per_line * pace, 1)
            for at in range(per_line):
                line[at] = source[row * length + positions[first + at]]
            stream_line(out, row * count + first, line, 0)


def gather_into(out: Array, source: Array, positions: Array, axis: int) -> None:
    """The slices of `source` at int64 positions along an axis."""
    if not out.size:
        return
    (outer, length, inner), count = around(source.shape, axis), len(positions)
    out, source, streams = as_bits(out), as_bits(source), is_streamed(out)
    if inner > 1 and outer == 1 and streams and is_in_lines(out, inner):
        size = inner * out.itemsize
        run(_stream_rows, evenly(count, out.size), as_bytes(out), as_bytes(source), positions, size)
    elif inner > 1:
        run(gather_runs, evenly(out.size, out.size), out, source, positions, length, inner)
    elif streams and outer > _FEW_ROWS and length <= _SHORT_AXIS and is_in_lines(out, count):
        # Each row reads all the positions, so narrow ones leave more of the cache to the row.
        elements, edges = CACHE_LINE // out.itemsize, evenly(outer, out.size)
        pace, narrow = -(-length * elements // count), positions.astype(np.int16)
        run(_stream_columns.using(per_line=elements), edges, out, source, narrow, length, pace)
    else:
        reads_most_lines = outer > 1 and count * CACHE_LINE >= length * out.itemsize
        pace = -(-length * _BATCH // count) if reads_most_lines else 0
        run(_gather_elements, evenly(out.size, out.size), out, source, positions, length, pace)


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
