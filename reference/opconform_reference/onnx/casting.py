"""Conversion between element types."""

import numpy as np

from opconform.definitions.conversion import converted, is_float, rounds_differently_twice
from opconform_reference.onnx.overflow import is_outside, wide
from opconform_reference.sparse import Array


def cast(x: Array, *, to: str, saturate: bool) -> Array:
    return converted(x, to, saturate=saturate and to.startswith("float8"))


def castable(x: Array, *, to: str) -> Array:
    """A float that no integer of the type is near becomes 0."""
    target = np.zeros(0, to)
    if not is_float(x.dtype) or target.dtype.kind not in "iu":
        return x
    values = wide(x.astype(np.float64))
    return np.where(np.isnan(values) | is_outside(values, target), np.zeros_like(x), x)


def rounding_is_open(x: Array, *, to: str) -> Array:
    """Only for 8-bit floats does the standard say how to round, so others may round through a wider type."""
    if not is_float(to) or to.startswith("float8"):
        return np.zeros((), bool)
    return rounds_differently_twice(x, to)


def cast_like(x: Array, target: Array, *, saturate: bool) -> Array:
    return cast(x, to=target.dtype.name, saturate=saturate)


def castable_like(x: Array, target: Array) -> tuple[Array, Array]:
    return castable(x, to=target.dtype.name), target


def rounding_like_is_open(x: Array, target: Array) -> Array:
    return rounding_is_open(x, to=target.dtype.name)


def reinterpret(x: Array, *, to: str) -> Array:
    return x.copy().view(to)


def width_of(dtype: str) -> int:
    return np.dtype(dtype).itemsize


def types_as_wide_as(dtype: str) -> tuple[str, ...]:
    return {
        1: ("uint8", "int8", "float8_e4m3fn", "float8_e5m2"),
        2: ("uint16", "int16", "float16", "bfloat16"),
        4: ("uint32", "int32", "float32"),
        8: ("uint64", "int64", "float64"),
    }[width_of(dtype)]
