"""Sums in 64 bits, where no square of a narrower float overflows, and no sum of narrower integers wraps."""

from enum import IntEnum

import numpy as np

from opconform import Csr
from opconform_cupy.primitives.declarations import NUMBERS, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor
from opconform_cupy.primitives.patterns import entry_threads
from opconform_cupy.runtime.gpu import WARP, Gpu
from opconform_cupy.runtime.parameters import Array, DType

_ROWS = declare("reductions.cu", "power_rows", NUMBERS)
_COLUMNS = declare("reductions.cu", "power_columns", NUMBERS)
_ENTRIES = declare("reductions.cu", "power_entries", NUMBERS)
_FINISH = declare("reductions.cu", "finish", NUMBERS)

# The terms that a warp, or a thread, sums before it makes an atomic add.
_ROW_SPAN = 2048
_COLUMN_SPAN = 64


class Power(IntEnum):
    ITSELF = 0
    MAGNITUDE = 1
    SQUARE = 2


def power_sums(gpu: Gpu, data: Tensor, axis: int, power: Power, scale: float) -> Array:
    """A flat array, from a contiguous csr tensor or from the middle of three contiguous axes."""
    wide = np.int64 if data.dtype.kind in "iu" else np.float64
    if isinstance(data, Csr):
        sums, threads = gpu.zeros(data.shape[1 - axis], wide), entry_threads(data.data.size)
        gpu.launch_over(threads, _ENTRIES[data.dtype], sums, data.data, data, axis == 0, power, scale)
        return sums
    outer, length, inner = data.shape
    sums = gpu.zeros(outer * inner, wide)
    if inner == 1 and length >= WARP:
        spans = -(-length // _ROW_SPAN)
        threads, kernel, extents = outer * spans * WARP, _ROWS, [outer, length, _ROW_SPAN, spans]
    else:
        spans = -(-length // _COLUMN_SPAN)
        threads, kernel, extents = outer * spans * inner, _COLUMNS, [*data.shape, _COLUMN_SPAN, spans]
    gpu.launch_over(threads, kernel[data.dtype], sums, data, *extents, power, scale)
    return sums


def finish_sums(
    gpu: Gpu,
    to: Destination,
    sums: Array,
    dtype: DType,
    *,
    divisor: int = 1,
    root: bool = False,
    rescue: tuple[Array | None, float] = (None, 1),
) -> Array:
    """`rescue` has the same sums from scaled values, and their scale, for those that overflowed."""
    out = to.open(sums.shape, dtype)
    gpu.launch_over(out.size, _FINISH[dtype], out, to.adds, sums, divisor, root, *rescue, out.size)
    return to.close(out)
