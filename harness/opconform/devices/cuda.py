"""What array libraries on an NVIDIA GPU share: the driver, a pool of memory, and timing with events."""

import ctypes
import statistics
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from opconform.devices.device import Device, LibraryDevice
from opconform.devices.gpu_lock import GpuLock
from opconform.errors import Unavailable

FLUSH_FACTOR = 8
"""Writing this many times the size of L2 evicts all else from it."""

KEPT_BYTES = 1 << 28
"""A pool that holds more than this after a case gives its free blocks back to the card."""

_IDLE_TRIES = 9


class CudaDevice(LibraryDevice, ABC):
    """The current CUDA device. Once it is open, `name` is the card's."""

    name = "cuda"

    def probe(self) -> None:
        super().probe()
        try:
            ctypes.CDLL("libcuda.so.1")
        except OSError:
            raise Unavailable(f"there is no NVIDIA driver. {self.needs}") from None

    def tidy(self) -> None:
        if self._pooled_bytes() > KEPT_BYTES:
            self._release_pool()

    @abstractmethod
    def free_bytes(self) -> int:
        """The memory of the card that no process holds."""

    @abstractmethod
    def limited_to(self, more_bytes: int) -> AbstractContextManager[None]:
        """Inside, the library's pool may grow by this much. A lower limit that the user has set stays."""

    @abstractmethod
    def _pooled_bytes(self) -> int:
        """What the library's pool holds, in use or not."""

    @abstractmethod
    def _release_pool(self) -> None:
        """Give the blocks that are not in use back to the card."""

    @cached_property
    def _lock(self) -> GpuLock:
        return GpuLock()

    def time(self, run: Callable[[], object]) -> float:
        waiting_s = self._waiting_s
        self.synchronize()
        self._flush_cache()
        own, whole = self._until_end_and_idle(run)
        # An event sees one stream. If another was still busy, the time runs until the device is idle.
        return max(own, whole - waiting_s)

    def _until_end_and_idle(self, run: Callable[[], object]) -> tuple[float, float]:
        start, end, idle = self._event(), self._event(), self._event()
        # A stream that does not wait for the flush would do its work during it, before the first event.
        self.synchronize()
        start.record()
        run()
        end.record()
        self.synchronize()
        idle.record()
        idle.synchronize()
        return self._milliseconds(start, end) / 1000, self._milliseconds(start, idle) / 1000

    @cached_property
    def _waiting_s(self) -> float:
        """What it costs to wait for a device that is idle already."""
        tries = [self._until_end_and_idle(lambda: None) for _ in range(_IDLE_TRIES)]
        return statistics.median(whole - own for own, whole in tries)

    @abstractmethod
    def _event(self) -> Any:
        """A CUDA event that keeps time, with `record` and `synchronize`."""

    @abstractmethod
    def _milliseconds(self, start: Any, end: Any) -> float:
        """The time between two events."""

    @abstractmethod
    def _flush_cache(self) -> None:
        """Start overwriting L2, and do not wait."""


def free_gpu_mib(device: Device) -> int | None:
    """None for a device that is no CUDA card."""
    return device.free_bytes() >> 20 if isinstance(device, CudaDevice) else None


def gpu_memory_limit(device: Device, more_bytes: int | None) -> AbstractContextManager[None]:
    """Inside, a kernel's allocations on a CUDA card fail once they add up to `more_bytes`."""
    return device.limited_to(more_bytes) if more_bytes and isinstance(device, CudaDevice) else nullcontext()


def benchmarking(device: Device) -> AbstractContextManager[None]:
    """All of a benchmark's work on a device goes inside this."""
    return device._lock.shared() if isinstance(device, CudaDevice) else nullcontext()


def undisturbed(device: Device) -> AbstractContextManager[None]:
    """Inside `benchmarking`, this keeps the other benchmarks off the device while a call is timed."""
    return device._lock.alone() if isinstance(device, CudaDevice) else nullcontext()
