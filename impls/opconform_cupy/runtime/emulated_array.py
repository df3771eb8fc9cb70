"""Arrays in the emulator's memory."""

import math
from collections.abc import Sequence
from types import EllipsisType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

# As a float this is huge or NaN, and as an index it is far out of range.
_POISON = 0x7F
_ALIGNMENT = 256
_GUARD = bytes([_POISON]) * 256


class Allocation:
    """Poisoned memory between two guard bands."""

    def __init__(self, size: int) -> None:
        raw = np.full(size + 2 * len(_GUARD) + _ALIGNMENT, _POISON, np.uint8)
        start = len(_GUARD) + -(raw.ctypes.data + len(_GUARD)) % _ALIGNMENT
        self.bytes = raw[start : start + size]
        self._guards = raw[start - len(_GUARD) : start], raw[start + size :][: len(_GUARD)]

    def overrun(self) -> str | None:
        """Where something was written that should not have been."""
        before, after = self._guards
        if before.tobytes() != _GUARD:
            return "before the start"
        return "past the end" if after.tobytes() != _GUARD else None


class EmulatedArray:
    """The part of `cupy.ndarray` that makes views. Host code that computes with one fails."""

    __slots__ = ("_allocation", "_view", "dtype", "flags", "itemsize", "ndim", "shape", "size", "strides")

    def __init__(self, view: np.ndarray[Any, Any], allocation: Allocation) -> None:
        self._view, self._allocation = view, allocation
        self.dtype, self.itemsize, self.size = view.dtype, view.itemsize, view.size
        self.shape, self.strides, self.ndim = view.shape, view.strides, view.ndim
        self.flags = SimpleNamespace(c_contiguous=view.flags.c_contiguous)

    @classmethod
    def allocate(cls, shape: int | Sequence[int], dtype: Any) -> "EmulatedArray":
        lengths = tuple(shape) if isinstance(shape, Sequence) else (shape,)
        allocation = Allocation(math.prod(lengths) * np.dtype(dtype).itemsize)
        return cls(allocation.bytes.view(dtype).reshape(lengths), allocation)

    def __repr__(self) -> str:
        return f"EmulatedArray({self.shape}, {self.dtype})"

    def __getitem__(self, key: Any) -> "EmulatedArray":
        parts = key if isinstance(key, tuple) else (key,)
        if not all(part is None or isinstance(part, int | slice | EllipsisType) for part in parts):
            raise TypeError("an emulated array takes only integers and slices as indices")
        # With an ellipsis NumPy gives a view even of a single element.
        return EmulatedArray(self._view[parts if ... in parts else (*parts, ...)], self._allocation)

    def __setitem__(self, key: Any, other: "EmulatedArray") -> None:
        self[key]._view[...] = memory_of(other)

    def reshape(self, *shape: Any) -> "EmulatedArray":
        view = self._view.reshape(*shape)
        if view.size and not np.may_share_memory(view, self._view):
            raise ValueError(f"{self!r} is strided, and cannot take the shape {view.shape} without a copy")
        return EmulatedArray(view, self._allocation)

    def swapaxes(self, first: int, second: int) -> "EmulatedArray":
        return EmulatedArray(self._view.swapaxes(first, second), self._allocation)

    def __array__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError("the host cannot read an array on the device; launch a kernel, or download it")

    __bool__ = __iter__ = __array__

    def __eq__(self, other: object) -> NoReturn:
        self.__array__()


def memory_of(array: object) -> np.ndarray[Any, Any]:
    if not isinstance(array, EmulatedArray):
        raise TypeError(f"a {type(array).__module__}.{type(array).__name__} is not an array on the device")
    return array._view
