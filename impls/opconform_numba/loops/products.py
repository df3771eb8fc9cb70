"""Products of a csr matrix with a dense or row_sparse one. Only stored entries take part."""

from collections.abc import Iterator

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.allocation import CACHE_LINE, empty, is_in_lines
from opconform_numba.arrays import Array, Span, Tensor, as_offsets, compute_dtype
from opconform_numba.compiler.jit import BOUND_LATER, Loop, loop, summing_loop
from opconform_numba.compiler.lanes import (
    add_gathered,
    add_scaled,
    store_lanes,
    stream_lanes,
    sum_of,
    zero_lanes,
)
from opconform_numba.compiler.memory import clear, prefetch
from opconform_numba.loops.movement import LOOKAHEAD, copy, csr_rows_at
from opconform_numba.loops.positions import distinct, locate, lower_bound
from opconform_numba.loops.tiles import is_streamed
from opconform_numba.requests import Destination
from opconform_numba.threads import by_entries, range_count, run

WIDEST = 64
_LANE_COUNTS = (WIDEST, 8, 1)
_SAMPLES_PER_RANGE = 512
_REREADS = 32
_BATCH, _ENTRIES_AHEAD = 8, 256

# The number of columns that a loop handles at once, bound by `Loop.using`.
lane_count: int = BOUND_LATER
is_streaming: bool = BOUND_LATER


def in_lanes(template: Loop, width: int) -> Iterator[tuple[Loop, tuple[int, int, int]]]:
    """Variants of a loop, widest first, each with the `(first, last, width)` of its columns."""
    first = 0
    for count in _LANE_COUNTS:
        last = width - (width - first) % count
        if last > first:
            yield template.using(lane_count=count), (first, last, width)
        first = last


@loop
def _times_vector(start: int, stop: int, out: Span, csr: tuple[Span, Span, Span], vector: Span) -> None:
    data, indices, indptr = csr
    for row in range(start, stop):
        sums, at, end = zero_lanes(data, _BATCH), indptr[row], indptr[row + 1]
        # A row's last batch reaches into the next rows, which spares it a second unpredictable loop.
        while at < min(end, len(data) - _BATCH + 1):
            prefetch(data, at + _ENTRIES_AHEAD, 1)
            prefetch(indices, at + _ENTRIES_AHEAD, 1)
            sums = add_gathered(sums, data, vector, indices, at, end)
            at += _BATCH
        total = sum_of(sums)
        while at < end:
            total += data[at] * vector[indices[at]]
            at += 1
        out[row] = total


@summing_loop
def _times_matrix(
    start: int, stop: int, out: Span, csr: tuple[Span, Span, Span], table: Span, columns: tuple[int, int, int]
) -> None:
    (data, indices, indptr), (first, last, width) = csr, columns
    for row in range(start, stop):
        for left in range(first, last, lane_count):
            sums = zero_lanes(table, lane_count)
            for at in range(indptr[row], indptr[row + 1]):
                prefetch(table, indices[min(at + LOOKAHEAD, len(indices) - 1)] * width + left, lane_count)
                sums = add_scaled(sums, data[at], table, indices[at] * width + left)
            if is_streaming:
                stream_lanes(out, row * width + left, sums)
            else:
                store_lanes(out, row * width + left, sums)


def product_into(out: Array, lhs: Csr, rhs: Tensor) -> None:
    """`lhs @ rhs`."""
    csr = lhs.data, lhs.indices, lhs.indptr
    if isinstance(rhs, RowSparse):
        slots = locate(lhs.indices, rhs.indices, rhs.shape[0])
        met = np.flatnonzero(slots >= 0)
        csr, rhs = (lhs.data[met], slots[met], np.searchsorted(met, lhs.indptr)), rhs.data
    width = rhs.shape[1]
    edges = by_entries(csr[2], width)
    if width == 1:
        run(_times_vector, edges, out, csr, rhs)
        return
    # Rows that start on a cache line take fewer lines, which repays a copy if each is read often.
    is_reread = len(csr[0]) >= _REREADS * len(rhs) and width * rhs.itemsize % CACHE_LINE == 0
    table, csr = rhs.ravel(), (*csr[:2], as_offsets(csr[2]))
    if is_reread and not is_in_lines(table, width):
        table = copy(table, Destination(empty(table.shape, table.dtype, is_reread=True)))
    streams = is_streamed(out) and width % WIDEST == 0 and is_in_lines(out, width)
    for variant, columns in in_lanes(_times_matrix.using(is_streaming=streams), width):
        run(variant, edges, out, csr, table, columns)


