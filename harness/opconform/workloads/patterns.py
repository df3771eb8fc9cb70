"""Where a workload's sparse tensors store their entries. Time and memory follow the number of entries."""

import numpy as np

from opconform.spec.schema import Pattern
from opconform.tensors.containers import Array

_ROW_EXPONENT = 0.8
"""Of Zipf's law for the rows' lengths. Web and social graphs lie between 0.5 and 1."""
_COLUMN_SKEW = 3


def draw_cells(rng: np.random.Generator, grid: tuple[int, ...], count: int, pattern: Pattern) -> Array:
    """Exactly `count` flat positions in a grid of rows and columns, sorted and distinct."""
    rows, columns = grid
    if pattern == "uniform" or count == 0:
        return distinct(rng, count, rows * columns)
    lengths = _row_lengths(rows, columns, count, 0 if pattern == "banded" else _ROW_EXPONENT)
    row = np.repeat(np.arange(rows), lengths)
    place = np.arange(count) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    slack = columns - lengths[row]
    if pattern == "banded":
        start = np.clip(((row + 0.5) * columns / rows).astype(np.int64) - lengths[row] // 2, 0, slack)
        return row * columns + start + place
    gaps = (rng.random(count) ** _COLUMN_SKEW * (slack + 1)).astype(np.int64)
    return np.sort(row * columns + gaps) + place


def draw_picks(rng: np.random.Generator, count: int, length: int, pattern: Pattern) -> Array:
    """Indices into an axis, with repeats: anywhere, mostly at its start, or in order."""
    shares = rng.random(count) ** (_COLUMN_SKEW if pattern == "power-law" else 1)
    return ((np.sort(shares) if pattern == "banded" else shares) * length).astype(np.int64)


def distinct(rng: np.random.Generator, count: int, places: int) -> Array:
    if count * 8 >= places:
        return np.sort(rng.permutation(places)[:count])
    # Narrow integers are drawn and sorted in half the time.
    drawn = rng.integers(places - count + 1, size=count, dtype=np.int32 if places < 2**31 else np.int64)
    return np.sort(drawn) + np.arange(count)


def _row_lengths(rows: int, columns: int, count: int, exponent: float) -> Array:
    """Share the entries out among the rows, longest first, which is the worst order for threads."""
    weights = np.arange(1, rows + 1, dtype=np.float64) ** -exponent
    rest = np.cumsum(weights[::-1])[::-1]
    # What does not fit into a full row goes to the others.
    fits = (count - np.arange(rows, dtype=np.float64) * columns) * weights <= columns * rest
    full = int(fits.argmax()) if fits.any() else rows - 1
    lengths, left = np.full(rows, columns), count - full * columns
    edges = np.round(np.cumsum(weights[full:]) * (left / rest[full])).astype(np.int64)
    lengths[full:] = np.minimum(np.diff(edges, prepend=0), columns)
    lengths[np.flatnonzero(lengths < columns)[: count - lengths.sum()]] += 1
    return lengths
