"""What array libraries on an NVIDIA GPU have in common: the driver, and timing with events."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from opconform.backend.device import LibraryDevice
from opconform.errors import Unavailable

FLUSH_FACTOR = 8
"""Writing this many times the size of L2 evicts all else from it."""

# What waiting for an idle device and recording an event may cost, with room to spare.
_SYNCHRONIZATION_S = 50e-6


class CudaDevice(LibraryDevice, ABC):
    """The current CUDA device. Once it is open, `name` is the card's."""

    name = "cuda"

    def probe(self) -> None:
        super().probe()
        try:
            ctypes.CDLL("libcuda.so.1")
        except OSError:
            raise Unavailable(f"there is no NVIDIA driver. {self.needs}") from None

    def time(self, run: Callable[[], object]) -> float:
        start, end, idle = self._event(), self._event(), self._event()
        self.synchronize()
        # The host gets ahead while the flush runs, which hides the time that Python takes to start a kernel.
        self._flush_cache()
        start.record()
        run()
        end.record()
        self.synchronize()
        idle.record()
        idle.synchronize()
        own, whole = (self._milliseconds(start, event) / 1000 for event in (end, idle))
        # An event sees one stream. If another was still busy, the time runs until the device is idle.
        return whole if whole - own > _SYNCHRONIZATION_S else own

    @abstractmethod
    def _event(self) -> Any:
        """A CUDA event that keeps time, with `record` and `synchronize`."""

    @abstractmethod
    def _milliseconds(self, start: Any, end: Any) -> float:
        """The time between two events."""

    @abstractmethod
    def _flush_cache(self) -> None:
        """Start overwriting L2, and do not wait."""
