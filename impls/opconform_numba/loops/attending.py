"""softmax(Q·Kᵀ + bias)·V a tile of keys at a time, so that the scores never leave the cache.

A query keeps its largest score so far, and the sums of weights and of weighted values relative to that one.
Q is (heads of keys, rows, size), where the rows are those of all the query heads that share the keys.
Each row sees the keys from its `firsts` up to its `ends`, and has its bias from `bias[offsets[row]]` on.
"""

import math
from typing import TypeAlias

from opconform_numba.arrays import Lanes, Number, Span
from opconform_numba.compiler.arithmetic import like
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.lanes import add_scaled, store_lanes, sum_of, zero_lanes
from opconform_numba.compiler.memory import clear, large_scratch, prefetch, scratch_sums, zero_of
from opconform_numba.compiler.probabilities import decay
from opconform_numba.compiler.tasks import TILE
from opconform_numba.compiler.vectors import (
    filled,
    lanes_at,
    larger,
    last_lane,
    read_lanes,
    register_bytes,
)
from opconform_numba.loops.rows import WIDE, exponentials, peak_of

Tensors: TypeAlias = tuple[Span, Span, Span, Span]
"""Y, Q, K and V."""

Seen: TypeAlias = tuple[Span, Span, Span, Span]
"""`firsts`, `ends`, `offsets` and `bias`. The last two may be empty."""

Sizes: TypeAlias = tuple[int, int, int, int]
"""The rows and the keys of a head, and the lengths of a key and of a value."""

BLOCK = register_bytes() // 2
"""The queries that lie side by side, in two registers of float32."""

_STRIP = 6
"""The rows of a product that are summed at once, in twelve registers."""

_KEYS, _FEW_KEYS = 96, 64

LONGEST_HEAD = 256
"""A block of such queries and one more strip fit in a `large_scratch`, and half a block in a tile."""


def _add_product(
    out: Span, rows: int, a: Span, first: int, steps: tuple[int, int], b: Span, depth: int, kept: Lanes
) -> None:
    """`out = out * kept + a @ b`, where `out` and `b` are `BLOCK` wide. `out` has room for a whole strip."""
    across, down = steps
    for top in range(0, rows, _STRIP):
        at, to, left = first + top * across, top * BLOCK, rows - 1 - top
        o1, o2, o3 = min(1, left) * across, min(2, left) * across, min(3, left) * across
        o4, o5 = min(4, left) * across, min(5, left) * across
        s0 = s1 = s2 = s3 = s4 = s5 = zero_lanes(b, BLOCK)
        for term in range(0, depth * BLOCK, BLOCK):
            s0, s1 = add_scaled(s0, a[at], b, term), add_scaled(s1, a[at + o1], b, term)
            s2, s3 = add_scaled(s2, a[at + o2], b, term), add_scaled(s3, a[at + o3], b, term)
            s4, s5 = add_scaled(s4, a[at + o4], b, term), add_scaled(s5, a[at + o5], b, term)
            at += down
        _add_row(out, to, kept, s0)
        _add_row(out, to + BLOCK, kept, s1)
        _add_row(out, to + 2 * BLOCK, kept, s2)
        _add_row(out, to + 3 * BLOCK, kept, s3)
        _add_row(out, to + 4 * BLOCK, kept, s4)
        _add_row(out, to + 5 * BLOCK, kept, s5)


def _add_row(out: Span, at: int, kept: Lanes, sums: Lanes) -> None:
    store_lanes(out, at, lanes_at(out, at, kept) * kept + sums)


def _mask(scores: Span, lane: int, step: int, seen: Seen, row: int, first: int, end: int) -> None:
    """A row's scores for the keys from `first` to `end` are `scores[lane::step]`."""
    firsts, ends, offsets, bias = seen
    if len(bias):
        for key in range(first, end):
            scores[lane + (key - first) * step] += bias[offsets[row] + key]
    for key in range(first, min(firsts[row], end)):
        scores[lane + (key - first) * step] = -math.inf
    for key in range(max(ends[row], first), end):
        scores[lane + (key - first) * step] = -math.inf


def _lowest(like_these: Span) -> Number:
    """The most negative finite number. As a first peak it gives hidden keys no weight, where −∞ gives NaN."""
    zero = zero_of(like_these)
    is_single = like(zero, 1e300) == math.inf
    return like(zero, -3.4028234663852886e38 if is_single else -1.7976931348623157e308)


def _share(total: Number) -> Number:
    """A query that sees no key gives zeros."""
    return total if total == 0 else like(total, 1) / total


