"""dot."""

from functools import partial
from typing import Any

import torch

from opconform_libraries.torch.gradients import Pass, Positions, recorded
from opconform_libraries.torch.registry import WIDE_FLOATS, backward, kernel
from opconform_libraries.torch.tensors import Tensor

_MATRICES = "lhs.ndim == rhs.ndim == 2"


@kernel("dot", "csr", "dense", dtypes=WIDE_FLOATS, out=True, when="not transpose_a and rhs.shape[1] == 1")
def times_vector(lhs: Tensor, rhs: Tensor, *, out: Tensor, **_: Any) -> Tensor:
    product = torch.mv(lhs, rhs[:, 0], out=None if out is None else out[:, 0])
    return product[:, None] if out is None else out


@kernel("dot", "csr", "dense", when="not transpose_a")
def times_matrix(lhs: Tensor, rhs: Tensor, **_: Any) -> Tensor:
    """Naming the reduction picks a kernel that is faster and takes 16-bit floats. Only the CPU has it."""
    return torch.sparse.mm(lhs, rhs, "sum") if lhs.is_cpu else lhs @ rhs


@kernel("dot", "dense", "dense", out=True, when=_MATRICES)
@kernel(
    "dot", "csr", "dense", dtypes=WIDE_FLOATS, out=True, when="not transpose_a or forward_stype == 'dense'"
)
@kernel("dot", "dense", "csr", dtypes=WIDE_FLOATS, out=True, when="transpose_b or forward_stype == 'dense'")
def matrix_product(
    lhs: Tensor, rhs: Tensor, *, transpose_a: bool, transpose_b: bool, out: Tensor = None, **_: Any
) -> Tensor:
    return torch.mm(lhs.t() if transpose_a else lhs, rhs.t() if transpose_b else rhs, out=out)


@kernel("dot", "csr", "dense", dtypes=WIDE_FLOATS, when="transpose_a and forward_stype != 'dense'")
def transposed_to_rows(lhs: Tensor, rhs: Tensor, **_: Any) -> Tensor:
    return torch.hspmm(lhs.to_sparse_coo().t(), rhs)


@kernel("dot", "dense", "dense")
def contraction(lhs: Tensor, rhs: Tensor, *, transpose_a: bool, transpose_b: bool, **_: Any) -> Tensor:
    return torch.tensordot(lhs, rhs, ([0 if transpose_a else -1], [-1 if transpose_b else 0]))


@backward("dot", "dense", "dense", "dense")
def contraction_backward(
    out_grad: Tensor, lhs: Tensor, rhs: Tensor, *, wrt: Positions, **attributes: Any
) -> Pass:
    return recorded(partial(contraction, **attributes), [lhs, rhs], out_grad, wrt)


@backward("dot", "dense", "csr", "dense", dtypes=WIDE_FLOATS)
@backward("dot", "dense", "dense", "csr", dtypes=WIDE_FLOATS)
def product_backward(
    out_grad: Tensor, lhs: Tensor, rhs: Tensor, *, wrt: Positions, **attributes: Any
) -> Pass:
    return recorded(partial(matrix_product, **attributes), [lhs, rhs], out_grad, wrt)
