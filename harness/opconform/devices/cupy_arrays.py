"""CuPy's arrays."""

from functools import cached_property
from typing import Any

import numpy as np

from opconform.devices.cuda import FLUSH_FACTOR, CudaDevice
from opconform.errors import Unavailable
from opconform.tensors.containers import Array


class CupyDevice(CudaDevice):
    """For any backend whose kernels take and return `cupy.ndarray`."""

    library = "CuPy"
    needs = "It needs an NVIDIA GPU, and CuPy: pip install cupy-cuda13x"

    def open(self) -> None:
        cuda = self._module.cuda
        try:
            self.synchronize()
        except RuntimeError as error:
            raise Unavailable(f"CuPy cannot use a GPU ({error}). {self.needs}") from None
        self.name = cuda.runtime.getDeviceProperties(cuda.Device().id)["name"].decode()

    def upload(self, array: np.ndarray[Any, Any]) -> Array:
        return self._module.array(array, order="C", blocking=True)

    def download(self, array: Array) -> np.ndarray[Any, Any]:
        return np.asarray(self._own(array).get())

    def synchronize(self) -> None:
        self._module.cuda.runtime.deviceSynchronize()

    def _own(self, array: Array) -> Array:
        if not isinstance(array, self._module.ndarray):
            raise TypeError(f"a {type(array).__module__}.{type(array).__name__} is not a cupy.ndarray")
        return array

    def _event(self) -> Any:
        return self._module.cuda.Event()

    def _milliseconds(self, start: Any, end: Any) -> float:
        return float(self._module.cuda.get_elapsed_time(start, end))

    def _flush_cache(self) -> None:
        self._flushed.data.memset_async(0, self._flushed.nbytes)

    @cached_property
    def _flushed(self) -> Array:
        cupy = self._module
        return cupy.empty(FLUSH_FACTOR * cupy.cuda.Device().attributes["L2CacheSize"], np.uint8)
