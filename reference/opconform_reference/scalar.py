"""A tensor with a scalar attribute."""

import numpy as np

from opconform_reference.sparse import Array, on_stored_values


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
