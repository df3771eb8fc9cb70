"""Index inputs and sets of rows. For `marks` and `starts`, see indices.cu."""

import math
from enum import IntEnum

import numpy as np

from opconform import OperatorError
from opconform_cupy.primitives.declarations import NUMBERS, WORD_OF_SIZE, WORDS, declare
from opconform_cupy.primitives.layout import contiguous
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array, DType

_RESOLVE = declare("indices.cu", "resolve", NUMBERS)
_LOCATE = declare("indices.cu", "locate")
_MARK_LISTED = declare("indices.cu", "mark_listed")
_MARK_CHANGES = declare("indices.cu", "mark_changes")
_LIST_MARKED = declare("indices.cu", "list_marked")
_GATHER = declare("move.cu", "gather", WORDS)

_WORDS_IN_FLIGHT = 4


class Mode(IntEnum):
    CLIP = 0
    WRAP = 1
    RAISE = 2
    RAISE_AFTER_TRUNCATION = 3


def index_dtype(*limits: int) -> DType:
    """The narrower index type that holds all these."""
    return np.dtype(np.int32 if max(limits) < 2**31 else np.int64)


def resolved(gpu: Gpu, indices: Array, length: int, mode: Mode) -> Array:
    """An index input of any type and shape, as an int64 vector of places on an axis."""
    indices = contiguous(gpu, indices)
    positions = gpu.empty(indices.size, np.int64)
    culprit = gpu.zeros(1, np.int64) if mode >= Mode.RAISE else None
    gpu.launch_over(
        indices.size, _RESOLVE[indices.dtype], positions, culprit, indices, indices.size, length, mode
    )
    if culprit is not None and (after := gpu.last(culprit)):
        index = gpu.download(indices.reshape(-1)[after - 1 : after]).item()
        raise OperatorError(f"index {index} is out of range for an axis of length {length}")
    return positions


def slots_of(gpu: Gpu, keys: Array | int, rows: Array) -> Array:
    """The place of each key in the sorted `rows`, or -1. A number stands for the keys below it."""
    listed, size = (None, keys) if isinstance(keys, int) else (keys, keys.size)
    slots = gpu.empty(size, np.int64)
    gpu.launch_over(size, _LOCATE, slots, listed, size, rows, rows.size)
    return slots


def new_marks(gpu: Gpu, size: int) -> Array:
    return gpu.zeros(size + 1, np.int64)


def marked(gpu: Gpu, marks: Array, labels: Array | None = None) -> Array:
    """The marked places in order, or their labels."""
    starts = gpu.cumsum(marks)
    listed = gpu.empty(gpu.last(starts), np.int64)
    gpu.launch_over(marks.size - 1, _LIST_MARKED, listed, starts, labels, marks.size - 1)
    return listed


def distinct(gpu: Gpu, positions: Array, length: int) -> Array:
    """The places that occur, in order, on an axis that may be huge."""
    if length <= max(8 * positions.size, 1 << 20):
        return distinct_by_marks(gpu, positions, length)
    ordered, marks = gpu.sort(positions), new_marks(gpu, positions.size)
    gpu.launch_over(ordered.size, _MARK_CHANGES, marks, ordered, ordered.size)
    return marked(gpu, marks, ordered)


def distinct_by_marks(gpu: Gpu, positions: Array, length: int) -> Array:
    """As `distinct`, with no sort but with memory for the whole axis. A position of -1 is left out."""
    marks = new_marks(gpu, length)
    gpu.launch_over(positions.size, _MARK_LISTED, marks, positions, positions.size)
    return marked(gpu, marks)


def gather_into(gpu: Gpu, target: Array, table: Array, positions: Array, axis: int) -> Array:
    slice_bytes = math.prod(table.shape[axis + 1 :]) * table.itemsize
    word = math.gcd(16, slice_bytes, gpu.address(target), gpu.address(table))
    size = target.size * target.itemsize // word
    extents = positions.size, table.shape[axis], slice_bytes // word, size
    gpu.launch_over(
        -(-size // _WORDS_IN_FLIGHT), _GATHER[WORD_OF_SIZE[word]], target, table, positions, *extents
    )
    return target


def rows_at(gpu: Gpu, table: Array, positions: Array) -> Array:
    target = gpu.empty((positions.size, *table.shape[1:]), table.dtype)
    return gather_into(gpu, target, contiguous(gpu, table), positions, 0)
