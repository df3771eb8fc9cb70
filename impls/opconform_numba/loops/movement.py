"""Copies, gathers and transposes. They see only bits, so all types of one size share their code."""

import numpy as np

from opconform import Csr
from opconform_numba.arrays import Array, Span, Tensor, around, as_bits, as_bytes, as_offsets, with_values
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import clear, move, prefetch
from opconform_numba.requests import FRESH, Destination
from opconform_numba.threads import by_entries, evenly, run

LOOKAHEAD = 8
"""How many slices ahead a loop prefetches what it will reach at random."""

_BLOCK = 32


@loop
def _copy(start: int, stop: int, out: Span, source: Span) -> None:
    move(out, start, source, start, stop - start)


def copy(source: Tensor, to: Destination) -> Tensor:
    if source is to.out:
        return source
    if not isinstance(source, np.ndarray):
        return to.deliver(with_values(source, copy(source.data, FRESH)))
    if to.adds:
        return to.deliver(source)
    out = to.buffer(source.shape, source.dtype)
    run(_copy, evenly(out.nbytes, out.size), as_bytes(out), as_bytes(source))
    return to.deliver(out)


def move_or_clear(out: Span, to: int, source: Span, start: int, count: int, present: bool) -> None:
    """For loops: copy a run of `source` if it is present, and else write zeros."""
    if present:
        move(out, to, source, start, count)
    else:
        clear(out, to, count)


@loop
def _gather_elements(start: int, stop: int, out: Span, source: Span, positions: Span, length: int) -> None:
    count = len(positions)
    for outer in range(start // count, (stop + count - 1) // count):
        for pick in range(max(start - outer * count, 0), min(stop - outer * count, count)):
            out[outer * count + pick] = source[outer * length + positions[pick]]


@loop
def _gather_runs(
    start: int, stop: int, out: Span, source: Span, positions: Span, length: int, width: int
) -> None:
    count = len(positions)
    for outer in range(start // count, (stop + count - 1) // count):
        for pick in range(max(start - outer * count, 0), min(stop - outer * count, count)):
            prefetch(source, (outer * length + positions[min(pick + LOOKAHEAD, count - 1)]) * width, width)
            move(
                out, (outer * count + pick) * width, source, (outer * length + positions[pick]) * width, width
            )


def gather_into(out: Array, source: Array, positions: Array, axis: int) -> None:
    """The slices of `source` at int64 positions along an axis."""
    if not out.size:
        return
    outer, length, inner = around(source.shape, axis)
    edges = evenly(outer * len(positions), out.size)
    if inner == 1:
        run(_gather_elements, edges, as_bits(out), as_bits(source), positions, length)
    else:
        run(_gather_runs, edges, as_bytes(out), as_bytes(source), positions, length, inner * out.itemsize)


def rows_at(source: Array, positions: Array) -> Array:
    out = np.empty((len(positions), *source.shape[1:]), source.dtype)
    gather_into(out, source, positions, 0)
    return out


@loop
def _offsets_of_rows(out: Span, indptr: Span, rows: Span) -> None:
    out[0] = 0
    for at in range(len(rows)):
        out[at + 1] = out[at] + indptr[rows[at] + 1] - indptr[rows[at]]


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
    _offsets_of_rows(offsets, indptr, rows)
    edges = by_entries(offsets)

    def gathered(entries: Array) -> Array:
        out = np.empty(offsets[-1], entries.dtype)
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
    out, blocks = np.empty((width, height), matrix.dtype), -(-height // _BLOCK) * -(-width // _BLOCK)
    run(_transpose, evenly(blocks, out.size), as_bits(out), as_bits(matrix), height, width)
    return out
