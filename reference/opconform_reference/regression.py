"""Output layers whose gradient is that of a loss against a label."""

import math

import numpy as np

from opconform_reference.sparse import Array, Tensor, dense


def prediction(data: Array, label: Tensor) -> Array:
    return data.copy()


def sigmoid(data: Array, label: Tensor) -> Array:
    return 1 / (1 + np.exp(-data))


def sigmoid_by_tanh(data: Array, label: Tensor) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * data)


def _per_element(error: Array, grad_scale: float) -> Array:
    return error * grad_scale / math.prod(error.shape[1:])


def difference_backward(
    out_grad: Tensor, output: Array, label: Tensor, *, grad_scale: float
) -> tuple[Array, None]:
    return _per_element(output - dense(label).reshape(output.shape), grad_scale), None


def sign_backward(out_grad: Tensor, output: Array, label: Tensor, *, grad_scale: float) -> tuple[Array, None]:
    return _per_element(np.sign(output - dense(label).reshape(output.shape)), grad_scale), None