def _first_from(csr: tuple[Span, Span, Span], row: int, column: int) -> int:
    """The row's first entry in this column or a later one."""
    _, indices, indptr = csr
    return lower_bound(indices, indptr[row], indptr[row + 1], column) if column else indptr[row]


@summing_loop
def _scatter_products(
    start: int,
    stop: int,
    sums: Span,
    csr: tuple[Span, Span, Span],
    table: Span,
    columns: tuple[int, int, int],
) -> None:
    """Each range owns its rows of `sums`, so no update is lost and the order is always the same."""
    (data, indices, indptr), (first, last, width) = csr, columns
    if first == 0:
        clear(sums, start * width, (stop - start) * width)
    rows = len(indptr) - 1
    begin = _first_from(csr, 0, start) if rows else 0
    for row in range(rows):
        following = _first_from(csr, min(row + 1, rows - 1), start)
        for at in range(begin, indptr[row + 1]):
            if indices[at] >= stop:
                break
            # The next row's targets, but never a cache line that another thread is writing.
            ahead = indices[min(following + at - begin, len(indices) - 1)]
            prefetch(sums, min(max(ahead, start), stop - 1) * width + first, lane_count)
            for left in range(first, last, lane_count):
                target = indices[at] * width + left
                old = add_scaled(zero_lanes(sums, lane_count), 1, sums, target)
                store_lanes(sums, target, add_scaled(old, data[at], table, row * width + left))
        begin = following


def _by_columns(indices: Array, length: int, width: int) -> list[int]:
    """The edges of column ranges with about equally many stored entries, judged from a sample."""
    count = range_count(len(indices) * width, per_thread=1)
    if count == 1:
        return [0, length]
    sample = np.sort(indices[:: max(len(indices) // (count * _SAMPLES_PER_RANGE), 1) | 1])
    return [0, *(int(sample[len(sample) * part // count]) for part in range(1, count)), length]


def _scattered(lhs: Csr, targets: Array, length: int, table: Array) -> Array:
    width = table.shape[1]
    sums = empty((length, width), compute_dtype(lhs.dtype), is_reread=True)
    csr, flat, edges = (
        (lhs.data, targets, as_offsets(lhs.indptr)),
        table.ravel(),
        _by_columns(targets, length, width),
    )
    for variant, columns in in_lanes(_scatter_products, width):
        run(variant, edges, sums, csr, flat, columns)
    return sums


def _on_stored_rows(lhs: Csr, rhs: Tensor) -> tuple[Csr, Array]:
    return (csr_rows_at(lhs, as_offsets(rhs.indices)), rhs.data) if isinstance(rhs, RowSparse) else (lhs, rhs)


def transposed_product(lhs: Csr, rhs: Tensor) -> Array:
    """`lhs.T @ rhs`, in the compute type."""
    lhs, table = _on_stored_rows(lhs, rhs)
    return _scattered(lhs, lhs.indices, lhs.shape[1], table)


def transposed_product_rows(lhs: Csr, rhs: Tensor) -> tuple[Array, Array]:
    """The rows of `lhs.T @ rhs` that have a term, in the compute type, and their indices."""
    lhs, table = _on_stored_rows(lhs, rhs)
    rows = distinct(lhs.indices, lhs.shape[1])
    return _scattered(lhs, locate(lhs.indices, rows, lhs.shape[1]), len(rows), table), rows
