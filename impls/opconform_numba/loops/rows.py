"""What the loops over the rows of a dense array share. A row is `values[first:end]`."""

import math
from collections.abc import Callable

import numpy as np

from opconform_numba.arrays import Array, Number, Span
from opconform_numba.compiler.lanes import store_lanes, sum_of, zero_lanes
from opconform_numba.compiler.memory import prefetch
from opconform_numba.compiler.probabilities import decay
from opconform_numba.compiler.vectors import filled, lanes_at, larger, largest_of, read_lanes, write_lanes

LANES = 16
WIDE = 2 * LANES
"""For a loop that would wait for its own results if it took fewer."""

_NARROW = LANES // 2

AHEAD = 1024
"""How many elements ahead a loop with much arithmetic asks for its input."""


def along(axis: int, compute: Callable[[Array], Array], x: Array) -> Array:
    """`compute` works along the last axis."""
    if axis in (-1, x.ndim - 1):
        return compute(x)
    return np.ascontiguousarray(np.swapaxes(compute(np.swapaxes(x, axis, -1)), axis, -1))


def peak_of(values: Span, first: int, end: int) -> Number:
    """It passes over NaN."""
    peaks = lowest = filled(zero_lanes(values, WIDE), -math.inf)
    last = max(end - WIDE, first)
    for at in range(first, end, WIDE):
        peaks = larger(read_lanes(values, min(at, last), end, lowest), peaks)
    return largest_of(peaks)


def exponentials(
    terms: Span, to: int, limit: int, values: Span, first: int, end: int, peak: Number
) -> Number:
    """Writes `exp(row - peak)` to `terms` from `to` on, perhaps with zeros up to `limit`. Returns its sum."""
    sums, rest, shift, at = zero_lanes(values, WIDE), zero_lanes(values, _NARROW), to - first, first
    while at + WIDE <= end:
        prefetch(values, at + AHEAD, WIDE)
        lanes = decay(lanes_at(values, at, sums) - peak)
        store_lanes(terms, at + shift, lanes)
        sums, at = sums + lanes, at + WIDE
    while at < end:
        few = decay(read_lanes(values, at, end, filled(rest, -math.inf)) - peak)
        write_lanes(terms, at + shift, limit, few)
        rest, at = rest + few, at + _NARROW
    return sum_of(sums) + sum_of(rest)
