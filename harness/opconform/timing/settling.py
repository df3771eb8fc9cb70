"""Making a result plain memory while the clock runs, and noting what it held when the clock stopped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opconform.backend.invocation import MalformedResult, Outputs
from opconform.devices.device import Device, ImmutableDevice, LibraryDevice, is_host
from opconform.tensors.containers import Array, Tensor, arrays_of, with_arrays
from opconform.tensors.memory import same_bytes

_GLIMPSED_PER_AXIS = {1: 32, 2: 6, 3: 3}
"""By rank. A few dozen elements are read in microseconds, in which a thread gets little done."""


@dataclass(frozen=True)
class Glimpse:
    """A few elements from all over one array of a result."""

    where: tuple[slice, ...]
    values: Array


def settled(device: Device, outputs: Outputs, plain_type: type) -> Outputs:
    """The outputs with none of their own code left to run. On the host their arrays are NumPy's.

    `plain_type` is the type of the arrays that the device uploads.
    """
    try:
        return tuple([None if one is None else _settled(device, one, plain_type) for one in outputs])
    except TypeError as error:
        raise MalformedResult(f"returned something that is not a tensor: {error}") from None


def _settled(device: Device, tensor: Tensor, plain_type: type) -> Tensor:
    arrays = [
        _on_host(device, array) if is_host(device) else _on_device(device, array, plain_type)
        for array in arrays_of(tensor)
    ]
    return with_arrays(tensor, arrays)


def _on_host(device: Device, array: Array) -> Array:
    plain = np.asarray(device.download(array))
    is_whole = plain.flags.forc or not _repeats_elements(plain.shape, plain.strides, plain.itemsize)
    return plain if is_whole else plain.copy()


def _on_device(device: Device, array: Array, plain_type: type) -> Array:
    if not hasattr(array, "shape"):
        raise TypeError(f"a {type(array).__name__} has no shape")
    is_library = isinstance(device, LibraryDevice)
    if type(array) is not plain_type:
        has_own_code = is_library or isinstance(array, plain_type)
    else:
        has_own_code = is_library and bool(getattr(array, "__dict__", None))
    if has_own_code:
        return device.upload(np.asarray(device.download(array), order="C"))
    if not is_library or isinstance(device, ImmutableDevice):
        return array
    if hasattr(array, "is_neg"):  # torch may put off a negation until the values are read.
        return array.clone() if array.is_neg() or _repeats_elements(array.shape, array.stride(), 1) else array
    return array.copy() if _repeats_elements(array.shape, array.strides, array.itemsize) else array


def _repeats_elements(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> bool:
    """Whether it spans less memory than its elements need. A broadcast has yet to make its copies."""
    span, needed = itemsize, itemsize
    for length, stride in zip(shape, strides, strict=True):
        span, needed = span + (length - 1) * abs(stride), needed * length
    return needed > 0 and span < needed


def glimpses_of(device: Device, outputs: Outputs, offset: int) -> list[Glimpse]:
    """Of settled outputs. With another `offset`, other elements are read."""
    glimpses = []
    for array in _arrays_in(outputs):
        if isinstance(device, ImmutableDevice) and not is_host(device) and array.ndim:
            # It cannot change any more, and slicing it would compile a program while the clock runs.
            glimpses.append(Glimpse((slice(0),) * array.ndim, np.empty((0,) * array.ndim, array.dtype)))
            continue
        where = _spread(array.shape, offset)
        part = array[where] if where else array
        glimpses.append(Glimpse(where, np.array(part if is_host(device) else device.download(part))))
    return glimpses


def _spread(shape: Sequence[int], offset: int) -> tuple[slice, ...]:
    count = _GLIMPSED_PER_AXIS.get(len(shape), 2)
    steps = [length // count + 1 for length in shape]
    return tuple([slice(offset % step, None, step) for step in steps])


def has_changed(outputs: Outputs, glimpses: Sequence[Glimpse]) -> bool:
    """Whether outputs on the host differ from what was glimpsed of them."""
    arrays = _arrays_in(outputs)
    return len(arrays) != len(glimpses) or not all(
        array.ndim == len(glimpse.where) and same_bytes(np.asarray(array[glimpse.where]), glimpse.values)
        for array, glimpse in zip(arrays, glimpses, strict=True)
    )


def _arrays_in(outputs: Outputs) -> list[Array]:
    return [array for tensor in outputs if tensor is not None for array in arrays_of(tensor)]
