"""Elementwise operators of two tensors."""

import numpy as np

from opconform import Csr, RowSparse
from opconform_reference.identity import copy
from opconform_reference.sparse import Tensor, dense, on_union


def elemwise_add(lhs: Tensor, rhs: Tensor) -> Tensor:
    if isinstance(lhs, Csr | RowSparse) and type(lhs) is type(rhs):
        return on_union(np.add, lhs, rhs)
    return dense(lhs) + dense(rhs)


def elemwise_add_backward(out_grad: Tensor) -> tuple[Tensor, Tensor]:
    return copy(out_grad), copy(out_grad)
