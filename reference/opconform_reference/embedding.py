"""embedding and sparse_embedding."""

import numpy as np

from opconform import RowSparse
from opconform_reference.indexing import positions_of, take, take_backward
from opconform_reference.sparse import Array, Tensor, rows_at


def embedding(data: Array, weight: Tensor, *, sparse_grad: bool) -> Array:
    if not isinstance(weight, RowSparse):
        return take(weight, data, axis=0, mode="clip")
    mode = "raise" if sparse_grad and len(weight.indices) else "clip"
    rows, slots = np.unique(positions_of(data, weight.shape[0], mode), return_inverse=True)
    return rows_at(weight, rows)[slots.reshape(data.shape)]


def embedding_backward(out_grad: Array, data: Array, weight: Tensor) -> tuple[None, Array]:
    return None, take_backward(out_grad, weight, data, axis=0, mode="clip")[0]


def sparse_embedding(data: Array, weight: Tensor) -> Array:
    return embedding(data, weight, sparse_grad=True)


def sparse_embedding_backward(out_grad: Array, data: Array, weight: Tensor) -> tuple[None, RowSparse]:
    rows, slots = np.unique(positions_of(data, weight.shape[0], "raise"), return_inverse=True)
    sums = np.zeros_like(out_grad, shape=(len(rows), weight.shape[1]), order="C")
    np.add.at(sums, slots.reshape(data.shape), out_grad)
    return None, RowSparse(sums, rows, weight.shape)
