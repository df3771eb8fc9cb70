"""All that host code may ask of a GPU, real or emulated."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opconform import Device
from opconform_cupy.runtime.cuda_kernel import CudaKernel, Instance
from opconform_cupy.runtime.parameters import Array

Dim3: TypeAlias = tuple[int, ...]
Launcher: TypeAlias = Callable[[Dim3, Dim3, int], None]
"""Starts a kernel, given its grid, its block and its packed arguments."""

BLOCK = 256
WARP = 32
_GRID_LIMITS = (2**31 - 1, 65535, 65535)
_BLOCK_LIMITS = (1024, 1024, 64)

# An instantiation has one buffer for its arguments, and the emulator one scheduler.
_launching = threading.Lock()


class Gpu(Device, ABC):
    max_blocks: int
    """The most blocks that `launch_over` starts."""

    def __init__(self) -> None:
        self._launchers: dict[Instance, Launcher] = {}

    def launch(
        self, kernel: CudaKernel | Instance, grid: int | Dim3, block: int | Dim3, *arguments: Any
    ) -> None:
        """Check the arguments against the kernel's signature, and start it. An empty grid runs nothing."""
        instance = kernel[()] if isinstance(kernel, CudaKernel) else kernel
        grid, block = _dim3("grid", grid, _GRID_LIMITS), _dim3("block", block, _BLOCK_LIMITS)
        if not 0 < math.prod(block) <= 1024:
            raise ValueError(f"a block has 1 to 1024 threads, not {math.prod(block)}")
        with _launching:
            packed = instance.pack(self.address, arguments)
            if 0 in grid:
                return
            if instance not in self._launchers:
                self._launchers.update(zip(instance.batch, self._load(instance.batch), strict=True))
            self._launchers[instance](grid, block, packed)

    def launch_over(self, threads: int, kernel: CudaKernel | Instance, *arguments: Any) -> None:
        """Launch a grid-stride kernel, in blocks of 256, that has work for this many threads."""
        self.launch(kernel, min(-(-threads // BLOCK), self.max_blocks), BLOCK, *arguments)

    def last(self, array: Array) -> int:
        """The last of some integers, such as the total of a running sum. This waits for the device."""
        return int(self.download(array[-1:])[0])

    @abstractmethod
    def probe(self) -> None:
        """Raise `Unavailable` if something that this needs is missing. This is quick."""

    @abstractmethod
    def open(self) -> None:
        """Get ready for the first kernel."""

    @abstractmethod
    def address(self, array: Array) -> int:
        """Where the first element is. Raises TypeError for anything but this device's array."""

    @abstractmethod
    def empty(self, shape: int | Sequence[int], dtype: Any) -> Array:
        """A contiguous array, aligned to 256 bytes and not cleared."""

    @abstractmethod
    def clear(self, array: Array) -> Array:
        """Fill a contiguous array with zeros, and return it."""

    def zeros(self, shape: int | Sequence[int], dtype: Any) -> Array:
        return self.clear(self.empty(shape, dtype))

    @abstractmethod
    def cumsum(self, counts: Array) -> Array:
        """The running sum of an int64 vector."""

    @abstractmethod
    def sort(self, keys: Array) -> Array:
        """A sorted copy of an integer vector."""

    @abstractmethod
    def matmul(self, left: Array, right: Array) -> Array:
        """The product of two float32 or float64 matrices that are not empty."""

    @abstractmethod
    def _load(self, batch: Sequence[Instance]) -> list[Launcher]:
        """Compile some instantiations of one kernel, or fetch them from the cache."""


def _dim3(name: str, given: int | Dim3, limits: Dim3) -> Dim3:
    if type(given) is int and 0 <= given <= limits[0]:
        return given, 1, 1
    lengths = tuple(given) if isinstance(given, tuple | list) else (given,)
    if len(lengths) > 3 or any(not 0 <= n <= limit for n, limit in zip(lengths, limits, strict=False)):
        raise ValueError(f"a {name} is at most {limits}, not {given}")
    return (*lengths, 1, 1, 1)[:3]
