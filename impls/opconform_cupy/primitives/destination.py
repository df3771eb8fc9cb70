"""Where a dense result goes, under each write request."""

from collections.abc import Sequence
from dataclasses import dataclass

from opconform_cupy.primitives.declarations import NARROW, NUMBERS, declare
from opconform_cupy.primitives.layout import Tensor, contiguous, copy_into, pack_count
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array, DType, compute_dtype

_WIDEN = declare("sums.cu", "widen", NARROW)
_NARROW = declare("sums.cu", "narrow", NUMBERS)
_CHANGE_PRECISION = declare("sums.cu", "change_precision", ("float32", "float64"), ("float32", "float64"))


def widened(gpu: Gpu, array: Array) -> Array:
    """The values, contiguous and in their compute type."""
    array = contiguous(gpu, array)
    if compute_dtype(array.dtype) == array.dtype:
        return array
    wide = gpu.empty(array.shape, compute_dtype(array.dtype))
    gpu.launch_over(pack_count(array), _WIDEN[array.dtype], wide, array, array.size)
    return wide


def as_float(gpu: Gpu, array: Array, dtype: DType) -> Array:
    """The floats in this type, and contiguous. An array that is both already is returned as it is."""
    if array.dtype == dtype:
        return contiguous(gpu, array)
    wide = widened(gpu, array)
    if wide.dtype != compute_dtype(dtype):
        source, wide = wide, gpu.empty(array.shape, compute_dtype(dtype))
        gpu.launch_over(wide.size, _CHANGE_PRECISION[wide.dtype, source.dtype], wide, source, wide.size)
    return Destination(gpu).deliver(wide, dtype)


@dataclass(frozen=True, eq=False)
class Destination:
    """Without `out`, a new array. Kernels write to what `open` gives, and `close` gives the result."""

    gpu: Gpu
    out: Tensor = None
    request: str = "write"

    @property
    def adds(self) -> bool:
        return self.request == "add"

    def open(self, shape: Sequence[int], dtype: DType) -> Array:
        """A contiguous array, which holds the old values if the request adds."""
        if self.out is not None and (self.adds or self.out.flags.c_contiguous):
            return contiguous(self.gpu, self.out)
        return self.gpu.empty(shape, dtype)

    def close(self, written: Array) -> Array:
        return written if self.out is None or written is self.out else copy_into(self.gpu, self.out, written)

    def open_sums(self, shape: Sequence[int], dtype: DType) -> Array:
        """An array in the compute type for kernels to add to. It goes to `close_sums`."""
        if compute_dtype(dtype) != dtype:
            return self.gpu.zeros(shape, compute_dtype(dtype))
        return self.open(shape, dtype) if self.adds else self.gpu.clear(self.open(shape, dtype))

    def close_sums(self, sums: Array, dtype: DType) -> Array:
        return self.close(sums) if sums.dtype == dtype else self.deliver(sums, dtype)

    def deliver(self, result: Array, dtype: DType) -> Array:
        """Carry out the request with a new array, which is in `dtype` or in its compute type."""
        if result.dtype == dtype and not self.adds:
            return self.close(contiguous(self.gpu, result) if self.out is None else result)
        target = self.open(result.shape, dtype)
        wide = widened(self.gpu, result)
        self.gpu.launch_over(pack_count(target), _NARROW[dtype], target, self.adds, wide, target.size)
        return self.close(target)
