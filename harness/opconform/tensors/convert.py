"""Conversion between storage types, for host tensors."""

from collections.abc import Sequence

import numpy as np

from opconform.tensors.containers import Array, Csr, RowSparse, Shape, Tensor, is_sparse, stored_rows


def to_dense(tensor: Tensor) -> Array:
    return tensor.to_dense() if is_sparse(tensor) else tensor


def from_dense(dense: Array, storage: str) -> Tensor:
    """Store the cells or rows that are not zero."""
    if storage == "csr":
        rows, columns = np.nonzero(dense)
        return csr_from_cells(dense[rows, columns], rows, columns, dense.shape)
    if storage == "row_sparse":
        rows = np.flatnonzero((dense != 0).any(axis=tuple(range(1, dense.ndim))))
        return RowSparse(dense[rows], rows, dense.shape)
    return dense


def on_pattern(dense: Array, pattern: Tensor) -> Tensor:
    """Store exactly what the sparse tensor `pattern` stores."""
    if isinstance(pattern, Csr):
        values = dense[stored_rows(pattern), pattern.indices]
        return Csr(values, pattern.indices.copy(), pattern.indptr.copy(), pattern.shape)
    return RowSparse(dense[pattern.indices], pattern.indices.copy(), pattern.shape)


def csr_from_cells(values: Array, rows: Array, columns: Array, shape: Shape, index: object = np.int64) -> Csr:
    """From cells in row-major order."""
    indptr = np.searchsorted(rows, np.arange(shape[0] + 1))
    return Csr(values, columns.astype(index), indptr.astype(index), shape)  # type: ignore[call-overload]


def zeros(storage: str, shape: Shape, dtype: str) -> Tensor:
    nothing = np.zeros(0, np.int64)
    if storage == "csr":
        return Csr(np.zeros(0, dtype), nothing, np.zeros(shape[0] + 1, np.int64), shape)
    if storage == "row_sparse":
        return RowSparse(np.zeros((0, *shape[1:]), dtype), nothing, shape)
    return np.zeros(shape, dtype)


def stored_keys(tensor: Tensor) -> Array:
    """One increasing number for each stored cell of a csr tensor, or each stored row of a row_sparse one."""
    if isinstance(tensor, RowSparse):
        return tensor.indices
    exact = object if tensor.shape[0] * tensor.shape[1] >= 2**63 else np.int64
    return stored_rows(tensor).astype(exact) * tensor.shape[1] + tensor.indices


def coordinates(tensor: Tensor, position: int) -> Sequence[int]:
    """Where in the tensor its `position`-th stored value lies."""
    if isinstance(tensor, Csr):
        return int(np.searchsorted(tensor.indptr, position, "right")) - 1, int(tensor.indices[position])
    if isinstance(tensor, RowSparse):
        row, *rest = map(int, np.unravel_index(position, tensor.data.shape))
        return int(tensor.indices[row]), *rest
    return tuple(map(int, np.unravel_index(position, tensor.shape)))
