"""Making drawn inputs of the quantizing operators valid. Valid ones stay as they are."""

from typing import Any

import numpy as np

from opconform.definitions.conversion import finfo
from opconform_reference.onnx.quantization import conv_integer, matmul_integer
from opconform_reference.sparse import Array

_LARGEST_BIAS = 2**30
_LARGEST_CODE = 128
_LEEWAY = 8
"""A result's scale suits it if the largest value is within this factor of the largest code."""


def _positive(scale: Array, least: float = 0, most: float = np.inf) -> Array:
    """With 1 in place of what is zero, subnormal, not finite or beyond the limits."""
    size, limits = abs(scale.astype(np.float64)), finfo(scale.dtype)
    is_usable = (size >= max(least, float(limits.smallest_normal))) & (size <= min(most, float(limits.max)))
    return np.where(is_usable, size, 1).astype(scale.dtype)


def valid_for_one_tensor(x: Array, scale: Array, zero_point: Array | None) -> tuple[Array, ...]:
    has_none = zero_point is not None and (zero_point.dtype == np.int32 or zero_point.dtype.kind not in "iu")
    return x, _positive(scale), np.zeros_like(zero_point) if has_none else zero_point


def finite(x: Array) -> tuple[Array]:
    return (np.where(np.isfinite(x), x, 0),)


def _calibrated(inputs: tuple[Array, ...], sums: Array) -> tuple[Array, ...]:
    """With a scale at which the result neither saturates nor vanishes, so that it can show a fault."""
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, *rest = inputs
    a_scale, b_scale = (_positive(scale, 2**-30, 2**30) for scale in (a_scale, b_scale))
    y_scale, limits = _positive(y_scale), finfo(y_scale.dtype)
    largest = np.prod([abs(x.astype(np.float64)).max(initial=0) for x in (sums, a_scale, b_scale)])
    ratio = largest / _LARGEST_CODE / float(y_scale.reshape(()))
    if ratio and not 1 / _LEEWAY <= ratio <= _LEEWAY:
        # A power of two keeps the digits, and so the scales that round nothing.
        suiting = y_scale.astype(np.float64) * 2 ** np.rint(np.log2(ratio))
        y_scale = np.asarray(suiting.clip(float(limits.smallest_normal), float(limits.max)), y_scale.dtype)
    return a, a_scale, a_zero, b, b_scale, b_zero, y_scale, *rest


def valid_for_matmul(*inputs: Array) -> tuple[Array, ...]:
    a, _, a_zero, b, _, b_zero, _, _ = inputs
    return _calibrated(inputs, matmul_integer(a, b, a_zero, b_zero))


def valid_for_conv(*inputs: Array, **settings: Any) -> tuple[Array, ...]:
    x, _, x_zero, w, _, w_zero, _, _, bias = inputs
    bias = None if bias is None else bias.clip(-_LARGEST_BIAS, _LARGEST_BIAS)
    return _calibrated((*inputs[:-1], bias), conv_integer(x, w, x_zero, w_zero, **settings))
