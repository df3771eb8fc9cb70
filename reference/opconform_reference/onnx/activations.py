"""Activations, and softmax with its relatives.

Where the standard builds one from other operators, a 16-bit type may round between those.
"""

import numpy as np

from opconform import may_round
from opconform.definitions import activations, normalization
from opconform.definitions.estimates import plain
from opconform_reference.sparse import Array
from opconform_reference.unary import sigmoid_by_tanh

_SOFTPLUS_IS_LINEAR = 40
"""From here on, softplus(x) rounds to x even in float64."""


def relu(x: Array) -> Array:
    return np.maximum(x, np.zeros((), x.dtype))


def leaky_relu(x: Array, alpha: float) -> Array:
    return activations.leaky_relu(x, alpha)


def prelu(x: Array, slope: Array) -> Array:
    return activations.leaky_relu(x, slope)


def elu(x: Array, alpha: float, gamma: float | None = None) -> Array:
    """With `gamma` it is Selu."""
    y = np.where(x > 0, x, alpha * np.expm1(x))
    return y if gamma is None else gamma * y


def elu_by_exp(x: Array, alpha: float, gamma: float | None = None) -> Array:
    """As the standard writes it, which cancels near 0."""
    y = np.where(x > 0, x, alpha * (np.exp(x) - 1))
    return y if gamma is None else gamma * y


def celu(x: Array, alpha: float) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x / alpha))


def celu_by_elu(x: Array, alpha: float) -> Array:
    return alpha * may_round(elu_by_exp(may_round(x / alpha), 1))


def gelu(x: Array, approximate: str) -> Array:
    return activations.gelu(x, approximate=approximate)


def gelu_by_function_body(x: Array, approximate: str) -> Array:
    """The standard's expansion into other operators has the approximation's constants in float32."""
    if approximate != "tanh":
        return gelu(x, approximate)
    slope, cubic = np.sqrt(float(np.float32(2 / np.pi))), float(np.float32(0.044715))
    return 0.5 * x * (1 + np.tanh(slope * (x + cubic * (x * x * x))))


def sigmoid(x: Array) -> Array:
    return activations.sigmoid(x)


def hard_sigmoid(x: Array, alpha: float, beta: float) -> Array:
    return np.clip(alpha * x + beta, 0, 1)


def hard_swish(x: Array) -> Array:
    return x * may_round(hard_sigmoid(x, 1 / 6, 0.5))


def hard_swish_by_attribute(x: Array) -> Array:
    """With the slope as an attribute of HardSigmoid holds it."""
    return x * may_round(hard_sigmoid(x, float(np.float32(1 / 6)), 0.5))


def swish(x: Array, alpha: float) -> Array:
    return x * may_round(activations.sigmoid(x if plain(alpha) == 1 else may_round(alpha * x)))


def swish_by_tanh(x: Array, alpha: float) -> Array:
    return x * may_round(sigmoid_by_tanh(may_round(alpha * x)))


def softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


def softplus_by_log(x: Array) -> Array:
    """As the standard writes it, which loses small results. It may not overflow."""
    return np.where(x > _SOFTPLUS_IS_LINEAR, x, np.log(np.exp(x) + 1))


def mish(x: Array) -> Array:
    return x * may_round(np.tanh(may_round(softplus(x))))


def mish_by_log(x: Array) -> Array:
    return x * may_round(np.tanh(may_round(softplus_by_log(x))))


def softsign(x: Array) -> Array:
    return x / (1 + abs(x))


def infinities(x: Array) -> tuple[Array]:
    """Where Softsign's formula gives NaN, and its limit is ±1."""
    return (np.isinf(x),)


def thresholded_relu(x: Array, alpha: float) -> Array:
    return np.where(x > alpha, x, 0)


def shrink(x: Array, bias: float, lambd: float) -> Array:
    return np.where(x < -lambd, x + bias, np.where(x > lambd, x - bias, 0))


def softmax(x: Array, axis: int) -> Array:
    return normalization.softmax(x, axis)


def log_softmax(x: Array, axis: int) -> Array:
    """The largest term, which is 1, stays out of the sum. So a result near 0 keeps its digits."""
    shifted = x - np.max(x, axis, keepdims=True, initial=-np.inf)
    is_largest = plain(shifted) == 0
    others = np.where(is_largest & (is_largest.cumsum(axis) == 1), 0, np.exp(shifted))
    return shifted - np.log1p(np.sum(others, axis, keepdims=True))


def log_softmax_by_log(x: Array, axis: int) -> Array:
    return normalization.log_softmax(x, axis)


def hardmax(x: Array, axis: int) -> Array:
    y = np.zeros_like(x)
    if x.size:
        np.put_along_axis(y, np.argmax(x, axis, keepdims=True), 1, axis)
    return y


def slices_with_nan(x: Array, axis: int) -> tuple[Array]:
    return (np.isnan(x).any(axis, keepdims=True),)
