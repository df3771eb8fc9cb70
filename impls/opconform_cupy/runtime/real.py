"""A real GPU. Every call into CuPy is in this file."""

import ctypes
import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from opconform import Device, Unavailable
from opconform_cupy.runtime.cuda_kernel import Instance
from opconform_cupy.runtime.gpu import Dim3, Gpu, Launcher
from opconform_cupy.runtime.nvrtc import compile_cubin, toolkit
from opconform_cupy.runtime.parameters import Array

_INSTALL = "pip install '.[cupy]'"
_NEEDS = (
    f"It needs an NVIDIA GPU with CUDA 13, and {_INSTALL} in opconform's source. `cupy-emulated` does not"
)

# What waiting for an idle device and recording an event may cost, with room to spare.
_SYNCHRONIZATION_S = 50e-6


class CupyDevice(Device):
    """The current CUDA device, for any backend whose kernels take and return `cupy.ndarray`."""

    name = "cuda"

    def probe(self) -> None:
        """Raise `Unavailable` without CuPy or a driver. This imports nothing and starts no context."""
        if importlib.util.find_spec("cupy") is None:
            raise Unavailable(f"CuPy is not installed. {_NEEDS}")
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            raise Unavailable(f"there is no NVIDIA driver. {_NEEDS}") from None

    @cached_property
    def _cupy(self) -> Any:
        try:
            cupy = importlib.import_module("cupy")
            cupy.cuda.runtime.deviceSynchronize()
        except (ImportError, RuntimeError) as error:
            raise Unavailable(f"CuPy cannot use a GPU ({error}). {_NEEDS}") from None
        return cupy

    def open(self) -> None:
        """Start the context, or raise `Unavailable`. `name` becomes the card's."""
        cuda = self._cupy.cuda
        self.name = cuda.runtime.getDeviceProperties(cuda.Device().id)["name"].decode()

    def upload(self, array: np.ndarray[Any, Any]) -> Array:
        return self._cupy.array(array, order="C", blocking=True)

    def download(self, array: Array) -> np.ndarray[Any, Any]:
        return np.asarray(self._own(array).get())

    def synchronize(self) -> None:
        self._cupy.cuda.runtime.deviceSynchronize()

    def time(self, run: Callable[[], object]) -> float:
        cuda = self._cupy.cuda
        start, end, idle = cuda.Event(), cuda.Event(), cuda.Event()
        self.synchronize()
        # The host gets ahead while the flush runs, which hides the time that Python takes to start a kernel.
        self._flush.data.memset_async(0, self._flush.nbytes)
        start.record()
        run()
        end.record()
        self.synchronize()
        idle.record()
        idle.synchronize()
        own, whole = (float(cuda.get_elapsed_time(start, event)) / 1000 for event in (end, idle))
        # An event sees one stream. If another was still busy, the time runs until the device is idle.
        return whole if whole - own > _SYNCHRONIZATION_S else own

    @cached_property
    def _flush(self) -> Array:
        """Writing this evicts all else from L2."""
        return self._cupy.empty(8 * self._cupy.cuda.Device().attributes["L2CacheSize"], np.uint8)

    def _own(self, array: Array) -> Array:
        if not isinstance(array, self._cupy.ndarray):
            raise TypeError(f"a {type(array).__module__}.{type(array).__name__} is not a cupy.ndarray")
        return array


class RealGpu(CupyDevice, Gpu):
    def open(self) -> None:
        super().open()
        toolkit()
        # Several waves of blocks, so that one that finishes early leaves no multiprocessor idle.
        self.max_blocks = 64 * self._cupy.cuda.Device().attributes["MultiProcessorCount"]

    def address(self, array: Array) -> int:
        return int(self._own(array).data.ptr)

    def empty(self, shape: int | Sequence[int], dtype: Any) -> Array:
        return self._cupy.empty(shape, dtype)

    def clear(self, array: Array) -> Array:
        array.data.memset_async(0, array.nbytes)
        return array

    def cumsum(self, counts: Array) -> Array:
        return self._cupy.cumsum(counts)

    def sort(self, keys: Array) -> Array:
        return self._cupy.sort(keys)

    def matmul(self, left: Array, right: Array) -> Array:
        # `cupy.matmul` computes a 1×1 result with kernels of its own, which flush subnormals.
        product = self.empty((left.shape[0], right.shape[1]), left.dtype)
        return importlib.import_module("cupy.cublas").gemm("N", "N", left, right, out=product)

    def _load(self, batch: Sequence[Instance]) -> list[Launcher]:
        cuda = self._cupy.cuda
        cubin = compile_cubin(batch, f"sm_{cuda.Device().compute_capability}")
        module = cuda.Module()
        module.load(cubin.image)
        return [partial(self._start, module.get_function(symbol)) for symbol in cubin.symbols]

    def _start(self, function: Any, grid: Dim3, block: Dim3, packed: int) -> None:
        # The driver gets the same bytes as the emulator does, and CuPy converts no argument.
        cuda = self._cupy.cuda
        cuda.driver.launchKernel(function.ptr, *grid, *block, 0, cuda.get_current_stream().ptr, packed, 0)
