"""fully_connected."""

import math

import numpy as np

from opconform import Csr
from opconform_reference.linalg import dot
from opconform_reference.sparse import Array, Tensor, dense


def _batch(data: Tensor, flatten: bool) -> tuple[int, ...]:
    """The axes that are not contracted."""
    return tuple(data.shape[:1] if flatten else data.shape[:-1])


def fully_connected(data: Array, weight: Tensor, bias: Tensor = None, *, flatten: bool) -> Array:
    batch, (hidden, width) = _batch(data, flatten), weight.shape
    output = data.reshape(math.prod(batch), width) @ dense(weight).T
    if bias is not None:
        output = output + dense(bias).reshape(hidden)
    return output.reshape(*batch, hidden)


def with_bias_as_a_term(data: Array, weight: Tensor, bias: Tensor = None, *, flatten: bool) -> Array:
    """As a GEMM computes it when its sums start from the bias."""
    if bias is None:
        return fully_connected(data, weight, flatten=flatten)
    batch, (hidden, width) = _batch(data, flatten), weight.shape
    rows = data.reshape(math.prod(batch), width)
    left = np.concatenate([rows, np.ones_like(rows, shape=(len(rows), 1))], axis=1)
    right = np.concatenate([dense(weight), dense(bias).reshape(hidden, 1)], axis=1)
    return (left @ right.T).reshape(*batch, hidden)


def fully_connected_backward(
    out_grad: Array, data: Tensor, weight: Array, bias: Tensor = None, *, flatten: bool
) -> tuple[Array, ...]:
    count, (hidden, width) = math.prod(_batch(data, flatten)), weight.shape
    gradient = out_grad.reshape(count, hidden)
    rows = data if isinstance(data, Csr) else data.reshape(count, width)
    data_grad = (gradient @ weight).reshape(data.shape)
    weight_grad = dot(gradient.T, rows, transpose_a=False, transpose_b=False, forward_stype="dense")
    if bias is None:
        return data_grad, weight_grad
    return data_grad, weight_grad, gradient.sum(axis=0).reshape(bias.shape)
