"""Linear quantization, and the products and convolutions of quantized tensors.

A quotient that rounding could take across a tie may become either neighbour. Dividing by a power of two
rounds nothing, so there a tie must go to the even neighbour.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opconform.definitions.conversion import converted, finfo
from opconform.definitions.convolution import convolution
from opconform.definitions.estimates import any_of, decided, freed, plain, rounded_to
from opconform.definitions.normalization import by_channel
from opconform_reference.onnx.windows import Ints, sliding_window
from opconform_reference.sparse import Array

_UNIT = 2.0**-24


def _wide(x: Any) -> Array:
    return np.asarray(plain(x)).astype(np.float64)


def _is_power_of_two(x: Array) -> Array:
    return abs(np.frexp(x)[0]) == 0.5


def _spread(values: Array, shape: Ints, axis: int, block_size: int) -> Array:
    """A scale or a zero point, shaped to broadcast against a tensor."""
    if values.size == 1:
        return values.reshape(())
    if block_size:
        return np.take(values, np.arange(shape[axis]) // block_size, axis)
    return values.reshape(values.size, *[1] * (len(shape) - 1 - axis % len(shape)))


def _codes(quotients: Array, zero_point: Any, dtype: str, saturate: bool = True) -> Array:
    """The nearest values of `dtype`, held in float64."""
    if "int" in dtype:
        return np.clip(np.rint(quotients) + zero_point, np.iinfo(dtype).min, np.iinfo(dtype).max)
    return converted(np.asarray(quotients + zero_point), dtype, saturate=saturate).astype(np.float64)


def quantize_linear(
    x: Array,
    scale: Array,
    zero_point: Array | None,
    axis: int,
    block_size: int,
    saturate: bool,
    output_dtype: str | None,
    precision: str | None,
    dtypes: Mapping[str, str],
) -> Array:
    dtype, precision = output_dtype or dtypes.get("y_zero_point", "uint8"), precision or dtypes["y_scale"]
    values, divisor = _wide(x), _spread(_wide(scale), x.shape, axis, block_size)
    zero = 0 if zero_point is None else _spread(_wide(zero_point), x.shape, axis, block_size)
    stated = _wide(values.astype(precision) / divisor.astype(precision))
    # A kernel may also divide in float32, or multiply by the reciprocal there.
    exact, slack = values / divisor, np.where(_is_power_of_two(divisor), 0, 3 * _UNIT)
    ways = (_codes(one, zero, dtype, saturate) for one in (stated, exact * (1 - slack), exact * (1 + slack)))
    return freed(any_of(scale, *ways), np.isnan(stated) & ("int" in dtype))


def dequantize_linear(
    x: Array,
    scale: Array,
    zero_point: Array | None,
    axis: int,
    block_size: int,
    output_dtype: str | None,
    dtypes: Mapping[str, str],
) -> Array:
    zero = 0 if zero_point is None else _spread(_wide(zero_point), x.shape, axis, block_size)
    steps, dtype = any_of(scale, _wide(x) - zero), output_dtype or dtypes["x_scale"]
    factor = _spread(scale, x.shape, axis, block_size)
    return rounded_to(steps, dtype) * (factor if dtype == dtypes["x_scale"] else rounded_to(factor, dtype))


def dynamic_quantize_linear(x: Array) -> tuple[Array, Array, Array]:
    least, greatest = np.min(x, initial=0), np.max(x, initial=0)
    scale = np.where(least == greatest, 1, (greatest - least) / 255)
    zero_point = decided(lambda steps: _codes(steps, 0, "uint8"), -least / scale)
    steps = decided(lambda steps: np.rint(steps.clip(-256, 256)), x / scale)
    return decided(lambda codes: _codes(codes, 0, "uint8"), steps + zero_point), scale, zero_point


def _centred(x: Array, zero_point: Array | None) -> Array:
    """In float64, which holds every sum of products of bytes, and multiplies far faster than integers."""
    return _wide(x) if zero_point is None else _wide(x) - _wide(zero_point)


def _wrapped(sums: Array) -> Array:
    return np.asarray(sums).astype(np.int64).astype(np.int32)


def _by_row(values: Any) -> Any:
    """The parameters of a left operand. A vector has one for each row."""
    if values is None or values.ndim > 1:
        return values
    return values.reshape(()) if values.size == 1 else values[:, None]


def _by_column(values: Any) -> Any:
    return values.reshape(()) if values is not None and values.shape == (1,) else values


def parameters_fit(own: Ints, full: Ints) -> bool:
    """Whether scales or zero points are one number, one row or column of `full`, or broadcast to it."""
    if len(own) < 2:
        return own in ((), (1,), (full[-2] * full[-1],))
    return len(own) <= len(full) and all(a in (1, b) for a, b in zip(own[::-1], full[::-1], strict=False))


def matmul_integer(a: Array, b: Array, a_zero_point: Array | None, b_zero_point: Array | None) -> Array:
    return _wrapped(_centred(a, _by_row(a_zero_point)) @ _centred(b, _by_column(b_zero_point)))


def conv_integer(
    x: Array,
    w: Array,
    x_zero_point: Array | None,
    w_zero_point: Array | None,
    group: int,
    strides: Ints | None,
    dilations: Ints | None,
    pads: Ints | None,
    auto_pad: str,
    **others: Any,
) -> Array:
    window = sliding_window(x.shape[2:], w.shape[2:], strides, dilations, pads, auto_pad)
    weights = _centred(w, by_channel(w_zero_point, w.ndim + 1))
    return _wrapped(convolution(_centred(x, x_zero_point), weights, window, group))


def _requantized(sums: Array, scales: tuple[Array, ...], zero_point: Array, dtype: str, scaled: str) -> Array:
    """`scales` are those of the two operands and the result, and have the type `scaled`."""
    left, right, own = map(_wide, scales)
    exact = sums * (left * right / own.reshape(()))
    is_exact = _is_power_of_two(left) & _is_power_of_two(right) & _is_power_of_two(own.reshape(()))
    # The two steps that combine the scales may round to their type, and two more steps to float32.
    slack = np.where(is_exact & (abs(sums) <= 1 / _UNIT), 0, float(finfo(scaled).eps) + 3 * _UNIT)
    zero = _wide(zero_point).reshape(())
    return any_of(scales[2], *(_codes(exact * (1 + way * slack), zero, dtype) for way in (0, -1, 1)))


def qlinear_matmul(
    a: Array,
    a_scale: Array,
    a_zero_point: Array,
    b: Array,
    b_scale: Array,
    b_zero_point: Array,
    y_scale: Array,
    y_zero_point: Array,
    dtypes: Mapping[str, str],
) -> Array:
    sums, scales = matmul_integer(a, b, a_zero_point, b_zero_point), (_by_row(a_scale), _by_column(b_scale))
    return _requantized(sums, (*scales, y_scale), y_zero_point, dtypes["y_zero_point"], dtypes["y_scale"])


def qlinear_conv(
    x: Array,
    x_scale: Array,
    x_zero_point: Array,
    w: Array,
    w_scale: Array,
    w_zero_point: Array,
    y_scale: Array,
    y_zero_point: Array,
    bias: Array | None,
    dtypes: Mapping[str, str],
    **settings: Any,
) -> Array:
    sums = conv_integer(x, w, x_zero_point, w_zero_point, **settings)
    if bias is not None:
        sums = sums + by_channel(np.asarray(bias), x.ndim)
    scales = x_scale, by_channel(w_scale, x.ndim), y_scale
    return _requantized(sums, scales, y_zero_point, dtypes["y_zero_point"], dtypes["y_scale"])
