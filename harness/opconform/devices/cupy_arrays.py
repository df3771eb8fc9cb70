"""CuPy's arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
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
        # `cupy.array` goes through pinned memory, which it rounds up to a power of two and never frees.
        placed = self._module.empty(array.shape, array.dtype)
        placed.set(np.asarray(array))
        self._module.cuda.get_current_stream().synchronize()
        return placed

    def download(self, array: Array) -> np.ndarray[Any, Any]:
        if self._own(array).flags.c_contiguous or array.itemsize > 8:
            return np.asarray(array.get())
        # CuPy compiles a kernel to gather a strided view. One for each width serves every dtype.
        bits = np.asarray(array.view(f"u{array.itemsize}").get())
        return np.asarray(bits.view(array.dtype))

    def can_hold(self, dtype: np.dtype[Any]) -> bool:
        """CuPy has no 8-bit floats, and has bfloat16 only with NumPy 2.1.2 or later."""
        try:
            self._module.empty(0, dtype)
        except ValueError:
            return False
        return True

    def synchronize(self) -> None:
        self._module.cuda.runtime.deviceSynchronize()

    def free_bytes(self) -> int:
        return int(self._module.cuda.runtime.memGetInfo()[0])

    @contextmanager
    def limited_to(self, more_bytes: int) -> Iterator[None]:
        pool = self._module.get_default_memory_pool()
        before, limit = pool.get_limit(), pool.total_bytes() + more_bytes
        pool.set_limit(size=min(before or limit, limit))  # A limit of 0 stands for none.
        try:
            yield
        finally:
            pool.set_limit(size=before)

    def _pooled_bytes(self) -> int:
        return int(self._module.get_default_memory_pool().total_bytes())

    def _release_pool(self) -> None:
        self._module.get_default_memory_pool().free_all_blocks()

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
