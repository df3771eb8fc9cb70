"""What the loops over the rows of a dense array share. A row is `values[first:end]`."""

import math
from collections.abc import Callable

import numpy as np

from opconform_numba.arrays import Array, Lanes, Number, Span
from opconform_numba.compiler.lanes import sum_of, zero_lanes
from opconform_numba.compiler.probabilities import decay
from opconform_numba.compiler.vectors import filled, larger, largest_of, read_lanes, write_lanes

LANES = 16
WIDE = 2 * LANES
"""For a loop that does so little with each element that it would wait for the last result."""


def along(axis: int, compute: Callable[[Array], Array], x: Array) -> Array:
    """`compute` works along the last axis."""
    if axis in (-1, x.ndim - 1):
        return compute(x)
    return np.ascontiguousarray(np.swapaxes(compute(np.swapaxes(x, axis, -1)), axis, -1))


def hidden_lanes(values: Span) -> Lanes:
    return filled(zero_lanes(values, LANES), -math.inf)


def peak_of(values: Span, first: int, end: int) -> Number:
    """It passes over NaN."""
    peaks = lowest = filled(zero_lanes(values, WIDE), -math.inf)
    for at in range(first, end, WIDE):
        peaks = larger(read_lanes(values, at, end, lowest), peaks)
    return largest_of(peaks)


def exponentials(terms: Span, to: int, values: Span, first: int, end: int, peak: Number) -> Number:
    """Writes `exp(row - peak)` to `terms` from `to` on, and returns its sum."""
    sums, shift = zero_lanes(values, LANES), to - first
    for at in range(first, end, LANES):
        lanes = decay(read_lanes(values, at, end, hidden_lanes(values)) - peak)
        write_lanes(terms, at + shift, end + shift, lanes)
        sums += lanes
    return sum_of(sums)
