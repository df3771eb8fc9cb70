"""Positions along an axis: from index inputs, as sorted sets, and looked up among stored rows."""

import numpy as np

from opconform import OperatorError
from opconform_numba.arrays import Array, Span, as_offsets
from opconform_numba.compiler.arithmetic import truncated, zero_unless
from opconform_numba.compiler.jit import loop
from opconform_numba.threads import evenly, run

_CLIP, _WRAP, _RAISE, _RAISE_AFTER_TRUNCATION = range(4)
_MODES = {"clip": _CLIP, "wrap": _WRAP, "raise": _RAISE, "raise after truncation": _RAISE_AFTER_TRUNCATION}

_TABLE_RATIO = 16
"""A table as long as the axis replaces sorting and searching if it is at most this many times the input."""


@loop
def _resolve(start: int, stop: int, out: Span, indices: Span, length: int, mode: int) -> int:
    """Returns the place of the first index that is refused, or -1."""
    last = length - 1
    for at in range(start, stop):
        index = indices[at]
        position = truncated(index)
        if mode == _CLIP:
            position = max(min(position, last), 0)
        elif position < 0 or position > last:
            if mode != _WRAP:
                return at
            position %= length
        elif mode == _RAISE and (index < 0 or (position == last and index != position)):
            return at
        out[at] = position
    return -1


def positions_of(indices: Array, length: int, mode: str) -> Array:
    """An index input of any type and shape, as a flat int64 array within the axis."""
    positions = np.empty(indices.size, np.int64)
    for refused in run(
        _resolve, evenly(indices.size, indices.size), positions, indices, length, _MODES[mode]
    ):
        if refused >= 0:
            raise OperatorError(
                f"index {indices.flat[refused]} is out of range for an axis of length {length}"
            )
    return positions


@loop
def _mark(seen: Span, positions: Span) -> None:
    for at in range(len(positions)):
        seen[positions[at]] = 1


def distinct(positions: Array, length: int) -> Array:
    """The positions that occur, sorted, in int64."""
    if length > _TABLE_RATIO * len(positions):
        ordered = np.sort(positions)
        return as_offsets(ordered[np.diff(ordered, prepend=-1) != 0])
    seen = np.zeros(length, np.int8)
    _mark(seen, positions)
    return np.flatnonzero(seen.view(bool))


@loop
def _look_up(start: int, stop: int, out: Span, positions: Span, table: Span) -> None:
    for at in range(start, stop):
        out[at] = table[positions[at]]


def lower_bound(ordered: Span, start: int, stop: int, key: int) -> int:
    """For loops: the first place in the range that holds at least `key`, or `stop`."""
    count = stop - start
    while count > 0:
        # Only the count decides when this ends, so the unpredictable comparison is never a branch.
        start += zero_unless(ordered[start + (count >> 1)] < key, count - (count >> 1))
        count >>= 1
    return start


@loop
def _search(start: int, stop: int, out: Span, positions: Span, stored: Span) -> None:
    for at in range(start, stop):
        slot = lower_bound(stored, 0, len(stored), positions[at])
        out[at] = slot if slot < len(stored) and stored[slot] == positions[at] else -1


def locate(positions: Array, stored: Array, length: int) -> Array:
    """The slot of each position in the sorted set `stored`, or -1. The result has the positions' type."""
    if len(stored) == length:
        return positions
    slots, edges = np.empty(len(positions), positions.dtype), evenly(len(positions), len(positions))
    if length > _TABLE_RATIO * len(positions):
        run(_search, edges, slots, positions, as_offsets(stored))
    else:
        table = np.full(length, -1, np.int64)
        table[stored] = np.arange(len(stored))
        run(_look_up, edges, slots, positions, table)
    return slots
