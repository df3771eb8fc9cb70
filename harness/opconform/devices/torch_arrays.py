"""torch's tensors, on the CPU or on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from opconform.devices.cuda import FLUSH_FACTOR, CudaDevice
from opconform.devices.device import LibraryDevice
from opconform.errors import Unavailable
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import dtype_name, dtype_named, library_of

# Enough elements for torch to share out an operation among its threads.
_PARALLEL_SIZE = 1 << 17


class _TorchDevice(LibraryDevice):
    library = "torch"
    negative_strides = False
    place: str
    """The type of its `torch.device`."""

    def upload(self, array: np.ndarray[Any, Any]) -> Array:
        """Always a copy: memory from torch's allocator has its alignment, and goes back to its pool."""
        torch = self._module
        tensor = torch.empty(array.shape, dtype=getattr(torch, dtype_name(array.dtype)), device="cpu")
        self._as_numpy(tensor)[...] = array
        return tensor.to(self.place)

    def download(self, array: Array) -> np.ndarray[Any, Any]:
        torch = self._module
        if not isinstance(array, torch.Tensor):
            raise TypeError(f"a {type(array).__module__}.{type(array).__name__} is not a torch.Tensor")
        if array.layout != torch.strided:
            raise TypeError(f"its layout is {array.layout}; put its arrays in a container such as Csr")
        if array.device.type != self.place:
            raise TypeError(f"it is on the device '{array.device}', not on '{self.place}'")
        return self._as_numpy(array)

    def overwrite(self, target: Array, array: np.ndarray[Any, Any]) -> None:
        if any(length > 1 and not step for length, step in zip(target.shape, target.stride(), strict=True)):
            raise ValueError("an expanded tensor is read-only")
        # Only this mode may write both to what autograd tracks and to what was made for inference.
        with (torch := self._module).inference_mode():
            # A copy of booleans turns every byte that is not 0 into 1, and so would change a guard band.
            as_bytes = torch.uint8 if target.dtype == torch.bool else target.dtype
            target.view(as_bytes).copy_(self.upload(array).view(as_bytes))

    def _as_numpy(self, tensor: Array) -> np.ndarray[Any, Any]:
        """It shares the memory of a tensor on the CPU."""
        name = str(tensor.dtype).removeprefix("torch.")
        if library_of(name) == "numpy":
            return np.asarray(tensor.numpy(force=True))
        bits = tensor.detach().resolve_neg().view(getattr(self._module, f"int{8 * tensor.element_size()}"))
        return np.asarray(bits.numpy(force=True)).view(dtype_named(name))


class TorchCpu(_TorchDevice):
    needs = "Install it with pip install torch"
    place = "cpu"
    on_host = True

    def adopt(self, array: np.ndarray[Any, Any]) -> Array:
        """A tensor on the array's own memory."""
        torch, name = self._module, dtype_name(array.dtype)
        known = array if library_of(name) == "numpy" else array.view(f"i{array.itemsize}")
        return torch.from_numpy(known).view(getattr(torch, name))

    def open(self) -> None:
        # Threads that first started under a huge case's limit on address space could end the process.
        self._module.ones(_PARALLEL_SIZE, device="cpu")


class TorchCuda(_TorchDevice, CudaDevice):
    needs = "It needs an NVIDIA GPU, and a build of torch with CUDA"
    place = "cuda"

    def open(self) -> None:
        torch = self._module
        if not torch.cuda.is_available():
            raise Unavailable(f"torch {torch.__version__} finds no GPU. {self.needs}")
        try:
            self.name = torch.cuda.get_device_name()
            self.synchronize()
        except RuntimeError as error:
            raise Unavailable(f"torch cannot use the GPU ({error}). {self.needs}") from None

    def synchronize(self) -> None:
        self._module.cuda.synchronize()

    def free_bytes(self) -> int:
        return int(self._module.cuda.mem_get_info()[0])

    @contextmanager
    def limited_to(self, more_bytes: int) -> Iterator[None]:
        cuda = self._module.cuda
        before = cuda.get_per_process_memory_fraction()
        share = (self._pooled_bytes() + more_bytes) / cuda.get_device_properties(self.place).total_memory
        cuda.set_per_process_memory_fraction(min(before, share))
        try:
            yield
        finally:
            cuda.set_per_process_memory_fraction(before)

    def _pooled_bytes(self) -> int:
        return int(self._module.cuda.memory_reserved())

    def _release_pool(self) -> None:
        self._module.cuda.empty_cache()

    def _event(self) -> Any:
        return self._module.cuda.Event(enable_timing=True)

    def _milliseconds(self, start: Any, end: Any) -> float:
        return float(start.elapsed_time(end))

    def _flush_cache(self) -> None:
        self._flushed.zero_()

    @cached_property
    def _flushed(self) -> Array:
        torch = self._module
        size = FLUSH_FACTOR * torch.cuda.get_device_properties(self.place).L2_cache_size
        return torch.empty(size, dtype=torch.uint8, device=self.place)
