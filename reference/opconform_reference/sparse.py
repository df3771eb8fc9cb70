"""What the sparse references share. Nothing here costs more than what is stored."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from opconform import Bsr, Coo, Csr, RowSparse

Array: TypeAlias = Any
Tensor: TypeAlias = Any


def is_sparse(tensor: Tensor) -> bool:
    return isinstance(tensor, Csr | RowSparse | Coo | Bsr)


def dense(tensor: Tensor) -> Array:
    return tensor.to_dense() if is_sparse(tensor) else tensor


def rows_of(matrix: Csr | Bsr) -> Array:
    """The row of each stored entry. For bsr, that is the block row of each block."""
    return np.repeat(np.arange(len(matrix.indptr) - 1), np.diff(matrix.indptr))


def places_of(matrix: Csr | Coo | Bsr) -> tuple[Array, Array]:
    """The row and the column of each stored entry. For bsr they count blocks."""
    return (matrix.row, matrix.col) if isinstance(matrix, Coo) else (rows_of(matrix), matrix.indices)


def cells_of(matrix: Csr | Coo | Bsr) -> tuple[Array, Array, Array]:
    """Each stored value with its row and its column."""
    rows, columns = places_of(matrix)
    if not isinstance(matrix, Bsr):
        return matrix.data, rows, columns
    _, height, width = matrix.data.shape
    block, down, across = np.indices(matrix.data.shape).reshape(3, -1)
    return (
        matrix.data.reshape(-1),
        rows[block] * height + down,
        columns[block].astype(np.int64) * width + across,
    )


def assembled(kind: type, data: Array, rows: Array, columns: Array, shape: tuple[int, ...]) -> Tensor:
    """A Csr, a Coo or a Bsr from its entries, which are in row-major order."""
    if kind is Coo:
        return Coo(data, rows, columns, shape)
    height = shape[0] // data.shape[1] if kind is Bsr else shape[0]
    return kind(data, columns, row_starts(np.bincount(rows, minlength=height)), shape)


def row_starts(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def distinct(*positions: Array) -> Array:
    """Sorted, each once. `np.unique` hashes them, which takes up to thirty times as long."""
    ordered = np.sort(np.concatenate(positions, axis=None))
    return ordered[np.diff(ordered, prepend=-1) != 0]


def with_data(tensor: Tensor, data: Array) -> Tensor:
    """Other values on the same pattern."""
    return replace(tensor, data=data) if is_sparse(tensor) else data


def data_of(tensor: Tensor) -> Array:
    return tensor.data if is_sparse(tensor) else tensor


def on_stored_values(formula: Callable[..., Array]) -> Callable[..., Tensor]:
    """Apply an elementwise formula to what its first argument stores, and leave the unstored cells alone."""

    @wraps(formula)
    def operator(tensor: Tensor, **attributes: Any) -> Tensor:
        return with_data(tensor, formula(data_of(tensor), **attributes))

    return operator


def spread(data: Array, positions: Array, length: int) -> Array:
    """`length` slices of zeros, with `data` at `positions`."""
    result = np.zeros_like(data, shape=(length, *data.shape[1:]), order="C")
    result[positions] = data
    return result


def rows_at(tensor: RowSparse, rows: Array) -> Array:
    """The given rows, which are sorted and unique, with zeros for those that are not stored."""
    slots: Array = np.searchsorted(tensor.indices, rows)
    is_stored = np.append(tensor.indices, -1)[slots] == rows
    found = tensor.data[slots[is_stored]]
    return found if is_stored.all() else spread(found, np.flatnonzero(is_stored), len(rows))


def _merging_order(rows: Array, columns: Array, shape: tuple[int, ...]) -> Array:
    """A stable sort of one key finds the two sorted runs and merges them. A huge shape needs two keys."""
    if shape[0] * shape[1] >= 1 << 63:
        return np.lexsort([columns, rows])
    return np.argsort(rows.astype(np.int64) * shape[1] + columns, kind="stable")


def on_union(formula: Callable[[Array, Array], Array], lhs: Tensor, rhs: Tensor) -> Tensor:
    """Apply a formula wherever either of two tensors of one sparse storage type stores something."""
    if isinstance(lhs, RowSparse):
        rows = distinct(lhs.indices, rhs.indices)
        return RowSparse(formula(rows_at(lhs, rows), rows_at(rhs, rows)), rows, lhs.shape)
    rows, columns = map(np.concatenate, zip(places_of(lhs), places_of(rhs), strict=True))
    order = _merging_order(rows, columns, lhs.shape)
    rows, columns = rows[order], columns[order]
    is_new = (np.diff(rows, prepend=-1) != 0) | (np.diff(columns, prepend=-1) != 0)
    cell = np.empty_like(order)
    cell[order] = np.cumsum(is_new) - 1
    left, right = np.split(cell, [len(lhs.data)])
    data = formula(spread(lhs.data, left, is_new.sum()), spread(rhs.data, right, is_new.sum()))
    return assembled(type(lhs), data, rows[is_new], columns[is_new], lhs.shape)


def values_beside(pattern: Tensor, other: Tensor) -> Array:
    """What `other` holds where `pattern` stores a value. Beside a csr it is dense, and may be broadcast."""
    if isinstance(pattern, Csr):
        matrix = other.reshape((1, *other.shape)[-2:])
        return matrix[rows_of(pattern) * (matrix.shape[0] > 1), pattern.indices * (matrix.shape[1] > 1)]
    if isinstance(other, RowSparse):
        return rows_at(other, pattern.indices)
    if not isinstance(other, Csr):
        return other[pattern.indices]
    rows = rows_of(other)
    met = np.isin(rows, pattern.indices)
    values = np.zeros_like(other.data, shape=pattern.data.shape)
    values[np.searchsorted(pattern.indices, rows[met]), other.indices[met]] = other.data[met]
    return values
