"""The array libraries that a backend may ask for, and telling which of them an array belongs to."""

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from opconform.devices.cupy_arrays import CupyDevice
from opconform.devices.device import Device
from opconform.devices.dlpack_arrays import DlpackDevice
from opconform.devices.jax_arrays import JaxCpu, JaxCuda
from opconform.devices.recognizing import reach_of
from opconform.devices.torch_arrays import TorchCpu, TorchCuda
from opconform.devices.triton_arrays import device_for_triton
from opconform.errors import InputError, suggestion

# A library's first device is its default.
_DEVICES: dict[str, dict[str, type[Device]]] = {
    "numpy": {"cpu": Device},
    "torch": {"cpu": TorchCpu, "cuda": TorchCuda},
    "cupy": {"cuda": CupyDevice},
    "jax": {"cpu": JaxCpu, "cuda": JaxCuda},
}


def device_for(arrays: str | ModuleType, device: Device | str | None) -> Device:
    """What the arguments of `Backend` with these names stand for."""
    if isinstance(arrays, ModuleType):
        if (package := arrays.__name__.partition(".")[0]) in _DEVICES:
            return device_for(package, device)
        if hasattr(arrays, "from_dlpack"):
            if device not in (None, "cpu"):
                raise ValueError(f"with arrays={arrays.__name__}, device is 'cpu', not {device!r}")
            return DlpackDevice(arrays)
    if not isinstance(arrays, str) or arrays not in _DEVICES:
        hint = suggestion(arrays, _DEVICES) if isinstance(arrays, str) else ""
        choices = f"{', '.join(map(repr, _DEVICES))}, or a module with from_dlpack"
        raise ValueError(f"arrays is one of {choices}, not {arrays!r}.{hint}")
    if isinstance(device, Device):
        if arrays != "numpy":
            raise TypeError(f"a Device makes its own arrays: leave out arrays={arrays!r}")
        return device
    places = _DEVICES[arrays]
    place = next(iter(places)) if device is None else str(device)
    if place not in places:
        choices = " or ".join(map(repr, places))
        raise ValueError(f"with arrays={arrays!r}, device is {choices}, not {place!r}.{_hint(place)}")
    return places[place]()


def fitted_to(kernels: Sequence[object], device: Device, asked: Device | str | None) -> Device:
    """The device of a backend, once its kernels are known. `asked` is its argument `device`."""
    if "triton" not in sys.modules and "jax" not in sys.modules:
        return device
    is_default = type(device) is Device and asked is None
    if not is_default and not (isinstance(device, TorchCpu | TorchCuda) and asked != "cpu"):
        return device
    reach = reach_of(*kernels)
    if reach.launches_triton and (not is_default or reach.arrays == "torch"):
        return device_for_triton()
    if is_default and reach.arrays == "jax":
        return JaxCuda() if sys.modules["jax"].default_backend() == "gpu" else JaxCpu()
    return device


def _hint(place: str) -> str:
    if place.startswith("cuda:"):
        return " CUDA_VISIBLE_DEVICES chooses the card."
    able = [f"arrays={library!r}" for library, places in _DEVICES.items() if place in places]
    return f" That needs {' or '.join(able)}." if able else " Any other is an instance of opconform.Device."


def backend_options_for(value: object) -> dict[str, Any] | None:
    """The `arrays` and `device` of a backend whose kernels take arrays like this one. None if it is no array.

    The CPU is not named, so a Triton kernel still gets a card if there is one.
    """
    if isinstance(value, np.ndarray):
        return {"arrays": "numpy"}
    array: Any = value
    if _is_instance(array, "torch", "Tensor"):
        library, place = "torch", array.device.type
    elif _is_instance(array, "cupy", "ndarray"):
        library, place = "cupy", "cuda"
    elif _is_instance(array, "jax", "Array"):
        library, place = "jax", next(iter(array.devices())).platform.replace("gpu", "cuda")
    elif hasattr(array, "__dlpack__") and hasattr(array, "__array_namespace__"):
        return {"arrays": array.__array_namespace__()}
    else:
        return None
    if place not in _DEVICES[library]:
        raise InputError(f"an array is on the device '{place}'; use {' or '.join(_DEVICES[library])}")
    return {"arrays": library} if place == "cpu" else {"arrays": library, "device": place}


def to_host(array: Any) -> np.ndarray[Any, Any]:
    """A contiguous NumPy copy, in the same dtype, of an array that `backend_options_for` knows."""
    options = backend_options_for(array)
    if options is None:
        raise TypeError(f"a {type(array).__module__}.{type(array).__name__} is no array")
    return np.array(device_for(options["arrays"], options.get("device")).download(array), order="C")


def _is_instance(value: object, module: str, kind: str) -> bool:
    """A library that was never imported has made no array."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))
