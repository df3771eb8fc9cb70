"""Where a backend's arrays live."""

import importlib
import importlib.util
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opconform.errors import Unavailable


class Device:
    """The host. Subclass it, and pass an instance to `Backend`, for arrays that live elsewhere.

    The harness makes strided views and guard bands from one uploaded buffer, so a device's arrays
    must have `shape`, slicing, `reshape`, `swapaxes` and `array[...] = other`, all without copying.
    """

    name = "cpu"
    negative_strides = True
    """Whether a slice may step backwards. If not, no case has a reversed view."""
    guard_bands = True
    """Whether a check puts each array between guard bands. They hide stray reads from a memory checker."""

    def upload(self, array: np.ndarray[Any, Any]) -> Any:
        """A device array with the values of a contiguous host array."""
        return array

    def download(self, array: Any) -> np.ndarray[Any, Any]:
        """A host array with the values of a device array. Raises TypeError for anything else."""
        if not isinstance(array, np.ndarray | np.generic):
            hint = "; for another library's arrays, give `arrays`" * hasattr(array, "__dlpack__")
            raise TypeError(f"a {type(array).__name__} is not a numpy.ndarray{hint}")
        return np.asarray(array)

    def overwrite(self, target: Any, array: np.ndarray[Any, Any]) -> None:
        """Give a device array the values of a contiguous host array. Raises ValueError if it is read-only."""
        target[...] = self.upload(array)

    def synchronize(self) -> None:
        """Wait for all work on the whole device. If this raises, the worker is replaced."""

    def time(self, run: Callable[[], object]) -> float:
        """The seconds that one call of `run` takes, with all the work that it starts."""
        self.synchronize()
        start = time.perf_counter()
        run()
        self.synchronize()
        return time.perf_counter() - start


@dataclass(frozen=True)
class CallDtypes:
    inputs: frozenset[str]
    results: frozenset[str]


class LibraryDevice(Device):
    """The arrays of a library that may be missing, and is imported on first use."""

    library: str
    """As its makers spell it. Its module has that name in lower case."""
    needs: str
    """What to do if it is unavailable."""
    on_host = False
    is_emulated = False
    flushes_to_zero = False
    """Whether the library treats subnormal numbers as zero, whatever a kernel does."""

    def probe(self) -> None:
        """Raise `Unavailable` if something is plainly missing. This imports nothing."""
        if importlib.util.find_spec(self.library.lower()) is None:
            raise Unavailable(f"{self.library} is not installed. {self.needs}")

    def open(self) -> None:
        """Get ready for the first kernel, or raise `Unavailable`."""

    def can_hold(self, dtype: np.dtype[Any]) -> bool:
        """Whether the library has arrays of this type."""
        return True

    def tidy(self) -> None:
        """Let go of what the library has kept from earlier cases of a check."""

    def running(self, kernel: Callable[[], Any], dtypes: CallDtypes) -> Callable[[], Any]:
        """The call of a kernel, with whatever the library needs around it."""
        return kernel

    @cached_property
    def _module(self) -> Any:
        try:
            return importlib.import_module(self.library.lower())
        except (ImportError, OSError) as error:
            raise Unavailable(f"{self.library} does not import ({error}). {self.needs}") from None


class ImmutableDevice(LibraryDevice):
    """Its arrays cannot be written to and have no views, so each array is uploaded whole and anew."""

    negative_strides = False

    def overwrite(self, target: Any, array: np.ndarray[Any, Any]) -> None:
        raise ValueError(f"an array of {self.library} is read-only")


def is_host(device: Device) -> bool:
    """Whether its arrays lie in the process's own memory, and may repeat an element with a stride of 0."""
    return device.on_host if isinstance(device, LibraryDevice) else type(device).upload is Device.upload


def shared_with(device: Device, array: np.ndarray[Any, Any]) -> Any:
    """An array of a host device's library, on the same memory."""
    return getattr(device, "adopt", np.asarray)(array)
