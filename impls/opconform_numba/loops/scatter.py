"""Adding slices at positions that may repeat."""

import numpy as np

from opconform import Csr
from opconform_numba.allocation import empty, zeros
from opconform_numba.arrays import Array, Shape, Span, around, compute_dtype, is_integer
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import clear, prefetch
from opconform_numba.loops.movement import LOOKAHEAD
from opconform_numba.loops.products import WIDEST, product_into
from opconform_numba.loops.tiles import writing
from opconform_numba.threads import by_entries, evenly, run, share


@loop
def _add_elements(start: int, stop: int, sums: Span, values: Span, positions: Span, length: int) -> None:
    count = len(positions)
    for outer in range(start, stop):
        for pick in range(count):
            sums[outer * length + positions[pick]] += values[outer * count + pick]


@loop
def _sort_picks(start: int, stop: int, picks: Span, offsets: Span, positions: Span) -> None:
    """A stable counting sort. `offsets` starts as zeros, and ends as where each position's picks begin."""
    for pick in range(start, stop):
        offsets[positions[pick]] += 1
    total = 0
    for position in range(len(offsets)):
        total += offsets[position]
        offsets[position] = total
    for pick in range(stop - 1, start - 1, -1):
        place = offsets[positions[pick]] - 1
        offsets[positions[pick]], picks[place] = place, pick


@loop
def _sum_runs(
    start: int, stop: int, sums: Span, values: Span, picks: Span, offsets: Span, width: int
) -> None:
    count, length, row = len(picks), len(offsets) - 1, start // width
    outer, position = row // length, row % length
    while row * width < stop:
        first, last = max(start, row * width), min(stop, (row + 1) * width)
        clear(sums, first, last - first)
        for place in range(offsets[position], offsets[position + 1]):
            prefetch(values, (outer * count + picks[min(place + LOOKAHEAD, count - 1)]) * width, width)
            shift = (outer * count + picks[place] - row) * width
            for at in range(first, last):
                sums[at] += values[at + shift]
        row, position = row + 1, position + 1
        if position == length:
            outer, position = outer + 1, 0


def scatter_add(values: Array, positions: Array, shape: Shape, axis: int) -> Array:
    """Zeros in the compute type, plus each slice of `values` at its position along the axis."""
    dtype, (outer, length, inner) = compute_dtype(values.dtype), around(shape, axis)
    if inner == 1 or not values.size:
        sums = zeros(shape, dtype)
        if values.size:
            run(_add_elements, evenly(outer, values.size), sums, values, positions, length)
        return sums
    # Sorted by target, each slice of the sums is written once, in order, and by one thread.
    sums, index = empty(shape, dtype), np.int32 if len(positions) < 1 << 31 else np.int64
    picks, offsets = np.empty(len(positions), index), np.zeros(length + 1, index)
    _sort_picks(0, len(positions), picks, offsets, positions)
    if outer == 1 and inner % WIDEST == 0 and not is_integer(dtype):
        picking = Csr(np.ones(len(picks), values.dtype), picks, offsets, (length, len(picks)))
        product_into(sums, picking, values.reshape(len(picks), inner))
        return sums
    edges = by_entries(offsets, inner) if outer == 1 else evenly(outer * length, values.size + sums.size)
    share(writing(_sum_runs, sums, values, picks, offsets, inner), [edge * inner for edge in edges])
    return sums
