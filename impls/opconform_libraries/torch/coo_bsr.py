"""Operators on COO matrices and BSR tensors. torch cannot add a BSR tensor to another tensor on the CPU."""

from typing import Any

import torch

from opconform_libraries.torch.binary import divide
from opconform_libraries.torch.linalg import matrix_product
from opconform_libraries.torch.registry import INTEGERS, WIDE_FLOATS, kernel
from opconform_libraries.torch.tensors import Tensor

# The sum of COO tensors whose values are strided has no 16-bit kernel.
kernel("elemwise_add", "coo", "coo", dtypes=(*WIDE_FLOATS, *INTEGERS))(torch.add)
kernel("elemwise_add", "dense", "coo")(torch.add)
kernel("dot", "coo", "dense", dtypes=WIDE_FLOATS)(matrix_product)
kernel("dot", "dense", "coo", dtypes=WIDE_FLOATS)(matrix_product)
# On the CPU, blocks must be square, and the BSR matrix comes first, or else last and transposed.
kernel("dot", "bsr", "dense", dtypes=WIDE_FLOATS, when="not transpose_a and lhs.block[0] == lhs.block[1]")(
    matrix_product
)
kernel("dot", "dense", "bsr", dtypes=WIDE_FLOATS, when="transpose_b and rhs.block[0] == rhs.block[1]")(
    matrix_product
)


@kernel("elemwise_add", "coo", "dense")
def add_to_dense(lhs: Tensor, rhs: Tensor) -> Tensor:
    """torch asks for the dense operand first."""
    return rhs + lhs


@kernel("mul_scalar", "coo|bsr")
def multiply(data: Tensor, *, scalar: float) -> Tensor:
    return data * scalar


@kernel("div_scalar", "coo")
def divide_coo(data: Tensor, *, scalar: float) -> Tensor:
    return divide(data, scalar)


@kernel("div_scalar", "bsr")
def divide_bsr(data: Tensor, *, scalar: float) -> Tensor:
    """torch cannot divide a BSR tensor, so its users divide the values."""
    values = divide(data.values(), scalar)
    return torch.sparse_bsr_tensor(
        data.crow_indices(), data.col_indices(), values, data.shape, check_invariants=False
    )


@kernel("cast_storage", "coo|bsr", when="stype == data.stype")
def copy(data: Tensor, *, stype: str) -> Tensor:
    return data.clone()


@kernel("cast_storage", "coo|bsr", when="stype == 'dense'")
def to_dense(data: Tensor, *, stype: str) -> Tensor:
    return data.to_dense()


@kernel("cast_storage", "dense|csr", when="stype == 'coo'")
def to_coo(data: Tensor, *, stype: str) -> Tensor:
    return data.to_sparse_coo() if data.layout == torch.strided else data.clone().to_sparse_coo()


@kernel("cast_storage", "coo", when="stype == 'csr'")
def to_csr(data: Tensor, *, stype: str) -> Tensor:
    """The conversion shares its input's values."""
    return data.clone().to_sparse_csr()


@kernel("cast_storage", "dense", when="stype == 'bsr'")
def to_bsr(data: Tensor, *, block: tuple[int, int], **_: Any) -> Tensor:
    return data.to_sparse_bsr(block)
