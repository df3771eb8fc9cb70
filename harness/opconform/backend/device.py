"""Where a backend's arrays live."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np


class Device:
    """The host. Subclass it, and pass an instance to `Backend`, for arrays that live elsewhere.

    The harness makes strided views and guard bands from one uploaded buffer, so a device's arrays
    must have `shape`, slicing, `reshape`, `swapaxes` and `array[...] = other`, all without copying.
    """

    name = "cpu"
    negative_strides = True
    """Whether a slice may step backwards. If not, no case has a reversed view."""

    def upload(self, array: np.ndarray[Any, Any]) -> Any:
        """A device array with the values of a contiguous host array."""
        return array

    def download(self, array: Any) -> np.ndarray[Any, Any]:
        """A host array with the values of a device array. Raises TypeError for anything else."""
        if not isinstance(array, np.ndarray | np.generic):
            raise TypeError(f"a {type(array).__name__} is not a numpy.ndarray")
        return np.asarray(array)

    def synchronize(self) -> None:
        """Wait for all work on the whole device. If this raises, the worker is replaced."""

    def time(self, run: Callable[[], object]) -> float:
        """The seconds that one call of `run` takes, with all the work that it starts."""
        self.synchronize()
        start = time.perf_counter()
        run()
        self.synchronize()
        return time.perf_counter() - start


def is_host(device: Device) -> bool:
    """Whether its arrays are NumPy's own."""
    return type(device).upload is Device.upload
