"""fully_connected."""

import math
from collections.abc import Sequence
from functools import partial

from opconform import Csr, RowSparse
from opconform_cupy.operators.linalg import dot
from opconform_cupy.operators.reduce import total
from opconform_cupy.operators.registry import backward, forward
from opconform_cupy.primitives.declarations import FLOATS, declare
from opconform_cupy.primitives.destination import Destination, widened
from opconform_cupy.primitives.layout import Tensor, contiguous, pack_count
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array

_ADD_BIAS = declare("layers.cu", "add_bias", FLOATS)

_product = partial(dot, transpose_a=False, transpose_b=False, forward_stype="dense")
_column_sums = partial(total, axis=0, keepdims=False, exclude=False)


@forward("fully_connected", "dense", "any...")
def fully_connected(
    gpu: Gpu, to: Destination, data: Array, weight: Tensor, bias: Tensor = None, *, flatten: bool, **_: object
) -> Array:
    rows = contiguous(gpu, data).reshape(data.shape[0], weight.shape[1]) if flatten else data
    table = _values(gpu, weight)
    if bias is None:
        return _product(gpu, to, rows, table, transpose_b=True)
    # The product stays in the compute type, so that the sum is rounded once.
    product = _product(gpu, Destination(gpu), widened(gpu, rows), widened(gpu, table), transpose_b=True)
    out = product if to.out is None and product.dtype == data.dtype else to.open(product.shape, data.dtype)
    operands = product, _values(gpu, bias), weight.shape[0], out.size
    gpu.launch_over(pack_count(out), _ADD_BIAS[out.dtype], out, to.adds, *operands)
    return to.close(out)


@backward("fully_connected", "dense", "any", "dense", "any...")
def fully_connected_backward(
    gpu: Gpu,
    to: Sequence[Destination | None],
    out_grad: Array,
    data: Tensor,
    weight: Array,
    bias: Tensor = None,
    *,
    flatten: bool,
    **_: object,
) -> list[Array | None]:
    count, (hidden, width) = math.prod(out_grad.shape[:-1]), weight.shape
    out_grad, gradients = contiguous(gpu, out_grad), [None] * len(to)
    if to[0]:
        table = contiguous(gpu, weight).reshape(hidden, *data.shape[1:]) if flatten else weight
        gradients[0] = _product(gpu, to[0], out_grad, table)
    if to[1] and isinstance(data, Csr):
        gradients[1] = _product(gpu, to[1], out_grad.swapaxes(0, 1), data)
    elif to[1]:
        rows = contiguous(gpu, data).reshape(count, width)
        gradients[1] = _product(gpu, to[1], out_grad.reshape(count, hidden), rows, transpose_a=True)
    if bias is not None and to[2]:
        gradients[2] = _column_sums(gpu, to[2], out_grad.reshape(count, *bias.shape))
    return gradients


def _values(gpu: Gpu, parameter: Tensor) -> Array:
    """A row_sparse parameter stores every row, so its values are the dense tensor."""
    return contiguous(gpu, parameter.data if isinstance(parameter, RowSparse) else parameter)
