"""Adding slices at positions that may repeat."""

import numpy as np

from opconform_numba.arrays import Array, Shape, Span, aligned, around, compute_dtype
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import prefetch
from opconform_numba.loops.movement import LOOKAHEAD
from opconform_numba.threads import evenly, run


@loop
def _add_elements(start: int, stop: int, sums: Span, values: Span, positions: Span, length: int) -> None:
    count = len(positions)
    for outer in range(start, stop):
        for pick in range(count):
            sums[outer * length + positions[pick]] += values[outer * count + pick]


@loop
def _add_runs(
    start: int, stop: int, sums: Span, values: Span, positions: Span, length: int, width: int
) -> None:
    """Each range owns its slices of `sums`, so no update is lost and the order is always the same."""
    count = len(positions)
    for outer in range(start // length, (stop + length - 1) // length):
        for pick in range(count):
            ahead = min(pick + 2 * LOOKAHEAD, count - 1)
            if start <= outer * length + positions[ahead] < stop:
                prefetch(sums, (outer * length + positions[ahead]) * width, width)
                prefetch(values, (outer * count + ahead) * width, width)
            target = outer * length + positions[pick]
            if start <= target < stop:
                for column in range(width):
                    sums[target * width + column] += values[(outer * count + pick) * width + column]


def scatter_add(values: Array, positions: Array, shape: Shape, axis: int) -> Array:
    """Zeros in the compute type, plus each slice of `values` at its position along the axis."""
    sums = aligned(np.zeros, shape, compute_dtype(values.dtype))
    outer, length, inner = around(shape, axis)
    if values.size and inner == 1:
        run(_add_elements, evenly(outer, values.size), sums, values, positions, length)
    elif values.size:
        edges = evenly(outer * length, values.size, per_thread=1)
        run(_add_runs, edges, sums, values, positions, length, inner)
    return sums
