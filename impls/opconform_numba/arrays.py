"""The views and types under which arrays are handed to loops."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opconform import Csr, RowSparse

Array: TypeAlias = Any
Tensor: TypeAlias = Any
DType: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]

Span: TypeAlias = Any
"""An array inside a loop; see `compiler.span`."""

Number: TypeAlias = Any
"""An element inside a loop: float32, float64 or int64."""

_CACHE_LINE = 64


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


def compute_dtype(dtype: DType) -> DType:
    """The type of scalars and partial sums."""
    return np.dtype(np.float32) if dtype.itemsize == 2 and not is_integer(dtype) else dtype


def as_scalar(number: float, dtype: DType) -> Number:
    """An attribute in the compute type, where it may overflow to infinity."""
    with np.errstate(over="ignore"):
        return compute_dtype(dtype).type(number)


def as_bits(array: Array) -> Array:
    """For loops that only move elements, so that all types of one size share their code."""
    return array.view(f"i{array.itemsize}")


def as_bytes(array: Array) -> Array:
    """For loops that only move runs of elements. A strided array is copied."""
    return array.ravel().view(np.int8)


def nonzero_mask(dtype: DType) -> Number:
    """The bits that make a value nonzero: all but the sign of a float."""
    bits = np.dtype(f"i{dtype.itemsize}")
    return bits.type(-1 if is_integer(dtype) else (1 << (8 * dtype.itemsize - 1)) - 1)


def as_offsets(indices: Array) -> Array:
    """In int64. Widening an array with one entry per row costs less than a second signature."""
    return indices.astype(np.int64, copy=False)


def aligned(allocate: Callable[[int, DType], Array], shape: Shape, dtype: DType) -> Array:
    """Starting on a cache line, so that rows updated at random touch as few lines as they can."""
    size = math.prod(shape) * dtype.itemsize
    block = allocate(size + _CACHE_LINE, np.int8)
    start = -block.ctypes.data % _CACHE_LINE
    return block[start : start + size].view(dtype).reshape(shape)


def around(shape: Shape, axis: int) -> tuple[int, int, int]:
    """The number of elements before an axis, along it and after it."""
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def with_values(tensor: Csr | RowSparse, values: Array) -> Tensor:
    if isinstance(tensor, Csr):
        return Csr(values, tensor.indices, tensor.indptr, tensor.shape)
    return RowSparse(values, tensor.indices, tensor.shape)
