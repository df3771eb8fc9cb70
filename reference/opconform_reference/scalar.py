"""A tensor with a scalar attribute."""

import operator
from collections.abc import Callable

import numpy as np

from opconform_reference.sparse import Array, Tensor, dense, on_stored_values


def quotient(a: Array, b: Array) -> Array:
    """Division, which truncates toward zero for integers."""
    return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b


@on_stored_values
def mul_scalar(data: Array, *, scalar: float) -> Array:
    return data * scalar


@on_stored_values
def div_scalar(data: Array, *, scalar: float) -> Array:
    return quotient(data, scalar)


@on_stored_values
def div_scalar_by_reciprocal(data: Array, *, scalar: float) -> Array:
    return data * np.divide(1.0, scalar)


def plus_scalar(data: Tensor, *, scalar: float) -> Array:
    return dense(data) + scalar


def minus_scalar(data: Tensor, *, scalar: float) -> Array:
    return dense(data) - scalar


scatter_plus_scalar = on_stored_values(plus_scalar)
scatter_minus_scalar = on_stored_values(minus_scalar)


def _in_compute_type(data: Array) -> Array:
    """NumPy would round an attribute to a narrow type before comparing."""
    return data.astype(np.float32) if data.dtype.kind not in "iu" and data.itemsize < 4 else data


def _comparison(holds: Callable[[Array, float], Array]) -> Callable[..., Tensor]:
    @on_stored_values
    def compare(data: Array, *, scalar: float) -> Array:
        # NumPy compares integers with a Python int of any size exactly, but with a float as floats.
        exact = int(scalar) if data.dtype.kind in "iu" and scalar % 1 == 0 else scalar
        return holds(_in_compute_type(data), exact).astype(data.dtype)

    return compare


equal_scalar = _comparison(operator.eq)
not_equal_scalar = _comparison(operator.ne)
greater_scalar = _comparison(operator.gt)
greater_equal_scalar = _comparison(operator.ge)
lesser_scalar = _comparison(operator.lt)
lesser_equal_scalar = _comparison(operator.le)


@on_stored_values
def clip(data: Array, *, a_min: float, a_max: float) -> Array:
    return np.clip(_in_compute_type(data), a_min, a_max)


def clip_backward(out_grad: Array, data: Array, *, a_min: float, a_max: float) -> Array:
    data = _in_compute_type(data)
    return np.where((data < a_min) | (data > a_max), np.zeros_like(out_grad), out_grad)


@on_stored_values
def quadratic(data: Array, *, a: float, b: float, c: float) -> Array:
    return a * (data * data) + b * data + c


@on_stored_values
def quadratic_by_horner(data: Array, *, a: float, b: float, c: float) -> Array:
    return (a * data + b) * data + c


def quadratic_backward(out_grad: Array, data: Array, *, a: float, b: float) -> Array:
    return out_grad * (2 * a * data + b)
