"""A formula on the union or the intersection of two sparse tensors. The pattern work sees only bits."""

from itertools import pairwise

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Span, Tensor, as_bits, as_offsets
from opconform_numba.compiler.arithmetic import zero_unless
from opconform_numba.compiler.jit import loop
from opconform_numba.loops.blocks import BLOCK, map_blocks, rows_of, slots_of
from opconform_numba.loops.elementwise import Formula, map_into
from opconform_numba.loops.positions import distinct
from opconform_numba.requests import FRESH
from opconform_numba.threads import by_entries, share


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
    data = map_blocks(formula, shape, lhs.dtype, rows_of(lhs, rows), rows_of(rhs, rows), to=FRESH)
    return RowSparse(data, rows, lhs.shape)


@loop
def _pair_up(
    start: int,
    stop: int,
    pairs: tuple[Span, Span],
    columns: Span,
    counts: Span,
    lhs: tuple[Span, Span, Span],
    rhs: tuple[Span, Span, Span],
    union: bool,
) -> int:
    """Lists the cells of some rows with the value on each side, and returns how many there are."""
    (left, right), (x, x_columns, x_rows), (y, y_columns, y_rows) = pairs, lhs, rhs
    found = 0
    for row in range(start, stop):
        before, i, j = found, x_rows[row], y_rows[row]
        x_stop, y_stop = x_rows[row + 1], y_rows[row + 1]
        while (i < x_stop) & (j < y_stop):
            # A cell is always written, and kept by counting it, so that nothing branches on the columns.
            a, b = x_columns[i], y_columns[j]
            left[found], right[found] = zero_unless(a <= b, x[i]), zero_unless(b <= a, y[j])
            columns[found] = min(a, b)
            found, i, j = found + (union | (a == b)), i + (a <= b), j + (b <= a)
        while union & (i < x_stop):
            left[found], right[found], columns[found] = x[i], 0, x_columns[i]
            found, i = found + 1, i + 1
        while union & (j < y_stop):
            left[found], right[found], columns[found] = 0, y[j], y_columns[j]
            found, j = found + 1, j + 1
        counts[row + 1] = found - before
    return found


def _block_edges(room: Array, start: int, stop: int) -> list[int]:
    """Cuts a range of rows into runs of about a block of entries."""
    inner = np.searchsorted(room, np.arange(room[start] + BLOCK, room[stop], BLOCK))
    return sorted({start, *inner.tolist(), stop})


def _merged_csr(formula: Formula, lhs: Csr, rhs: Csr, union: bool) -> Csr:
    index = np.result_type(lhs.indices, rhs.indices)
    x, y = (
        (as_bits(t.data.ravel()), np.ascontiguousarray(t.indices, index), as_offsets(t.indptr).ravel())
        for t in (lhs, rhs)
    )
    room = x[2] + y[2]
    data, columns, counts = np.empty(room[-1], lhs.dtype), np.empty(room[-1], index), np.zeros_like(room)

    def merge_rows(start: int, stop: int) -> slice:
        """Writes where the rows would begin if all entries before them were kept."""
        end = room[start]
        for first, last in pairwise(_block_edges(room, start, stop)):
            pairs = np.empty((2, room[last] - room[first]), x[0].dtype)
            found = _pair_up(first, last, tuple(pairs), columns[end:], counts, x, y, union)
            map_into(data[end : end + found], False, formula, *pairs[:, :found].view(lhs.dtype))
            end += found
        return slice(room[start], end)

    parts = share(merge_rows, by_entries(room))
    return Csr(_packed(data, parts), _packed(columns, parts), np.cumsum(counts), lhs.shape)


def _packed(array: Array, parts: list[slice]) -> Array:
    """The parts side by side: in the array itself, unless most of it would be kept alive for nothing."""
    if 2 * sum(part.stop - part.start for part in parts) < len(array):
        return np.concatenate([array[part] for part in parts])
    end = 0
    for part in parts:
        start, end = end, end + part.stop - part.start
        if start != part.start:
            array[start:end] = array[part]
    return array[:end]
