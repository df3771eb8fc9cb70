"""Where a timed call's inputs lie."""

import random

import numpy as np

from opconform.devices.device import Device, ImmutableDevice, is_host, shared_with
from opconform.tensors.containers import Array

_PLACES = 63
"""Together they span about a page of host memory."""
_HOST_ALIGNMENT, _DEVICE_ALIGNMENT = 64, 256


class InputBuffer:
    """Memory for one array, which lies at another aligned place in it for each call.

    How an input and the result lie within their pages can change a kernel's time by 10%. Left to the
    allocator, that would stay the same for the life of a process, and pass for a difference between kernels.
    """

    def __init__(self, device: Device, like: Array) -> None:
        self._device = device
        self._allocate(like)

    def _allocate(self, like: Array) -> None:
        device, self._room = self._device, like.size
        alignment = _HOST_ALIGNMENT if is_host(device) else _DEVICE_ALIGNMENT
        step = alignment // like.itemsize
        self._buffer = device.upload(np.empty(like.size + (_PLACES + 1) * step, like.dtype))
        first = -self._on_host(self._buffer).ctypes.data % alignment if is_host(device) else 0
        self._starts = [
            first // like.itemsize + step * place for place in random.sample(range(_PLACES), _PLACES)
        ]

    def hold(self, array: Array, call: int) -> Array:
        if array.size > self._room:  # A saved sparse output may store more for other inputs.
            self._allocate(array)
        start = self._starts[call % _PLACES]
        view = self._buffer[start : start + array.size].reshape(array.shape)
        if is_host(self._device):
            # A library's own copy would wake its threads just before the call.
            self._on_host(view)[...] = array
        else:
            self._device.overwrite(view, array)
        return view

    def _on_host(self, array: Array) -> Array:
        """The same memory, as a NumPy array."""
        return np.asarray(array if isinstance(array, np.ndarray) else self._device.download(array))


class ImmutableInput:
    """An immutable array is made anew for each call, at another aligned place of fresh memory."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def hold(self, array: Array, call: int) -> Array:
        return shared_with(self._device, InputBuffer(Device(), array).hold(array, call))


def buffer_for(device: Device, like: Array) -> InputBuffer | ImmutableInput:
    return ImmutableInput(device) if isinstance(device, ImmutableDevice) else InputBuffer(device, like)
