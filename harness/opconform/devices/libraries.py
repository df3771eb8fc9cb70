"""The array libraries that a backend may ask for by name."""

from opconform.devices.cupy_arrays import CupyDevice
from opconform.devices.device import Device
from opconform.devices.torch_arrays import TorchCpu, TorchCuda
from opconform.errors import suggestion

# A library's first device is its default.
_DEVICES: dict[str, dict[str, type[Device]]] = {
    "numpy": {"cpu": Device},
    "torch": {"cpu": TorchCpu, "cuda": TorchCuda},
    "cupy": {"cuda": CupyDevice},
}


def device_for(arrays: str, device: Device | str | None) -> Device:
    """What the arguments of `Backend` with these names stand for."""
    if not isinstance(arrays, str) or arrays not in _DEVICES:
        hint = suggestion(arrays, _DEVICES) if isinstance(arrays, str) else ""
        raise ValueError(f"arrays is one of {', '.join(map(repr, _DEVICES))}, not {arrays!r}.{hint}")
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


def _hint(place: str) -> str:
    if place.startswith("cuda:"):
        return " CUDA_VISIBLE_DEVICES chooses the card."
    able = [f"arrays={library!r}" for library, places in _DEVICES.items() if place in places]
    return f" That needs {' or '.join(able)}." if able else " Any other is an instance of opconform.Device."
