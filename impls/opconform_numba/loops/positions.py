"""Positions along an axis: from index inputs, as sorted sets, and looked up among stored rows."""

import numpy as np

from opconform import OperatorError
from opconform_numba.arrays import Array, Span, as_offsets
from opconform_numba.compiler.arithmetic import count_ones, either, lowest_one, truncated
from opconform_numba.compiler.jit import loop
from opconform_numba.threads import evenly, run

_CLIP, _WRAP, _RAISE, _RAISE_AFTER_TRUNCATION = range(4)
_MODES = {"clip": _CLIP, "wrap": _WRAP, "raise": _RAISE, "raise after truncation": _RAISE_AFTER_TRUNCATION}

_BITMAP_RATIO = 256
"""A bitmap as long as the axis replaces sorting and searching if it is at most this many times the input."""

_SEARCH_STEPS = 32
"""A binary search costs about as much as marking this many positions."""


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
def _mark(start: int, stop: int, words: Span, positions: Span) -> int:
    """Sets a bit for each position, and counts the bits. Each word is followed by the count before it."""
    for at in range(start, stop):
        words[positions[at] >> 6 << 1] |= 1 << (positions[at] & 63)
    count = 0
    for at in range(0, len(words), 2):
        words[at + 1] = count
        count += count_ones(words[at])
    return count


def _bitmap(positions: Array, length: int) -> tuple[Array, int]:
    words = np.zeros(2 * -(-length // 64), np.int64)
    return words, _mark(0, len(positions), words, positions)


@loop
def _list_marked(start: int, stop: int, out: Span, words: Span) -> None:
    for number in range(start, stop):
        word, before = words[2 * number], words[2 * number + 1]
        for at in range(before, before + count_ones(word)):
            out[at] = 64 * number + lowest_one(word)
            word &= word - 1


def distinct(positions: Array, length: int) -> Array:
    """The positions that occur, sorted, in int64."""
    if length > _BITMAP_RATIO * len(positions):
        ordered = np.sort(positions)
        return as_offsets(ordered[np.diff(ordered, prepend=-1) != 0])
    words, count = _bitmap(positions, length)
    found = np.empty(count, np.int64)
    run(_list_marked, evenly(len(words) // 2, count), found, words)
    return found


@loop
def _rank(start: int, stop: int, out: Span, positions: Span, words: Span) -> None:
    for at in range(start, stop):
        place, bit = positions[at] >> 6 << 1, positions[at] & 63
        slot = words[place + 1] + count_ones(words[place] & ~(-1 << bit))
        out[at] = slot | ((words[place] >> bit & 1) - 1)


def lower_bound(ordered: Span, start: int, stop: int, key: int) -> int:
    """For loops: the first place in the range that holds at least `key`, or `stop`."""
    count = stop - start
    while count > 0:
        # Only the count decides when this ends, so the unpredictable comparison is never a branch.
        start += either(ordered[start + (count >> 1)] < key, count - (count >> 1), 0)
        count >>= 1
    return start


def row_of(indptr: Span, entry: int) -> int:
    """For loops: the row that holds an entry."""
    return lower_bound(indptr, 0, len(indptr), entry + 1) - 1


@loop
def _accumulate(start: int, stop: int, indptr: Span) -> int:
    total = indptr[start] = 0
    for at in range(start + 1, stop):
        total += indptr[at]
        indptr[at] = total
    return total


def accumulate(indptr: Array) -> int:
    """Turns the rows' lengths in `indptr[1:]` into their offsets, and returns the last."""
    return _accumulate(0, len(indptr), indptr)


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
    if max(length / _BITMAP_RATIO, len(stored) / _SEARCH_STEPS) > len(positions):
        run(_search, edges, slots, positions, as_offsets(stored))
    else:
        run(_rank, edges, slots, positions, _bitmap(stored, length)[0])
    return slots
