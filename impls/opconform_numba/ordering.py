"""ONNX's TopK and CumSum, on floats."""

import math
from functools import partial

import numpy as np

from opconform_numba import allocation, backend
from opconform_numba.arrays import FLOATS, Array, Number, Span
from opconform_numba.compiler.arithmetic import like, lowest_one
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.lanes import zero_lanes
from opconform_numba.compiler.memory import zero_of
from opconform_numba.compiler.vectors import (
    bits_above,
    filled,
    last_lane,
    read_lanes,
    running_sums,
    write_lanes,
)
from opconform_numba.loops.rows import LANES, WIDE, along
from opconform_numba.threads import evenly, run


def _is_worse(key: Number, position: int, other: Number, other_position: int) -> bool:
    return bool((key < other) | ((key == other) & (position > other_position)))


def _sink(heap: tuple[Span, Span], root: int, size: int, place: int, key: Number, position: int) -> None:
    """Puts an element at `place` or below it, in a heap from `root` on whose worst element comes first."""
    keys, positions = heap
    while 2 * place + 1 < size:
        left = root + 2 * place + 1
        right = min(left + 1, root + size - 1)
        child = left + _is_worse(keys[right], positions[right], keys[left], positions[left])
        if _is_worse(key, position, keys[child], positions[child]):
            break
        keys[root + place], positions[root + place], place = keys[child], positions[child], child - root
    keys[root + place], positions[root + place] = key, position


@loop
def _select(start: int, stop: int, heap: tuple[Span, Span], x: Span, width: int, k: int, sign: int) -> None:
    """The results serve as a heap of the best so far. Its worst rules out most elements, many at a time."""
    (keys, positions), factor = heap, like(zero_of(x), sign)
    worst = filled(zero_lanes(x, WIDE), -sign * math.inf)
    for row in range(start, stop):
        first, root = row * width, row * k
        for at in range(k - 1, -1, -1):
            _sink(heap, root, k, at, x[first + at] * factor, at)
        for block in range(k, width, WIDE):
            bits = bits_above(read_lanes(x, first + block, first + width, worst) * factor, keys[root])
            while bits:
                at, bits = block + lowest_one(bits), bits & (bits - 1)
                if x[first + at] * factor > keys[root]:
                    _sink(heap, root, k, 0, x[first + at] * factor, at)
        for size in range(k - 1, -1, -1):
            at = positions[root]
            _sink(heap, root, size, 0, keys[root + size], positions[root + size])
            keys[root + size], positions[root + size] = x[first + at], at


@backend.kernel("onnx:TopK", "dense", dtypes=FLOATS)
def top(x: Array, *, K: tuple[int], axis: int, largest: bool, sorted: bool) -> tuple[Array, ...]:
    rows = x.swapaxes(axis, -1)
    shape, width = (*rows.shape[:-1], K[0]), rows.shape[-1]
    heap = np.empty(shape, x.dtype), np.empty(shape, np.int64)
    run(_select, evenly(x.size // width, x.size), heap, rows, width, K[0], 1 if largest else -1)
    return tuple([np.ascontiguousarray(one.swapaxes(axis, -1)) for one in heap])


@loop
def _accumulate(start: int, stop: int, out: Span, x: Span, width: int, skipped: int) -> None:
    zeros = zero_lanes(x, LANES)
    for row in range(start, stop):
        first, end, total = row * width, (row + 1) * width, zero_of(x)
        out[first] = total
        for at in range(first, end - skipped, LANES):
            sums = running_sums(read_lanes(x, at, end, zeros))
            write_lanes(out, at + skipped, end, sums + total)
            total += last_lane(sums)


def _sums_of_rows(x: Array, exclusive: bool, reverse: bool) -> Array:
    if reverse:
        return _sums_of_rows(x[..., ::-1], exclusive, False)[..., ::-1].copy()
    out, width = allocation.empty(x.shape, x.dtype), x.shape[-1]
    if x.size:
        run(_accumulate, evenly(x.size // width, x.size), out, x, width, int(exclusive))
    return out


@backend.kernel("onnx:CumSum", "dense", dtypes=FLOATS)
def cumulative_sum(x: Array, *, axis: int, exclusive: bool, reverse: bool) -> Array:
    return along(axis, partial(_sums_of_rows, exclusive=exclusive, reverse=reverse), x)
