"""An array whose rows lie so far apart that their offsets pass 2³², in memory that is never touched."""

import mmap
from functools import cache

import numpy as np

from opconform.tensors.containers import Array

_SPAN = 2**32 + 2**20
_BEFORE = 2**31
"""Elements in front of the array. An offset that wraps below zero then reads zeros, and the worker lives."""
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000)


def _reserved(size: int) -> mmap.mmap:
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE)
    if hasattr(mmap, "MADV_NOHUGEPAGE"):
        memory.madvise(mmap.MADV_NOHUGEPAGE)
    return memory


@cache
def has_room() -> bool:
    """Whether the system lends this much address space. It may not, under `ulimit -v`."""
    try:
        _reserved(64 * (_BEFORE + _SPAN)).close()
    except OSError:
        return False
    return True


def distant(array: Array) -> Array:
    """A copy of an array of two rows or more."""
    rows, row = len(array), array[0].size
    step = max(-(-_SPAN // (rows - 1) // 64) * 64, row)
    memory = np.frombuffer(_reserved((_BEFORE + step * (rows - 1) + row) * array.itemsize), np.uint8)
    strides = (step * array.itemsize, *np.empty(array.shape[1:], array.dtype).strides)
    view = np.ndarray(array.shape, array.dtype, memory, _BEFORE * array.itemsize, strides)
    view[...] = array
    return view
