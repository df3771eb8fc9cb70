"""Finding the choices that a kernel made at ties and near-ties, so that the rest is judged on them."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from opconform.judge.bounds.choices import Chooser, Ranking
from opconform.tensors.containers import Array

Evaluate = Callable[[dict[int, Chooser]], tuple[Array, list[Ranking]]]
"""Runs the reference with some choosers, and returns all outputs as one flat array, and its rankings."""

_MOST_PAIRS = 3
_TURNS = (1, 2, 3, 5, -1)
_SAME = 1e-11


@dataclass(frozen=True)
class FixedOrder:
    """A chooser that always gives one order. It is hashable, so that its results can be cached."""

    order: Array = field(compare=False)
    digest: bytes

    @staticmethod
    def of(order: Array) -> "FixedOrder":
        return FixedOrder(order, hashlib.blake2b(order.tobytes()).digest())

    def __call__(self, ranking: Ranking) -> Array:
        return self.order


def followed(
    rankings: Sequence[Ranking], expected: Sequence[Array], observed: Sequence[Array], evaluate: Evaluate
) -> tuple[dict[int, Chooser], Array]:
    """Infer the kernel's valid orders. Returns their choosers, and a mask of the elements left unjudged.

    If the kernel returns positions, they show its order. Any other order is searched for, slice by slice.
    """
    choosers: dict[int, Chooser] = {}
    for wanted, found in zip(expected, observed, strict=True):
        for number in reversed(range(len(rankings))) if found.dtype.kind in "iu" else ():
            if number not in choosers and (shown := _shown(rankings[number], wanted, found)):
                choosers[number] = partial(_as_shown, rankings[number], *shown)
                break
    seen = np.concatenate([array.reshape(-1).astype(np.float64) for array in observed])
    unsettled = np.zeros(seen.size, bool)
    for number in (number for number in range(len(rankings)) if number not in choosers):
        search = _Search(number, rankings[number], choosers, evaluate)
        if search.rows.size:
            choosers[number], left_open = search.best(seen)
            unsettled |= left_open
    return choosers, unsettled


def _shown(ranking: Ranking, wanted: Array, found: Array) -> tuple[Array, Array] | None:
    """Recognise an output that holds the first or last positions of this order, as a top-k's does.

    Returns which places of the order those are, and the positions that the kernel put in them.
    """
    rows, length = ranking.keys.shape
    if not wanted.size or not rows or wanted.size % rows or (count := wanted.size // rows) > length:
        return None
    if count > 1 and wanted.ndim >= -ranking.axis:
        wanted, found = (np.moveaxis(array, ranking.axis, -1) for array in (wanted, found))
    wanted, every = wanted.reshape(rows, count), np.arange(length)
    has_nan = np.isnan(ranking.keys).any(1, keepdims=True)
    for places in (every[:count], every[::-1][:count], every[-count:], every[:count][::-1]):
        if ((ranking.order[:, places] == wanted) | has_nan).all():
            return places, found.reshape(rows, count).astype(np.int64)
    return None


def _held_to(first: Ranking, ranking: Ranking) -> Ranking:
    """Give a ranking the first run's tolerances. A key that was masked then gets its slice's widest."""
    if first.keys.shape != ranking.keys.shape:
        return ranking
    widest = first.tolerance.max(1, keepdims=True, initial=0)
    return replace(ranking, tolerance=np.where(np.isinf(first.keys), widest, first.tolerance))


def _as_shown(first: Ranking, places: Array, positions: Array, ranking: Ranking) -> Array:
    """Choose the kernel's order in each slice where it is valid, and the reference's elsewhere."""
    ranking = _held_to(first, ranking)
    order, length = ranking.order.copy(), ranking.keys.shape[1]
    taken = np.zeros(order.shape, bool)
    np.put_along_axis(taken, positions.clip(0, length - 1), True, 1)
    usable = (taken.sum(1) == len(places)) & ((positions >= 0) & (positions < length)).all(1)
    rest = order[usable][~np.take_along_axis(taken, order, 1)[usable]]
    other_places = np.setdiff1d(np.arange(length), places)
    order[np.ix_(usable, places)] = positions[usable]
    order[np.ix_(usable, other_places)] = rest.reshape(usable.sum(), len(other_places))
    return np.where(ranking.allows(order)[:, None], order, ranking.order)


class _Search:
    """Finds the order that a kernel took when no output shows it, by trying orders of the tied keys."""

    def __init__(self, number: int, first: Ranking, choosers: dict[int, Chooser], evaluate: Evaluate) -> None:
        self._number, self._choosers, self._evaluate = number, dict(choosers), evaluate
        self._own, rankings = evaluate(choosers)
        self._ranking = _held_to(first, rankings[number])
        self._open = self._ranking.open_places
        self.rows = np.flatnonzero(self._open.any(1))

    def best(self, seen: Array) -> tuple[Chooser, Array]:
        """The order whose result is nearest to `seen`, and the elements that cannot be judged.

        A slice with a few tied pairs is tried in every order. Elements that depend on more ties than that, or
        on ties in several slices, are not judged.
        """
        has_run = (self._open[:, 1:] & self._open[:, :-1]).any(1)
        pairs = np.where(has_run | (self._open.sum(1) > _MOST_PAIRS), 0, self._open.sum(1))
        left_open = np.zeros(seen.size, bool)
        tangled = self.rows[pairs[self.rows] == 0]
        for turn in _TURNS if tangled.size else ():
            left_open |= self._changed_by(tangled, turn)
        simple, swaps = self.rows[pairs[self.rows] > 0], np.zeros(len(pairs), int)
        if simple.size:
            owner, is_shared = self._owners(simple)
            left_open |= is_shared
            counted = (owner >= 0) & ~left_open
            misses = []
            for bits in range(1 << int(pairs.max())):
                result = self._result(self._swapped(np.where(pairs > 0, bits, 0)))
                miss = np.where(_differ(result, seen), np.nan_to_num(np.abs(result - seen), nan=1e30), 0)
                misses.append(np.bincount(owner[counted], np.minimum(miss[counted], 1e30), len(simple)))
            swaps[simple] = np.argmin(misses, 0)
        order = self._swapped(swaps)
        return FixedOrder.of(order), left_open

    def _result(self, order: Array) -> Array:
        return self._evaluate(self._choosers | {self._number: FixedOrder.of(order)})[0]

    def _owners(self, rows: Array) -> tuple[Array, Array]:
        """For each element: which of these slices it depends on, or −1, and whether it depends on several."""
        owner = np.zeros(self._own.size, int)
        depends, is_shared = np.zeros((2, self._own.size), bool)
        for bit in range(max((len(rows) - 1).bit_length(), 1)):
            has_bit = (np.arange(len(rows)) >> bit & 1).astype(bool)
            with_bit, without = (self._changed_by(rows[half], 1) for half in (has_bit, ~has_bit))
            owner |= with_bit.astype(int) << bit
            depends |= with_bit | without
            is_shared |= with_bit & without
        return np.where(depends & ~is_shared & (owner < len(rows)), owner, -1), is_shared

    def _changed_by(self, rows: Array, turn: int) -> Array:
        """The elements that change when, in these slices, each run of tied keys is rotated."""
        order, places = self._ranking.order.copy(), np.arange(self._open.shape[1] + 1)
        joined = self._open[rows]
        first = np.maximum.accumulate(np.where(np.pad(joined, ((0, 0), (1, 0))), 0, places), 1)
        last = np.where(np.pad(joined, ((0, 0), (0, 1))), places[-1], places)
        length = np.minimum.accumulate(last[:, ::-1], 1)[:, ::-1] - first + 1
        order[rows] = np.take_along_axis(order[rows], first + (places - first + turn) % length, 1)
        return _differ(self._result(order), self._own)

    def _swapped(self, bits: Array) -> Array:
        """The order in which each slice's k-th tied pair is swapped if bit k of its number is set."""
        order, number = self._ranking.order.copy(), np.minimum(self._open.cumsum(1) - 1, _MOST_PAIRS).clip(0)
        rows, places = np.nonzero(self._open & (bits[:, None] >> number & 1).astype(bool))
        order[rows, places], order[rows, places + 1] = order[rows, places + 1], order[rows, places]
        return order


def _differ(a: Array, b: Array) -> Array:
    return ~np.isclose(a, b, rtol=_SAME, atol=0, equal_nan=True)
