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
_PAGE_ALIGNED_FROM = 2 * _HUGE_PAGE
_LINE_ALIGNED_FROM, _REREAD_ALIGNED_FROM = 1 << 21, 1 << 16
"""Aligning an array takes 20 µs when the interpreter's code is not in the cache."""


def empty(shape: Shape, dtype: DType, *, is_reread: bool = False) -> Array:
    return _placed(np.empty, shape, dtype, _REREAD_ALIGNED_FROM if is_reread else _LINE_ALIGNED_FROM)


def zeros(shape: Shape, dtype: DType) -> Array:
    return _placed(np.zeros, shape, dtype, _LINE_ALIGNED_FROM)


def _placed(allocate: Callable[..., Array], shape: Shape, dtype: DType, aligned_from: int) -> Array:
    size = math.prod(shape) * dtype.itemsize
    if size < aligned_from:
        return allocate(shape, dtype)
    unit = CACHE_LINE if size < _PAGE_ALIGNED_FROM else _HUGE_PAGE
    block = allocate(size + -size % unit + unit, np.int8)
    return np.ndarray(shape, dtype, block, -ctypes.addressof(ctypes.c_char.from_buffer(block)) % unit)


def is_in_lines(array: Array, width: int) -> bool:
    """Whether each run of `width` elements of a contiguous array fills whole cache lines."""
    return not (array.ctypes.data | width * array.itemsize) % CACHE_LINE
