"""Scalar formulas that several operator families use."""

from opconform_numba.arrays import Number
from opconform_numba.compiler.arithmetic import divide, like


def itself(x: Number) -> Number:
    return x


def negated(x: Number) -> Number:
    return -x


def sign(x: Number) -> Number:
    """Zero and NaN are their own sign."""
    return like(x, 1) if x > 0 else like(x, -1) if x < 0 else x


def times(x: Number, y: Number) -> Number:
    return x * y


def over(x: Number, y: Number) -> Number:
    return divide(x, y)


def plus(x: Number, y: Number) -> Number:
    return x + y
