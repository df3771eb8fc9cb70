"""Operators that work element by element, and what the standard leaves open in each."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from opconform import OperatorError
from opconform_reference.onnx.overflow import is_integer, is_outside, wide
from opconform_reference.sparse import Array

_LARGEST_WHOLE_EXPONENT = 7
_LARGEST_EXPONENT = 2048


def is_infinite(x: Array, *, detect_negative: bool, detect_positive: bool) -> Array:
    values = x.astype(np.float64)
    return ((values == -np.inf) & detect_negative) | ((values == np.inf) & detect_positive)


def divide(a: Array, b: Array) -> Array:
    return (a - np.fmod(a, b)) // b if is_integer(a) else a / b


def modulo(a: Array, b: Array, *, fmod: bool) -> Array:
    remainder = np.fmod if fmod else np.remainder
    return remainder(a, b) if is_integer(a) else remainder(a.astype(np.float64), b.astype(np.float64))


def divisible(a: Array, b: Array) -> tuple[Array, Array]:
    """No integer is divided by 0, and the least one is not divided by −1."""
    if not is_integer(a):
        return a, b
    if a.dtype.kind == "i" and (b == -1).any():
        a = np.maximum(a, np.iinfo(a.dtype).min + 1)
    return a, np.where(b == 0, 1, b)


def power(x: Array, y: Array) -> Array:
    if not is_integer(x):
        return x**y
    if ((y < 0) | (y != np.trunc(y))).any():
        return np.trunc(x.astype(np.float64) ** y.astype(np.float64))
    return x ** y.astype(x.dtype)


def usable_exponents(x: Array, y: Array) -> tuple[Array, Array]:
    """An integer gets a small whole exponent. A float gets one that its own type holds too."""
    if is_integer(x):
        whole = np.nan_to_num(np.trunc(y.astype(np.float64)), posinf=0, neginf=0)
        return x, np.abs(whole) % (_LARGEST_WHOLE_EXPONENT + 1)
    if is_integer(y):
        y = np.clip(y.astype(np.float64), -_LARGEST_EXPONENT, _LARGEST_EXPONENT)
    return x, y.astype(x.dtype)


def shift(x: Array, y: Array, *, direction: str) -> Array:
    bits = 8 * x.dtype.itemsize
    is_inside = (y >= 0) & (y < bits)
    steps = np.where(is_inside, y, 0)
    if direction == "LEFT":
        return np.where(is_inside, x << steps, 0)
    return np.where(is_inside, x >> steps, (x >> (bits - 1)) >> 1)


def clip(x: Array, low: Array | None, high: Array | None) -> Array:
    x = x if low is None else np.maximum(x, low)
    return x.copy() if high is None else np.minimum(x, high)


def clip_is_open(x: Array, low: Array | None, high: Array | None) -> Array:
    """A missing limit is said to be the type's extreme, which for floats may or may not be infinite."""
    result = clip(x, low, high).astype(np.float64)
    return np.isnan(result) | ((result == np.inf) & (high is None)) | ((x == -np.inf) & (low is None))


def where(condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


def common_shape(tensors: Sequence[Any]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*(tensor.shape for tensor in tensors))
    except ValueError:
        raise OperatorError(f"the shapes {[list(one.shape) for one in tensors]} do not broadcast") from None


def total(*terms: Array) -> Array:
    shape = common_shape(terms)
    return np.sum(np.stack([np.broadcast_to(term, shape) for term in terms]), axis=0)


def mean(*terms: Array) -> Array:
    return total(*terms) / len(terms)


def mean_by_reciprocal(*terms: Array) -> Array:
    summed = total(*terms)
    return summed * (np.ones_like(summed) / len(terms))


def maximum(*terms: Array) -> Array:
    return reduce(np.maximum, terms)


def minimum(*terms: Array) -> Array:
    return reduce(np.minimum, terms)


def meets_nan(*inputs: Array) -> Array:
    return reduce(np.logical_or, map(np.isnan, inputs))


def _overflow_of(formula: Callable[..., Array]) -> Callable[..., Array]:
    def overflows(first: Array, *others: Array) -> Array:
        return is_integer(first) and is_outside(formula(wide(first), *map(wide, others)), first)

    return overflows


absolute_overflows = _overflow_of(np.abs)
negative_overflows = _overflow_of(np.negative)
add_overflows = _overflow_of(np.add)
subtract_overflows = _overflow_of(np.subtract)
multiply_overflows = _overflow_of(np.multiply)
power_overflows = _overflow_of(np.power)
