"""A scalar formula applied element by element, to tensors of any storage type.

A formula is a plain function of numbers in the compute type, and is compiled into the loop.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Number, Span, Tensor, as_offsets, with_values
from opconform_numba.compiler.arithmetic import zero_unless
from opconform_numba.compiler.jit import BOUND_LATER, loop
from opconform_numba.compiler.memory import TILE, elements_at, scratch, zero_of
from opconform_numba.loops.positions import distinct, locate
from opconform_numba.requests import FRESH, Destination
from opconform_numba.threads import by_entries, evenly, run

Formula: TypeAlias = Callable[..., Number]
Scalars: TypeAlias = tuple[Number, ...]

# The loops below are templates, in which `Loop.using` binds these two names.
formula: Formula = BOUND_LATER
sparse_first: bool = BOUND_LATER


@loop
def _map(start: int, stop: int, out: Span, add: bool, operands: tuple[Span | Number, ...]) -> None:
    for at in range(start, stop):
        value = formula(*elements_at(operands, at))
        out[at] = out[at] + value if add else value


def map_into(out: Array, add: bool, function: Formula, *operands: Array | Number) -> None:
    """Each operand is a number, or an array with as many elements as `out`."""
    run(_map.using(formula=function), evenly(out.size, out.size), out, add, operands)


def apply(function: Formula, first: Tensor, *others: Array | Number, to: Destination) -> Tensor:
    """The formula on what `first` stores. The result has its type and its pattern."""
    if not isinstance(first, np.ndarray):
        return to.deliver(with_values(first, apply(function, first.data, *others, to=FRESH)))
    return to.fused(first.shape, first.dtype, lambda out, add: map_into(out, add, function, first, *others))


def combine(function: Formula, lhs: Tensor, rhs: Tensor, *scalars: Number, to: Destination) -> Tensor:
    """The formula on two tensors, reading unstored cells as zero. Two sparse tensors give their union."""
    if isinstance(lhs, Csr) and isinstance(rhs, Csr):
        return to.deliver(_csr_union(function, lhs, rhs, scalars))
    if isinstance(lhs, Csr) or isinstance(rhs, Csr):
        return _dense_with_csr(function, lhs, rhs, scalars, to)
    if isinstance(lhs, RowSparse) and isinstance(rhs, RowSparse):
        rows = distinct(np.concatenate([lhs.indices, rhs.indices], dtype=np.int64), lhs.shape[0])
        return to.deliver(RowSparse(_on_rows(function, lhs, rhs, scalars, rows, FRESH), rows, lhs.shape))
    if isinstance(lhs, RowSparse) or isinstance(rhs, RowSparse):
        return _on_rows(function, lhs, rhs, scalars, None, to)
    return apply(function, lhs, rhs, *scalars, to=to)


@loop
def _map_beside_csr(
    start: int,
    stop: int,
    out: Span,
    add: bool,
    dense: Span,
    csr: tuple[Span, Span, Span],
    width: int,
    scalars: Scalars,
) -> None:
    # Spreading the entries over a tile that stays in cache leaves one vectorized pass, safe in place.
    data, indices, indptr = csr
    tile = scratch(data)
    for row in range(start, stop):
        entry = indptr[row]
        for left in range(0, width, TILE):
            first_entry = entry
            while entry < indptr[row + 1] and indices[entry] < left + TILE:
                tile[indices[entry] - left] = data[entry]
                entry += 1
            for column in range(min(TILE, width - left)):
                at = row * width + left + column
                a, b = (tile[column], dense[at]) if sparse_first else (dense[at], tile[column])
                value = formula(a, b, *scalars)
                out[at] = out[at] + value if add else value
            for used in range(first_entry, entry):
                tile[indices[used] - left] = 0


def _dense_with_csr(function: Formula, lhs: Tensor, rhs: Tensor, scalars: Scalars, to: Destination) -> Array:
    csr, dense = (lhs, rhs) if isinstance(lhs, Csr) else (rhs, lhs)
    mapping = _map_beside_csr.using(formula=function, sparse_first=csr is lhs)
    edges, width = evenly(csr.shape[0], dense.size), csr.shape[1]
    args = dense, (csr.data, csr.indices, as_offsets(csr.indptr)), width, scalars
    return to.fused(dense.shape, dense.dtype, lambda out, add: run(mapping, edges, out, add, *args))


@loop
def _map_rows(
    start: int,
    stop: int,
    out: Span,
    add: bool,
    lhs: tuple[Span, Span],
    rhs: tuple[Span, Span],
    width: int,
    scalars: Scalars,
) -> None:
    (x, x_slots), (y, y_slots) = lhs, rhs
    for row in range(start, stop):
        x_slot, y_slot = x_slots[row], y_slots[row]
        for column in range(width):
            a = x[x_slot * width + column] if x_slot >= 0 else zero_of(x)
            b = y[y_slot * width + column] if y_slot >= 0 else zero_of(y)
            at, value = row * width + column, formula(a, b, *scalars)
            out[at] = out[at] + value if add else value


def _on_rows(
    function: Formula, lhs: Tensor, rhs: Tensor, scalars: Scalars, rows: Array | None, to: Destination
) -> Array:
    """The given rows of the result, or all of them."""
    length, width = lhs.shape[0], math.prod(lhs.shape[1:])
    shape = (length if rows is None else len(rows), *lhs.shape[1:])
    rows = np.arange(length if width else 0) if rows is None else rows
    sides = [
        (side.data, locate(rows, side.indices, length)) if isinstance(side, RowSparse) else (side, rows)
        for side in (lhs, rhs)
    ]
    mapping, edges = _map_rows.using(formula=function), evenly(len(rows), len(rows) * width)
    return to.fused(shape, lhs.dtype, lambda out, add: run(mapping, edges, out, add, *sides, width, scalars))


@loop
def _merge(
    start: int,
    stop: int,
    out: tuple[Span, Span, Span],
    lhs: tuple[Span, Span, Span],
    rhs: tuple[Span, Span, Span],
    scalars: Scalars,
) -> int:
    """Writes where the range would begin if no cell before it were shared, and returns where it ends."""
    (data, indices, indptr), (x, x_columns, x_rows), (y, y_columns, y_rows) = out, lhs, rhs
    at: int = x_rows[start] + y_rows[start]
    for row in range(start, stop):
        i, i_stop, j, j_stop = x_rows[row], x_rows[row + 1], y_rows[row], y_rows[row + 1]
        while (i < i_stop) & (j < j_stop):
            # Which side comes next is unpredictable, so nothing here branches on it.
            x_column, y_column = x_columns[i], y_columns[j]
            from_x, from_y = x_column <= y_column, y_column <= x_column
            data[at] = formula(zero_unless(from_x, x[i]), zero_unless(from_y, y[j]), *scalars)
            indices[at] = min(x_column, y_column)
            at, i, j = at + 1, i + from_x, j + from_y
        while i < i_stop:
            data[at], indices[at] = formula(x[i], zero_of(y), *scalars), x_columns[i]
            at, i = at + 1, i + 1
        while j < j_stop:
            data[at], indices[at] = formula(zero_of(x), y[j], *scalars), y_columns[j]
            at, j = at + 1, j + 1
        indptr[row + 1] = at
    return at


def _csr_union(function: Formula, lhs: Csr, rhs: Csr, scalars: Scalars) -> Csr:
    # Closing the gaps between ranges afterwards costs less than a first pass that counts.
    index_dtype = np.promote_types(lhs.indices.dtype, rhs.indices.dtype)
    x, y = ((t.data, t.indices.astype(index_dtype, copy=False), as_offsets(t.indptr)) for t in (lhs, rhs))
    room = x[2] + y[2]
    data, indices, indptr = (
        np.empty(room[-1], lhs.dtype),
        np.empty(room[-1], index_dtype),
        np.zeros_like(room),
    )
    edges = by_entries(room)
    ends = run(_merge.using(formula=function), edges, (data, indices, indptr), x, y, scalars)
    stored = 0
    for (start, stop), end in zip(pairwise(edges), ends, strict=True):
        if gap := room[start] - stored:
            data[stored : end - gap] = data[stored + gap : end]
            indices[stored : end - gap] = indices[stored + gap : end]
            indptr[start + 1 : stop + 1] -= gap
        stored = end - gap
    return Csr(data[:stored], indices[:stored], indptr, lhs.shape)
