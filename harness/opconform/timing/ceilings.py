"""The best that a device does at moving memory and at arithmetic. It is measured inside a worker."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from opconform.devices.cuda import undisturbed
from opconform.devices.device import CallDtypes, Device, ImmutableDevice, is_host

_BEYOND_CACHE_BYTES = 1 << 28
_IN_CACHE_BYTES = 1 << 22
_TRIES = 5


def measure_ceilings(device: Device, threads: int) -> dict[str, float | None]:
    return {
        "bytes_per_s": _bandwidth(device, threads, _BEYOND_CACHE_BYTES, 1),
        "cached_bytes_per_s": _bandwidth(device, threads, _IN_CACHE_BYTES, 50),
        "cache_bytes": _cache_bytes() if device.name == "cpu" else None,
        "flops_per_s": _flops(device),
    }


def _cache_bytes() -> int | None:
    sizes = (path.read_text().strip() for path in Path("/sys/devices/system/cpu/cpu0/cache").glob("*/size"))
    return max((int(size[:-1]) << 10 for size in sizes if size.endswith("K")), default=None)


def _bandwidth(device: Device, threads: int, size: int, repeats: int) -> float:
    """The faster of copying, which counts the bytes read and written, and of only reading."""
    parts = threads if is_host(device) else 1
    buffers = [[device.upload(np.ones(size // 4 // parts, np.int32)) for _ in range(2)] for _ in range(parts)]

    def copy(pair: list[Any]) -> None:
        for _ in range(repeats):
            pair[1][...] = pair[0]

    def read(pair: list[Any]) -> None:
        for buffer in pair * repeats:
            buffer.max()

    if isinstance(device, ImmutableDevice):
        return 2 * size * repeats / _least(device, lambda: [buffers[0][0].copy() for _ in range(repeats)])
    if not is_host(device):
        return 2 * size * repeats / _least(device, lambda: copy(buffers[0]))
    with ThreadPoolExecutor(parts) as pool:
        seconds = min(
            _least(device, lambda: list(pool.map(copy, buffers))),
            _least(device, lambda: list(pool.map(read, buffers))),
        )
    return 2 * size * repeats / seconds


def _flops(device: Device) -> float | None:
    side = 1536 if device.name == "cpu" else 8192
    matrix = device.upload(np.random.default_rng(0).random((side, side), np.float32))
    try:
        return 2 * side**3 / _least(device, lambda: matrix @ matrix)
    except Exception:  # A device's arrays need not multiply.
        return None


def _least(device: Device, run: Callable[[], object]) -> float:
    if isinstance(device, ImmutableDevice):
        run = device.running(run, CallDtypes(frozenset(), frozenset()))
    with undisturbed(device):
        return min(device.time(run) for _ in range(_TRIES))
