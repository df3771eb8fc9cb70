"""Copies and conversions."""

import numpy as np

from opconform import Csr, RowSparse
from opconform_reference.sparse import Array, Tensor, dense, on_stored_values, row_starts


@on_stored_values
def copy(data: Array) -> Array:
    return data.copy()


def cast_storage(data: Tensor, *, stype: str) -> Tensor:
    if isinstance(data, Csr | RowSparse):
        return dense(data) if stype == "dense" else copy(data)
    if stype == "csr":
        rows, columns = np.nonzero(data)
        indptr = row_starts(np.bincount(rows, minlength=len(data)))
        return Csr(data[rows, columns], columns, indptr, data.shape)
    if stype == "row_sparse":
        rows = np.flatnonzero((data != 0).any(axis=tuple(range(1, data.ndim))))
        return RowSparse(data[rows], rows, data.shape)
    return copy(data)


def zeros_like(data: Tensor) -> Tensor:
    if isinstance(data, Csr):
        return Csr(data.data[:0].copy(), data.indices[:0], np.zeros_like(data.indptr), data.shape)
    if isinstance(data, RowSparse):
        return RowSparse(data.data[:0].copy(), data.indices[:0], data.shape)
    return np.zeros_like(data)


def zero_gradient(out_grad: Tensor, data: Tensor) -> Tensor:
    return zeros_like(data)


def make_loss_backward(out_grad: Tensor, data: Array) -> Array:
    return np.ones_like(data)
