"""Launching a kernel whose threads keep a row in their registers. held_row.cuh is the other half."""

from collections.abc import Iterable
from typing import Any

from opconform_cupy.runtime.cuda_kernel import CudaKernel
from opconform_cupy.runtime.gpu import BLOCK, WARP, Gpu
from opconform_cupy.runtime.parameters import Array

PACKED_OR_NOT = ("true", "false")

_PACK_BYTES = 16
_HELD_PACKS, _HELD_ELEMENTS = 4, 16
_LARGEST_BLOCK = 1024


def launch_over_rows(
    gpu: Gpu, kernel: CudaKernel, rows: int, length: int, streamed: Iterable[Array | None], *arguments: Any
) -> None:
    """`streamed` are the arrays that it walks along a row, all of one dtype. Its last two parameters are
    the number of rows and their length.
    """
    arrays = [array for array in streamed if array is not None]
    dtype, offsets = arrays[0].dtype, [length * arrays[0].itemsize, *map(gpu.address, arrays)]
    is_packed = all(offset % _PACK_BYTES == 0 for offset in offsets)
    held = _HELD_PACKS * _PACK_BYTES // dtype.itemsize if is_packed else _HELD_ELEMENTS
    across, down = _block(max(-(-length // held), 1))
    blocks = min(-(-rows // down), gpu.max_blocks)
    gpu.launch(
        kernel[dtype, "true" if is_packed else "false"], blocks, (across, down), *arguments, rows, length
    )


def _block(threads: int) -> tuple[int, int]:
    """The threads of a row and the rows of a block, for a row that has work for this many threads."""
    if threads > WARP:
        return min(-(-threads // WARP) * WARP, _LARGEST_BLOCK), 1
    across = 1 << (threads - 1).bit_length()
    return across, BLOCK // across
