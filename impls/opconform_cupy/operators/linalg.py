"""dot."""

import math
from collections.abc import Sequence

from opconform import Csr, RowSparse
from opconform_cupy.operators.registry import backward, forward
from opconform_cupy.primitives.declarations import declare
from opconform_cupy.primitives.destination import Destination, widened
from opconform_cupy.primitives.layout import Tensor, contiguous, copy_into
from opconform_cupy.primitives.patterns import empty_csr
from opconform_cupy.primitives.products import dense_product, row_sparse_product
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array, DType

_REPEAT_COLUMNS = declare("indices.cu", "repeat_columns")


@forward("dot", "any", "any")
def dot(
    gpu: Gpu,
    to: Destination,
    lhs: Tensor,
    rhs: Tensor,
    *,
    transpose_a: bool,
    transpose_b: bool,
    forward_stype: str | None,
) -> Tensor:
    if isinstance(lhs, Csr):
        if transpose_a and forward_stype != "dense":
            return row_sparse_product(gpu, lhs, rhs)
        return dense_product(gpu, to, lhs, rhs, transpose_a)
    if isinstance(rhs, Csr):
        if transpose_b or forward_stype == "dense":
            return _dense_times_csr(gpu, to, lhs, rhs, transpose_b)
        return _transposed(gpu, row_sparse_product(gpu, rhs, lhs.swapaxes(0, 1)))
    shape = (*_free_axes(lhs, transpose_a), *_free_axes(rhs, not transpose_b)) or (1,)
    left, right = _as_matrix(gpu, lhs, transpose_a), _as_matrix(gpu, rhs, not transpose_b)
    return _matrix_product(gpu, to, left, right.swapaxes(0, 1), shape, lhs.dtype)


@backward("dot", "any", "any", "any")
def dot_backward(
    gpu: Gpu,
    to: Sequence[Destination | None],
    out_grad: Tensor,
    lhs: Tensor,
    rhs: Tensor,
    *,
    transpose_a: bool,
    transpose_b: bool,
    **_: object,
) -> tuple[Tensor, Tensor]:
    to_lhs, to_rhs = to
    if isinstance(lhs, Csr) and to_rhs:
        if transpose_a:
            return None, dense_product(gpu, to_rhs, lhs, out_grad, False)
        return None, row_sparse_product(gpu, lhs, out_grad)
    if isinstance(rhs, Csr) and to_lhs:
        return _dense_times_csr(gpu, to_lhs, out_grad, rhs, not transpose_b), None
    left, right = _as_matrix(gpu, lhs, transpose_a), _as_matrix(gpu, rhs, not transpose_b)
    gradient = widened(gpu, out_grad).reshape(left.shape[0], right.shape[0])
    return (
        to_lhs and _operand_gradient(gpu, to_lhs, lhs, gradient, right, transpose_a),
        to_rhs and _operand_gradient(gpu, to_rhs, rhs, gradient.swapaxes(0, 1), left, not transpose_b),
    )


def _free_axes(operand: Array, contract_first: bool) -> tuple[int, ...]:
    return tuple(operand.shape[contract_first : operand.ndim - 1 + contract_first])


def _as_matrix(gpu: Gpu, operand: Array, contract_first: bool) -> Array:
    """Free axes by contracted axis. float16 is widened, because cuBLAS may round its partial sums."""
    values, free = widened(gpu, operand), math.prod(_free_axes(operand, contract_first))
    if contract_first:
        return values.reshape(operand.shape[0], free).swapaxes(0, 1)
    return values.reshape(free, operand.shape[-1])


def _matrix_product(
    gpu: Gpu, to: Destination, left: Array, right: Array, shape: Sequence[int], dtype: DType
) -> Array:
    if left.size == 0 or right.size == 0:
        return to.close_sums(to.open_sums(shape, dtype), dtype)
    return to.deliver(contiguous(gpu, gpu.matmul(left, right)).reshape(shape), dtype)


def _operand_gradient(
    gpu: Gpu, to: Destination, operand: Array, gradient: Array, other: Array, contract_first: bool
) -> Array:
    left, right = (other.swapaxes(0, 1), gradient.swapaxes(0, 1)) if contract_first else (gradient, other)
    return _matrix_product(gpu, to, left, right, operand.shape, operand.dtype)


def _dense_times_csr(gpu: Gpu, to: Destination, dense: Array, csr: Csr, transposed: bool) -> Array:
    """As the transpose of the product of the transposes."""
    product = dense_product(gpu, Destination(gpu), csr, dense.swapaxes(0, 1), not transposed)
    return to.deliver(product.swapaxes(0, 1), dense.dtype)


def _transposed(gpu: Gpu, columns: RowSparse) -> Csr:
    count, rows = columns.data.shape
    csr = empty_csr(gpu, columns.shape[::-1], rows * count, columns.dtype)
    copy_into(gpu, csr.data.reshape(rows, count), columns.data.swapaxes(0, 1))
    gpu.launch_over(max(csr.data.size, rows + 1), _REPEAT_COLUMNS, csr, columns.indices, count)
    return csr
