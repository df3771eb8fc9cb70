"""A formula on the union or the intersection of two sparse tensors. The pattern work sees only bits."""

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.allocation import empty
from opconform_numba.arrays import Span, Tensor, as_bits, as_offsets, bits_dtype
from opconform_numba.compiler.arithmetic import either
from opconform_numba.compiler.jit import BOUND_LATER, loop
from opconform_numba.compiler.matching import GROUP, MERGED_BELOW, count_common, merge_groups
from opconform_numba.compiler.memory import prefetch
from opconform_numba.compiler.tasks import Tile
from opconform_numba.loops.elementwise import Formula, apply, mapped, mapping
from opconform_numba.loops.operands import Entries, rows_of, slots_of
from opconform_numba.loops.positions import accumulate, distinct, lower_bound, row_of
from opconform_numba.requests import FRESH
from opconform_numba.threads import by_entries, run, share

_AHEAD = 256

# `Loop.using` binds this name.
is_union: bool = BOUND_LATER


def merged(formula: Formula, lhs: Tensor, rhs: Tensor, *, union: bool) -> Tensor:
    """Of two tensors of one sparse storage type. In a union, a value that one side lacks is 0."""
    if isinstance(lhs, Csr):
        return _merged_csr(formula, lhs, rhs, union)
    rows = as_offsets(lhs.indices)
    if union:
        rows = distinct(np.concatenate([rows, rhs.indices]), lhs.shape[0])
    else:
        rows = rows[slots_of(rhs, rows) >= 0]
    shape = (len(rows), *lhs.shape[1:])
    data = mapped(formula, shape, lhs.dtype, rows_of(lhs, rows), rows_of(rhs, rows), to=FRESH)
    return RowSparse(data, rows, lhs.shape)


@loop
def _count_cells(
    start: int, stop: int, counts: Span, lhs: tuple[Span, Span], rhs: tuple[Span, Span], union: bool
) -> None:
    (x_columns, x_rows), (y_columns, y_rows) = lhs, rhs
    for row in range(start, stop):
        i, x_stop, j, y_stop = x_rows[row], x_rows[row + 1], y_rows[row], y_rows[row + 1]
        both, shared = x_stop - i + y_stop - j, 0
        while (i < x_stop) & (j < y_stop):
            prefetch(x_columns, i + _AHEAD, 1)
            prefetch(y_columns, j + _AHEAD, 1)
            shared += count_common(x_columns, i, x_stop, y_columns, j, y_stop)
            a, b = x_columns[min(i + GROUP, x_stop) - 1], y_columns[min(j + GROUP, y_stop) - 1]
            i, j = either(a <= b, i + GROUP, i), either(b <= a, j + GROUP, j)
        counts[row] = both - shared if union else shared


@loop
def _pair_up(
    start: int,
    stop: int,
    tiles: tuple[Span, Span],
    out: tuple[Span, Span],
    lhs: Entries,
    rhs: Entries,
    is_narrow: bool,
) -> None:
    """Lists some cells of the result with the value on each side. Those before them in their row are done."""
    (left, right), (columns, rows), (x, x_columns, x_rows), (y, y_columns, y_rows) = tiles, out, lhs, rhs
    row, at = row_of(rows, start), start
    done = columns[start - 1] + 1 if rows[row] < start else 0
    i = lower_bound(x_columns, x_rows[row], x_rows[row + 1], done)
    j = lower_bound(y_columns, y_rows[row], y_rows[row + 1], done)
    while at < stop:
        end, x_stop, y_stop = min(rows[row + 1], stop), x_rows[row + 1], y_rows[row + 1]
        while (at < min(end, stop - GROUP + 1)) & (i + GROUP <= len(x)) & (j + GROUP <= len(y)) & is_narrow:
            prefetch(x, i + _AHEAD, 1)
            prefetch(y, j + _AHEAD, 1)
            prefetch(x_columns, i + _AHEAD, 1)
            prefetch(y_columns, j + _AHEAD, 1)
            prefetch(columns, at + _AHEAD, 1)
            sides = (x, x_columns, i, x_stop), (y, y_columns, j, y_stop)
            written, of_x, of_y = merge_groups((left, right, columns), at, *sides, is_union)
            at, i, j = at + written, i + of_x, j + of_y
        while at < end:
            from_x = j >= y_stop or (i < x_stop and x_columns[i] <= y_columns[j])
            from_y = i >= x_stop or (j < y_stop and y_columns[j] <= x_columns[i])
            left[at], right[at] = x[i] if from_x else 0, y[j] if from_y else 0
            columns[at] = x_columns[i] if from_x else y_columns[j]
            at, i, j = at + (is_union | (from_x & from_y)), i + from_x, j + from_y
        row, i, j = row + 1, x_stop, y_stop


def _merged_csr(formula: Formula, lhs: Csr, rhs: Csr, union: bool) -> Tensor:
    index, dtype = np.promote_types(lhs.indices.dtype, rhs.indices.dtype), lhs.dtype
    x, y = (
        (as_bits(t.data), np.ascontiguousarray(t.indices, index), as_offsets(t.indptr)) for t in (lhs, rhs)
    )
    edges, indptr = by_entries(x[2] + y[2]), np.empty(len(lhs.indptr), np.int64)
    run(_count_cells, edges, indptr[1:], x[1:], y[1:], union)
    stored = accumulate(indptr)
    if stored == len(lhs.data) == len(rhs.data):
        return apply(formula, lhs, rhs.data, to=FRESH)
    data, columns = empty((stored,), dtype), empty((stored,), index)
    tiles = Tile(bits_dtype(dtype), 0), Tile(bits_dtype(dtype), 1)
    pairing = _pair_up.using(is_union=union).task(
        tiles, (columns, indptr), x, y, lhs.shape[1] <= MERGED_BELOW
    )
    share(mapping(formula, data, False, [Tile(dtype, 0), Tile(dtype, 1)], [pairing]), indptr[edges].tolist())
    return Csr(data, columns, indptr, lhs.shape)
