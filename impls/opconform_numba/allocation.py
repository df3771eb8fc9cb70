"""New arrays, placed so that writing them is cheap.

NumPy asks for huge pages for a large array, but the system gives them only to the aligned part, and the
small pages at both ends take hundreds of faults. Nothing is kept between calls.
"""

import ctypes
import math
from collections.abc import Callable

import numpy as np

from opconform_numba.arrays import Array, DType, Shape

CACHE_LINE = 64

_HUGE_PAGE = 1 << 21
_LINE_ALIGNED_FROM, _PAGE_ALIGNED_FROM = 1 << 16, 2 * _HUGE_PAGE


def empty(shape: Shape, dtype: DType) -> Array:
    return _placed(np.empty, shape, dtype)


def zeros(shape: Shape, dtype: DType) -> Array:
    return _placed(np.zeros, shape, dtype)


def _placed(allocate: Callable[..., Array], shape: Shape, dtype: DType) -> Array:
    size = math.prod(shape) * dtype.itemsize
    if size < _LINE_ALIGNED_FROM:
        return allocate(shape, dtype)
    unit = CACHE_LINE if size < _PAGE_ALIGNED_FROM else _HUGE_PAGE
    block = allocate(size + -size % unit + unit, np.int8)
    return np.ndarray(shape, dtype, block, -ctypes.addressof(ctypes.c_char.from_buffer(block)) % unit)


def is_in_lines(array: Array, width: int) -> bool:
    """Whether each run of `width` elements of a contiguous array fills whole cache lines."""
    return not (array.ctypes.data | width * array.itemsize) % CACHE_LINE
