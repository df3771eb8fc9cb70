"""The views and types under which arrays are handed to loops."""

import math
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
Tensor: TypeAlias = Any
DType: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]

Span: TypeAlias = Any
"""An array inside a loop; see `compiler.span`."""

Number: TypeAlias = Any
"""An element inside a loop: float32, float64 or int64."""

Lanes: TypeAlias = Any
"""A few numbers side by side; see `compiler.vectors`."""

FLOATS = ("float16", "bfloat16", "float32", "float64")

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_BITS = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


def compute_dtype(dtype: DType) -> DType:
    """The type of scalars and partial sums."""
    return np.dtype(np.float32) if dtype.itemsize == 2 and not is_integer(dtype) else dtype


def as_scalar(number: float, dtype: DType) -> Number:
    """An attribute in the compute type, where it may overflow to infinity."""
    kind = compute_dtype(dtype).type
    if abs(number) <= _FLOAT32_MAX:
        return kind(number)
    with np.errstate(over="ignore"):
        return kind(number)


def bits_dtype(dtype: DType) -> DType:
    return _BITS[dtype.itemsize]


def as_bits(array: Array) -> Array:
    """For loops that only move elements, so that all types of one size share their code."""
    return array.view(_BITS[array.itemsize])


def as_bytes(array: Array) -> Array:
    """For loops that only move runs of elements. A strided array is copied."""
    return array.ravel().view(np.int8)


def nonzero_mask(dtype: DType) -> int:
    """The bits that make a value nonzero: all but the sign of a float."""
    return -1 if is_integer(dtype) else (1 << (8 * dtype.itemsize - 1)) - 1


def as_offsets(indices: Array) -> Array:
    """In int64. Widening an array with one entry per row costs less than a second signature."""
    return indices.astype(np.int64, copy=False)


def around(shape: Shape, axis: int) -> tuple[int, int, int]:
    """The number of elements before an axis, along it and after it."""
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def with_values(tensor: Tensor, values: Array) -> Tensor:
    return type(tensor)(**vars(tensor) | {"data": values})