@loop
def in_blocks(start: int, stop: int, tensors: Tensors, seen: Seen, sizes: Sizes, scale: float) -> None:
    """The queries of a block lie in the lanes, so the softmax never looks across them."""
    (y, q, k, v), (rows, keys, key_size, value_size) = tensors, sizes
    queries, scores, sums, zeros = large_scratch(k), scratch_sums(k), large_scratch(k), zero_lanes(k, BLOCK)
    blocks, factor = -(-rows // BLOCK), like(zero_of(k), scale)
    for block in range(start, stop):
        head, top = block // blocks, block // blocks * rows + block % blocks * BLOCK
        count, begin, last = min(BLOCK, (head + 1) * rows - top), keys, 0
        for lane in range(BLOCK):
            row = top + min(lane, count - 1)
            begin, last = min(begin, seen[0][row]), max(last, seen[1][row])
            for at in range(key_size):
                queries[at * BLOCK + lane] = q[row * key_size + at] * factor
        clear(sums, 0, (value_size + _STRIP) * BLOCK)
        peaks, totals = filled(zeros, _lowest(k)), zeros
        for first in range(begin, last, _KEYS):
            length, key, earlier = min(_KEYS, last - first), head * keys + first, peaks
            clear(scores, 0, (length + _STRIP) * BLOCK)
            _add_product(scores, length, k, key * key_size, (key_size, 1), queries, key_size, zeros)
            for lane in range(count):
                _mask(scores, lane, BLOCK, seen, top + lane, first, first + length)
            for at in range(0, length * BLOCK, BLOCK):
                peaks = larger(lanes_at(scores, at, zeros), peaks)
            kept = decay(earlier - peaks)
            totals = totals * kept
            for at in range(0, length * BLOCK, BLOCK):
                weights = decay(lanes_at(scores, at, zeros) - peaks)
                store_lanes(scores, at, weights)
                totals += weights
            _add_product(sums, value_size, v, key * value_size, (1, value_size), scores, length, kept)
        store_lanes(scores, 0, totals)
        for lane in range(count):
            share = _share(scores[lane])
            for at in range(value_size):
                y[(top + lane) * value_size + at] = sums[at * BLOCK + lane] * share


def _score(queries: Span, query: int, k: Span, first: int, size: int) -> Number:
    sums = zeros = zero_lanes(k, WIDE)
    for at in range(0, size, WIDE):
        sums = sums + lanes_at(queries, query + at, zeros) * read_lanes(k, first + at, first + size, zeros)
    return sum_of(sums)


def _add_values(
    sums: Span, to: int, kept: Number, weights: Span, count: int, v: Span, key: int, size: int
) -> None:
    zeros = zero_lanes(v, WIDE)
    for left in range(0, size, WIDE):
        weighted = zeros
        for at in range(count):
            value = (key + at) * size
            weighted += read_lanes(v, value + left, value + size, zeros) * weights[at]
        _add_row(sums, to + left, filled(zeros, kept), weighted)


@loop
def row_by_row(start: int, stop: int, tensors: Tensors, seen: Seen, sizes: Sizes, scale: float) -> None:
    """For heads with fewer rows than half a block, as in decoding. The lanes lie along a key or a value."""
    (y, q, k, v), (rows, keys, key_size, value_size) = tensors, sizes
    queries, scores, sums = scratch_sums(k), scratch_sums(k), scratch_sums(k)
    peaks, totals, factor = scratch_sums(k), scratch_sums(k), like(zero_of(k), scale)
    clear(queries, 0, rows * LONGEST_HEAD)
    for head in range(start, stop):
        top, begin, last = head * rows, keys, 0
        clear(sums, 0, rows * LONGEST_HEAD)
        for row in range(rows):
            begin, last = min(begin, seen[0][top + row]), max(last, seen[1][top + row])
            peaks[row], totals[row] = _lowest(k), 0
            for at in range(key_size):
                queries[row * LONGEST_HEAD + at] = q[(top + row) * key_size + at] * factor
        for first in range(begin, last, _FEW_KEYS):
            length, key = min(_FEW_KEYS, last - first), head * keys + first
            for row in range(rows):
                for at in range(length):
                    # The first row waits for no values, and the last one fetches the next keys.
                    if row == 0:
                        prefetch(v, (key + at) * value_size, value_size)
                    if row == rows - 1:
                        prefetch(k, (key + at + _FEW_KEYS) * key_size, key_size)
                    scores[at] = _score(queries, row * LONGEST_HEAD, k, (key + at) * key_size, key_size)
                _mask(scores, 0, 1, seen, top + row, first, first + length)
                peak = max(peaks[row], peak_of(scores, 0, length))
                kept, peaks[row] = last_lane(decay(filled(zero_lanes(k, 1), peaks[row] - peak))), peak
                totals[row] = totals[row] * kept + exponentials(scores, 0, TILE, scores, 0, length, peak)
                _add_values(sums, row * LONGEST_HEAD, kept, scores, length, v, key, value_size)
        for row in range(rows):
            for at in range(value_size):
                y[(top + row) * value_size + at] = sums[row * LONGEST_HEAD + at] * _share(totals[row])
