"""Putting a tensor on a device in a given layout, between guard bands."""

import math
from typing import Any

import numpy as np

from opconform.devices.device import Device, ImmutableDevice, shared_with
from opconform.devices.jax_arrays import is_donated
from opconform.tensors.containers import Array, Shape, Tensor, arrays_of, is_sparse, with_arrays
from opconform.tensors.distant import distant
from opconform.tensors.memory import POISON, poison, same_bytes

_GUARD = 64
_MOST_DISTANT_ROWS = 1 << 14
"""Each takes a page of its own."""


def _extent(shape: Shape, layout: str) -> Shape:
    """The shape of the contiguous block that the view is cut from."""
    if layout == "transposed":
        return shape[::-1]
    if layout == "broadcast":
        return (1, *shape[1:])
    if layout == "sliced":
        return (*shape[:-1], 2 * shape[-1])
    return (*shape[:-1], shape[-1] + 3) if layout == "padded" else shape


def view_in(buffer: Array, shape: Shape, layout: str, guard: int = _GUARD) -> Array:
    """But for a broadcast, only slicing, reshape and swapaxes are used, which every array library has."""
    start, extent = guard + (layout == "offset"), _extent(shape, layout)
    block = buffer[start : start + math.prod(extent)].reshape(extent)
    if layout == "transposed":
        for axis in range(len(shape) // 2):
            block = block.swapaxes(axis, len(shape) - 1 - axis)
    elif layout in ("sliced", "padded"):
        last = slice(None, None, 2) if layout == "sliced" else slice(0, shape[-1])
        block = block[(*[slice(None)] * (len(shape) - 1), last)]
    elif layout == "reversed":
        block = block[(slice(None, None, -1),) * len(shape)]
    elif layout == "broadcast":
        block = _repeated(block, shape)
    return block


def _repeated(row: Array, shape: Shape) -> Array:
    """On the host only, where an array is NumPy's or torch's."""
    if isinstance(row, np.ndarray):
        bits = row.view(f"u{row.itemsize}")  # as_strided cannot describe every type of ml_dtypes.
        return np.lib.stride_tricks.as_strided(bits, shape, (0, *row.strides[1:])).view(row.dtype)
    return row.expand(shape)


class StagedArray:
    def __init__(self, device: Device, array: Array, layout: str) -> None:
        self._device = device
        self._shape = array.shape
        self._layout = layout if array.ndim and array.size else "contiguous"
        self._guard = _GUARD if device.guard_bands else 0
        self._image = self._image_of(array)
        self._buffer = device.upload(self._image.copy())
        self.view = self._view_in(self._buffer)

    def _view_in(self, buffer: Array) -> Array:
        return view_in(buffer, self._shape, self._layout, self._guard)

    def _image_of(self, array: Array) -> Array:
        around = 2 * self._guard or self._layout == "offset"
        image = poison(math.prod(_extent(self._shape, self._layout)) + around, array.dtype)
        self._view_in(image)[...] = array
        return image

    def rewrite(self, array: Array) -> None:
        """New values at the same address."""
        self._image = self._image_of(array)
        self._device.overwrite(self._buffer, self._image)

    def scramble(self) -> None:
        self._device.overwrite(self._buffer, poison(self._image.size, self._image.dtype, POISON - 1))

    def damage(self) -> tuple[bool, bool]:
        """Whether the array's own elements have changed, and whether anything around them has."""
        now = self._device.download(self._buffer)
        reshaped = self._has_moved(now)
        if same_bytes(now, self._image):
            return reshaped, False
        inside = self._view_in(now)
        before = self._view_in(self._image)
        return reshaped or not same_bytes(inside, before), not same_bytes(now, self._image_of(inside))

    def _has_moved(self, now: Array) -> bool:
        """Whether the view has left its elements, as after torch's `t_` or `set_`."""
        if isinstance(self.view, np.ndarray):
            return bool(self.view.shape != self._shape)
        return not same_bytes(self._device.download(self.view), self._view_in(now))


class DistantArray:
    """It has no guard bands, since what lies around it must stay untouched."""

    def __init__(self, device: Device, array: Array) -> None:
        self._host, self._held = distant(array), array
        self.view = shared_with(device, self._host)

    def rewrite(self, array: Array) -> None:
        self._host[...] = self._held = array

    def scramble(self) -> None:
        self._host[...] = poison(1, self._host.dtype, POISON - 1)

    def damage(self) -> tuple[bool, bool]:
        return not same_bytes(self._host, self._held), False


class ImmutableArray:
    """It has no layout and no guard bands. A kernel can still donate it, or change it from foreign code."""

    def __init__(self, device: Device, array: Array) -> None:
        self._device = device
        self.rewrite(array)

    def rewrite(self, array: Array) -> None:
        self._held, self.view = array, self._device.upload(array)

    def scramble(self) -> None:
        """A result may share its memory, since nothing can be written through either."""

    def damage(self) -> tuple[bool, bool]:
        return is_donated(self.view) or not same_bytes(self._device.download(self.view), self._held), False


def _staged(device: Device, array: Array, layout: str) -> StagedArray | DistantArray | ImmutableArray:
    if isinstance(device, ImmutableDevice):
        return ImmutableArray(device, array)
    if layout != "distant":
        return StagedArray(device, array, layout)
    has_rows = array.ndim and array.size and 1 < len(array) <= _MOST_DISTANT_ROWS
    return DistantArray(device, array) if has_rows else StagedArray(device, array, "padded")


class StagedTensor:
    """The layout applies to the values. `sliced` applies to the index arrays too."""

    def __init__(self, device: Device, tensor: Tensor, layout: str) -> None:
        values, *indices = arrays_of(tensor)
        self.arrays = [_staged(device, values, layout)]
        self.arrays += [
            _staged(device, array, layout if layout == "sliced" else "contiguous") for array in indices
        ]
        self._shape = tensor.shape
        self.tensor: Any = with_arrays(tensor, [array.view for array in self.arrays])

    def rewrite(self, tensor: Tensor) -> None:
        for staged, array in zip(self.arrays, arrays_of(tensor), strict=True):
            staged.rewrite(array)
        rewritten = with_arrays(tensor, [array.view for array in self.arrays])
        if is_sparse(tensor):
            self.tensor.__dict__.update(vars(rewritten))
        else:
            self.tensor = rewritten

    def damage(self) -> tuple[bool, bool]:
        inside, around = map(any, zip(*(array.damage() for array in self.arrays), strict=True))
        rebound = any(
            now is not array.view for now, array in zip(arrays_of(self.tensor), self.arrays, strict=True)
        )
        return inside or rebound or tuple(self.tensor.shape) != self._shape, around
