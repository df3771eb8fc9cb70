"""dot."""

import math

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Shape, Tensor, compute_dtype
from opconform_numba.loops.movement import transposed
from opconform_numba.loops.products import product_into, transposed_product, transposed_product_rows
from opconform_numba.requests import FRESH, Destination, backward, forward


@forward("dot", "any", "any")
def dot(
    lhs: Tensor,
    rhs: Tensor,
    *,
    transpose_a: bool,
    transpose_b: bool,
    forward_stype: str | None,
    to: Destination,
) -> Tensor:
    if isinstance(lhs, Csr):
        return _csr_times(lhs, rhs, transpose_a, forward_stype, to)
    if isinstance(rhs, Csr):
        return _times_csr(lhs, rhs, transpose_b, forward_stype, to)
    shape = (*_kept(lhs, transpose_a), *_kept(rhs, not transpose_b)) or (1,)
    return _matmul(_matrix(lhs, transpose_a), _matrix(rhs, not transpose_b).T, shape, to)


@backward("dot", "any", "any", "any")
def dot_backward(
    out_grad: Tensor,
    lhs: Tensor,
    rhs: Tensor,
    *,
    transpose_a: bool,
    transpose_b: bool,
    forward_stype: str | None,
    of: int,
    to: Destination,
) -> Tensor:
    if isinstance(lhs, Csr):
        return _csr_times(lhs, out_grad, not transpose_a, None, to)
    if isinstance(rhs, Csr):
        return _times_csr(out_grad, rhs, not transpose_b, "dense", to)
    left, right = _matrix(lhs, transpose_a), _matrix(rhs, not transpose_b)
    gradient = out_grad.reshape(len(left), len(right))
    if of == 0:
        a, b = (right.T, gradient.T) if transpose_a else (gradient, right)
    else:
        a, b = (gradient.T, left) if transpose_b else (left.T, gradient)
    return _matmul(a, b, (lhs, rhs)[of].shape, to)


def _kept(operand: Array, contracts_first: bool) -> Shape:
    return tuple(operand.shape[1:] if contracts_first else operand.shape[:-1])


def _matrix(operand: Array, contracts_first: bool) -> Array:
    """Kept axes down, and the contracted axis across."""
    kept = math.prod(_kept(operand, contracts_first))
    return (
        operand.reshape(len(operand), kept).T if contracts_first else operand.reshape(kept, operand.shape[-1])
    )


def _for_blas(matrix: Array) -> Array:
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        return _for_blas(matrix.T).T
    return FRESH.deliver(np.ascontiguousarray(matrix), compute_dtype(matrix.dtype))


def _matmul(a: Array, b: Array, shape: Shape, to: Destination) -> Array:
    with np.errstate(all="ignore"):
        return to.deliver((_for_blas(a) @ _for_blas(b)).reshape(shape), a.dtype)


def _csr_times(lhs: Csr, rhs: Tensor, transpose: bool, stype: str | None, to: Destination) -> Tensor:
    if not transpose:
        out = to.sum_buffer((lhs.shape[0], rhs.shape[1]), lhs.dtype)
        product_into(out, lhs, rhs)
        return to.deliver(out, lhs.dtype)
    if stype == "dense":
        return to.deliver(transposed_product(lhs, rhs), lhs.dtype)
    sums, rows = transposed_product_rows(lhs, rhs)
    return to.deliver(RowSparse(FRESH.deliver(sums, lhs.dtype), rows, (lhs.shape[1], rhs.shape[1])))


def _times_csr(lhs: Array, rhs: Csr, transpose: bool, stype: str | None, to: Destination) -> Tensor:
    """As the transpose of `rhs.T @ lhs.T`, whose inner loop runs along contiguous rows."""
    table, height = transposed(lhs), len(lhs)
    if transpose:
        sums = np.empty((rhs.shape[0], height), compute_dtype(lhs.dtype))
        product_into(sums, rhs, table)
        return to.deliver(transposed(sums), lhs.dtype)
    if stype == "dense":
        return to.deliver(transposed(transposed_product(rhs, table)), lhs.dtype)
    sums, columns = transposed_product_rows(rhs, table)
    data, indptr = FRESH.deliver(transposed(sums), lhs.dtype).ravel(), np.arange(height + 1) * len(columns)
    return to.deliver(Csr(data, np.tile(columns, height), indptr, (height, rhs.shape[1])))
