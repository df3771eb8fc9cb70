"""Whose code does a backend's work."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from opconform.devices.device import Device

Place = tuple[str, int]
"""The file and the first line of a function, which name it in any process."""

_OWN_DEVICES = str(Path(__file__).resolve().parent)


def place_of(function: Callable[..., Any]) -> Place | None:
    """Where a function is defined, or None if it is not written in Python."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return _place(code) if isinstance(code, CodeType) else None


def places_run_by(run: Callable[[], object]) -> set[Place]:
    """The Python functions that a call runs on its own thread."""
    codes: dict[int, CodeType] = {}

    def note(frame: FrameType, event: str, argument: object) -> None:
        codes[id(frame.f_code)] = frame.f_code

    earlier = sys.getprofile()
    sys.setprofile(note)
    try:
        run()
    finally:
        sys.setprofile(earlier)
    return set(map(_place, codes.values()))


def own_device_code(device: Device) -> list[Place]:
    """The methods of a device that are not the harness's. They see the tensors while no clock runs."""
    steps = [getattr(device, name) for name in ("upload", "overwrite", "download", "synchronize", "time")]
    places = [place_of(step) or (type(device).__module__, 0) for step in steps]
    return [place for place in places if not place[0].startswith(_OWN_DEVICES)]


def _place(code: CodeType) -> Place:
    return str(Path(code.co_filename).resolve()), code.co_firstlineno
