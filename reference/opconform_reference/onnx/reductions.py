"""The Reduce operators. Each is a formula of the data and of a function that reduces over the call's axes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from opconform_reference.onnx import overflow
from opconform_reference.onnx.overflow import is_integer, wide
from opconform_reference.sparse import Array

Axes: TypeAlias = tuple[int, ...] | None
Over: TypeAlias = Callable[..., Array]
"""Called with a NumPy reduction and its argument."""

_EXACT_ROOTS = 2**22
"""Below this, a square root in float32 has the right whole part."""
_LARGEST_EXPONENT = 700


def axis_lists(rank: int) -> list[Axes]:
    """The axes that cases reduce over."""
    if not rank:
        return [None, ()]
    several = [(0, rank - 1), (-1, 0), (1, 0), (-2, -1), (1, 2), tuple(range(rank)), tuple(range(0, rank, 2))]
    valid = [
        axes
        for axes in several
        if all(-rank <= axis < rank for axis in axes) and len({axis % rank for axis in axes}) == len(axes)
    ]
    return list(dict.fromkeys([None, (), *((axis,) for axis in (*range(rank), -1, -rank)), *valid]))


def _reduced_axes(rank: int, axes: Axes, noop_with_empty_axes: bool) -> tuple[int, ...]:
    if axes or noop_with_empty_axes:
        return tuple(axis % rank for axis in axes or ())
    return tuple(range(rank))


def reduced_shape(shape: tuple[int, ...], axes: Axes, keepdims: bool, noop: bool) -> tuple[int, ...]:
    reduced = _reduced_axes(len(shape), axes, noop)
    return tuple(1 if at in reduced else n for at, n in enumerate(shape) if keepdims or at not in reduced)


def _operator(formula: Callable[[Array, Over, int], Any]) -> Callable[..., Any]:
    """The formula also gets the number of elements that go into each result."""

    def reduce(data: Array, *, axes: Axes, keepdims: bool, noop_with_empty_axes: bool) -> Any:
        reduced = _reduced_axes(data.ndim, axes, noop_with_empty_axes)

        def over(function: Callable[..., Array], x: Array, **options: Any) -> Array:
            return function(x, axis=reduced, keepdims=keepdims, **options)

        return formula(data, over, math.prod(data.shape[axis] for axis in reduced))

    return reduce


def _extremes(x: Array) -> tuple[Any, Any]:
    if is_integer(x):
        return np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return (False, True) if x.dtype == np.bool_ else (-np.inf, np.inf)


def _mean(x: Array, over: Over, count: int) -> Array:
    summed = over(np.sum, x)
    if not is_integer(x):
        return summed / count
    return (summed - np.fmod(summed, max(count, 1))) // max(count, 1)


def _mean_by_reciprocal(x: Array, over: Over, count: int) -> Array:
    summed = over(np.sum, x)
    return summed * (np.ones_like(summed) / count)


def _length(x: Array, over: Over, count: int) -> Array:
    if is_integer(x):
        return np.floor(np.sqrt(over(np.sum, wide(x) ** 2)))
    return np.sqrt(over(np.sum, x * x))


def _log_sum_exp(x: Array, axis: tuple[int, ...], keepdims: bool) -> Array:
    largest = np.max(x, axis, keepdims=True, initial=-np.inf)
    shift = np.where(np.isfinite(largest), largest, 0)
    result = shift + np.log(np.sum(np.exp(x - shift), axis, keepdims=True))
    return result if keepdims else np.squeeze(result, axis)


total = _operator(lambda x, over, count: over(np.sum, x))
mean = _operator(_mean)
mean_by_reciprocal = _operator(_mean_by_reciprocal)
product = _operator(lambda x, over, count: over(np.prod, x))
maximum = _operator(lambda x, over, count: over(np.max, x, initial=_extremes(x)[0]))
minimum = _operator(lambda x, over, count: over(np.min, x, initial=_extremes(x)[1]))
absolute_sum = _operator(lambda x, over, count: over(np.sum, abs(x)))
square_sum = _operator(lambda x, over, count: over(np.sum, x * x))
length = _operator(_length)
log_sum = _operator(lambda x, over, count: np.log(over(np.sum, x)))
log_sum_exp = _operator(lambda x, over, count: over(_log_sum_exp, x))


def _sum_overflows(term: Callable[[Array], Array], x: Array, over: Over, count: int = 0) -> Array:
    return is_integer(x) and overflow.sum_may_overflow(partial(over, np.sum), term(wide(x)), x)


def _mean_is_open(x: Array, over: Over, count: int) -> Array:
    """Truncation and rounding down differ below zero."""
    if not (count and is_integer(x)):
        return np.asarray(not count)
    summed = over(np.sum, x)
    return _sum_overflows(np.positive, x, over) | ((summed < 0) & (summed % count != 0))


def _leaves_exponents(x: Array, over: Over, count: int) -> Array:
    """The standard's own expansion is the plain formula in float64."""
    largest = over(np.max, x.astype(np.float64), initial=-np.inf)
    return np.isfinite(largest) & (np.abs(largest) > _LARGEST_EXPONENT)


total_is_open = _operator(partial(_sum_overflows, np.positive))
absolute_sum_is_open = _operator(partial(_sum_overflows, np.abs))
square_sum_is_open = _operator(partial(_sum_overflows, np.square))
length_is_open = _operator(
    lambda x, over, count: is_integer(x) and over(np.sum, wide(x) ** 2) >= _EXACT_ROOTS
)
mean_is_open = _operator(_mean_is_open)
product_is_open = _operator(lambda x, over, count: overflow.product_may_overflow(partial(over, np.sum), x))
meets_nan = _operator(lambda x, over, count: overflow.has_nan(partial(over, np.sum), x))
log_sum_exp_is_open = _operator(_leaves_exponents)
