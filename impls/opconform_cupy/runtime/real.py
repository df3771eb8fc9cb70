"""A real GPU. Every call into CuPy is in this file, or in the harness's CupyDevice."""

import importlib
from collections.abc import Sequence
from functools import partial
from typing import Any

from opconform.devices.cupy_arrays import CupyDevice
from opconform_cupy.runtime.cuda_kernel import Instance
from opconform_cupy.runtime.gpu import Dim3, Gpu, Launcher
from opconform_cupy.runtime.nvrtc import compile_cubin, toolkit
from opconform_cupy.runtime.parameters import Array


class RealGpu(CupyDevice, Gpu):
    needs = (
        "It needs an NVIDIA GPU with CUDA 13, and CuPy with its libraries: "
        "pip install cupy-cuda13x nvidia-cublas cuda-bindings nvidia-cuda-nvrtc nvidia-cuda-runtime. "
        "The backend cupy-emulated needs neither"
    )

    def open(self) -> None:
        super().open()
        toolkit()
        # Several waves of blocks, so that one that finishes early leaves no multiprocessor idle.
        self.max_blocks = 64 * self._module.cuda.Device().attributes["MultiProcessorCount"]

    def address(self, array: Array) -> int:
        return int(self._own(array).data.ptr)

    def empty(self, shape: int | Sequence[int], dtype: Any) -> Array:
        return self._module.empty(shape, dtype)

    def clear(self, array: Array) -> Array:
        array.data.memset_async(0, array.nbytes)
        return array

    def cumsum(self, counts: Array) -> Array:
        return self._module.cumsum(counts)

    def sort(self, keys: Array) -> Array:
        return self._module.sort(keys)

    def matmul(self, left: Array, right: Array) -> Array:
        # `cupy.matmul` computes a 1×1 result with kernels of its own, which flush subnormals.
        product = self.empty((left.shape[0], right.shape[1]), left.dtype)
        return importlib.import_module("cupy.cublas").gemm("N", "N", left, right, out=product)

    def _load(self, batch: Sequence[Instance]) -> list[Launcher]:
        cuda = self._module.cuda
        cubin = compile_cubin(batch, f"sm_{cuda.Device().compute_capability}")
        module = cuda.Module()
        module.load(cubin.image)
        return [partial(self._start, module.get_function(symbol)) for symbol in cubin.symbols]

    def _start(self, function: Any, grid: Dim3, block: Dim3, packed: int) -> None:
        # The driver gets the same bytes as the emulator does, and CuPy converts no argument.
        cuda = self._module.cuda
        cuda.driver.launchKernel(function.ptr, *grid, *block, 0, cuda.get_current_stream().ptr, packed, 0)
