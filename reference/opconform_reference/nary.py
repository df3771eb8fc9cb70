"""Elementwise operators of any number of tensors."""

import numpy as np

from opconform import RowSparse
from opconform_reference.identity import copy
from opconform_reference.sparse import Tensor, dense


def add_n(*args: Tensor) -> Tensor:
    if not all(isinstance(term, RowSparse) for term in args):
        return np.stack([dense(term) for term in args]).sum(axis=0)
    rows, slots = np.unique(np.concatenate([term.indices for term in args]), return_inverse=True)
    terms = np.concatenate([term.data for term in args])
    sums = np.zeros_like(terms, shape=(len(rows), *terms.shape[1:]), order="C")
    np.add.at(sums, slots, terms)
    return RowSparse(sums, rows, args[0].shape)


def add_n_backward(out_grad: Tensor, *, num_args: int) -> tuple[Tensor, ...]:
    return tuple(copy(out_grad) for _ in range(num_args))
