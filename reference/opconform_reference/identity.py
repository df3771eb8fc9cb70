"""Copies and conversions."""

import numpy as np

from opconform import Bsr, Coo, Csr, RowSparse
from opconform_reference.sparse import Array, Tensor, assembled, dense, is_sparse, on_stored_values, places_of

_MATRICES: dict[str, type] = {"csr": Csr, "coo": Coo, "bsr": Bsr}


@on_stored_values
def copy(data: Array) -> Array:
    return data.copy()


def cast_storage(data: Tensor, *, stype: str, block: tuple[int, int] = (1, 1)) -> Tensor:
    kind = _MATRICES.get(stype)
    if is_sparse(data):
        if kind in (Csr, Coo):
            return assembled(kind, data.data.copy(), *places_of(data), data.shape)
        return dense(data) if stype == "dense" else copy(data)
    if kind is Bsr:
        (height, width), (down, across) = data.shape, block
        blocks = data.reshape(height // down, down, width // across, across).swapaxes(1, 2)
        rows, columns = np.nonzero((blocks != 0).any(axis=(2, 3)))
        return assembled(Bsr, blocks[rows, columns], rows, columns, data.shape)
    if kind:
        rows, columns = np.nonzero(data)
        return assembled(kind, data[rows, columns], rows, columns, data.shape)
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
