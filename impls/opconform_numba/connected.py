"""fully_connected."""

import math
from functools import partial

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Span, Tensor, compute_dtype
from opconform_numba.compiler.jit import loop
from opconform_numba.linalg import dot
from opconform_numba.reduce import total
from opconform_numba.requests import FRESH, Destination, backward, forward
from opconform_numba.threads import evenly, run

_product = partial(dot, transpose_a=False, transpose_b=False, forward_stype="dense")


def _values(parameter: Tensor) -> Array:
    """A row_sparse parameter stores every row, so its values are the dense tensor."""
    return parameter.data if isinstance(parameter, RowSparse) else parameter


def _widened(array: Array) -> Array:
    return FRESH.deliver(np.ascontiguousarray(array), compute_dtype(array.dtype))


@loop
def _add_bias(start: int, stop: int, out: Span, add: bool, product: Span, bias: Span) -> None:
    for row in range(start, stop):
        for column in range(len(bias)):
            at = row * len(bias) + column
            value = product[at] + bias[column]
            out[at] = out[at] + value if add else value


@forward("fully_connected", "dense", "any...")
def fully_connected(
    data: Array, weight: Tensor, bias: Tensor = None, *, flatten: bool, to: Destination, **_: object
) -> Array:
    rows = data.reshape(len(data), weight.shape[1]) if flatten else data
    if bias is None:
        return _product(rows, _values(weight), transpose_b=True, to=to)
    # The product stays in the compute type, so that the sum is rounded once.
    product = _product(_widened(rows), _widened(_values(weight)), transpose_b=True, to=FRESH)
    edges = evenly(math.prod(product.shape[:-1]), product.size)

    def fill(out: Array, add: bool) -> None:
        run(_add_bias, edges, out, add, product, _values(bias))

    is_reused = to.out is None and product.dtype == data.dtype
    return (Destination(product) if is_reused else to).fused(product.shape, data.dtype, fill)


@backward("fully_connected", "dense", "any", "dense", "any...")
def fully_connected_backward(
    out_grad: Array,
    data: Tensor,
    weight: Array,
    bias: Tensor = None,
    *,
    flatten: bool,
    of: int,
    to: Destination,
    **_: object,
) -> Array:
    count, (hidden, width) = math.prod(out_grad.shape[:-1]), weight.shape
    if of == 0:
        return _product(out_grad, weight.reshape(hidden, *data.shape[1:]) if flatten else weight, to=to)
    if of == 1:
        rows = data if isinstance(data, Csr) else data.reshape(count, width)
        return _product(out_grad.reshape(count, hidden).T, rows, to=to)
    return total(out_grad.reshape(count, *bias.shape), axis=0, keepdims=False, exclude=False, to=to)
