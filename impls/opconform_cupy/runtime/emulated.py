"""A GPU emulated on one CPU thread. NumPy stands in for the three library calls."""

import ctypes
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform_cupy.runtime.cuda_kernel import Instance
from opconform_cupy.runtime.emulated_array import EmulatedArray, memory_of
from opconform_cupy.runtime.gpu import Dim3, Gpu, Launcher
from opconform_cupy.runtime.host_compiler import compiler, load_batch, scheduler
from opconform_cupy.runtime.parameters import Array


class KernelFault(RuntimeError):
    """An emulated kernel did something that is undefined on a GPU."""


class EmulatedGpu(Gpu):
    name = "emulated GPU"
    # Few, so that cases of modest size go round the grid-stride loops.
    max_blocks = 13

    def __init__(self) -> None:
        super().__init__()
        self._exposed: dict[int, EmulatedArray] = {}
        """The arrays whose addresses were taken since the last launch."""

    def probe(self) -> None:
        compiler()

    def open(self) -> None:
        scheduler()

    def upload(self, array: np.ndarray[Any, Any]) -> Array:
        placed = self.empty(array.shape, array.dtype)
        memory_of(placed)[...] = array
        return placed

    def download(self, array: Array) -> np.ndarray[Any, Any]:
        return memory_of(array).copy()

    def address(self, array: Array) -> int:
        memory = memory_of(array)
        self._exposed[id(array)] = array
        # CuPy allocates nothing for an empty array.
        return memory.ctypes.data if array._allocation.bytes.size else 0

    def empty(self, shape: int | Sequence[int], dtype: Any) -> Array:
        return EmulatedArray.allocate(shape, dtype)

    def clear(self, array: Array) -> Array:
        memory = memory_of(array)
        if not memory.flags.c_contiguous:
            raise ValueError("only a contiguous array can be cleared")
        memory[...] = 0
        return array

    def cumsum(self, counts: Array) -> Array:
        return self.upload(np.cumsum(memory_of(counts)))

    def sort(self, keys: Array) -> Array:
        return self.upload(np.sort(memory_of(keys)))

    def matmul(self, left: Array, right: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.upload(memory_of(left) @ memory_of(right))

    def _load(self, batch: Sequence[Instance]) -> list[Launcher]:
        library = load_batch(batch)
        return [partial(self._run, one, library, library[f"entry_{at}"]) for at, one in enumerate(batch)]

    def _run(
        self, instance: Instance, library: ctypes.CDLL, entry: Any, grid: Dim3, block: Dim3, packed: int
    ) -> None:
        arrays, self._exposed = self._exposed, {}
        failure = scheduler()(entry, packed, library.shared_anchor(), (ctypes.c_uint * 6)(*grid, *block))
        if failure:
            raise KernelFault(f"{instance.expression}: {failure.decode()}")
        for array in arrays.values():
            if place := array._allocation.overrun():
                raise KernelFault(f"{instance.expression} wrote {place} of {array!r}")
