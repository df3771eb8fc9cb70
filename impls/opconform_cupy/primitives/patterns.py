"""Making sparse patterns: new ones, and the union of two."""

from dataclasses import dataclass, replace

from opconform import Csr
from opconform_cupy.primitives.declarations import declare
from opconform_cupy.primitives.layout import Tensor
from opconform_cupy.primitives.positions import index_dtype, new_marks
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array, DType

_MARK_UNMATCHED = declare("indices.cu", "mark_unmatched")
_MERGE = declare("indices.cu", "merge")

_ENTRIES_PER_LANE = 8
_TILE_BYTES_PER_THREAD = 64


def entry_threads(stored: int) -> int:
    """The threads that `for_entries` has work for."""
    return -(-stored // _ENTRIES_PER_LANE)


def tile_threads(dense: Array) -> int:
    """The threads that `for_expanded` has work for."""
    return int(-(-dense.size * dense.itemsize // _TILE_BYTES_PER_THREAD))


def empty_csr(gpu: Gpu, shape: tuple[int, ...], stored: int, dtype: DType) -> Csr:
    index = index_dtype(stored, *shape)
    return Csr(gpu.empty(stored, dtype), gpu.empty(stored, index), gpu.empty(shape[0] + 1, index), shape)


@dataclass(frozen=True)
class Union:
    tensor: Tensor
    """Its values are yet to be written."""
    lhs_slots: Array
    """For each entry, the entry of lhs that is in its place, or -1."""
    rhs_slots: Array


def union(gpu: Gpu, lhs: Tensor, rhs: Tensor) -> Union:
    """Of two contiguous tensors of one sparse storage type."""
    left, right = lhs.indices.size, rhs.indices.size
    slot = index_dtype(left, right)
    marks, ranks = new_marks(gpu, right), gpu.empty(right, slot)
    gpu.launch_over(entry_threads(right), _MARK_UNMATCHED, marks, ranks, lhs, rhs)
    starts = gpu.cumsum(marks)
    stored = left + gpu.last(starts)
    if isinstance(lhs, Csr):
        both = empty_csr(gpu, lhs.shape, stored, lhs.dtype)
    else:
        indices = gpu.empty(stored, index_dtype(lhs.shape[0]))
        both = replace(lhs, data=gpu.empty((stored, *lhs.shape[1:]), lhs.dtype), indices=indices)
    slots = gpu.empty(stored, slot), gpu.empty(stored, slot)
    threads = max(entry_threads(stored), lhs.shape[0] + 1 if isinstance(lhs, Csr) else 0)
    gpu.launch_over(threads, _MERGE, both, *slots, lhs, rhs, starts, ranks)
    return Union(both, *slots)
