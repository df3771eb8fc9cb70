"""Bounds for functions that select, move or create elements. They round nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.judge.bounds.array import Bounded, History, rule
from opconform.judge.bounds.elementwise import ends, radius_covering
from opconform.judge.bounds.estimate import lifted


@rule(np.concatenate)
def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Bounded:
    parts = lifted(*arrays)
    parts[0].arithmetic.journal.selects = True
    value = np.concatenate([x.value for x in parts], axis)
    radius = np.concatenate([x.radius for x in parts], axis)
    return Bounded(value, radius, History.covering(x.history for x in parts), parts[0].arithmetic)


@rule(np.sort)
def _sort(x: Bounded, axis: int = -1, kind: Any = None, *, stable: Any = None) -> Bounded:
    """Sorting is monotonic in every element, so sorting the bounds' ends covers all near-ties."""
    value, free = np.sort(x.value, axis), x.radius == np.inf
    corners = [np.sort(end, axis) for end in ends(x)] if x.history.steps else []
    if x.arithmetic.any_algorithm:  # A NaN sorts first or last.
        free = free | np.isnan(x.value)
    radius = np.where(free.any(axis, keepdims=True), np.inf, radius_covering(value, corners))
    history = History(max(x.history.steps, 1)) if free.any() else History.covering([x.history])
    return Bounded(value, radius, history, x.arithmetic)


@rule(np.zeros_like, np.empty_like)
def _zeros_like(x: Bounded, *, shape: Any = None, order: str = "C") -> Bounded:
    shape, wide = x.shape if shape is None else shape, x.arithmetic.wide
    history = History(whole=0.0, never_negative=True)
    return Bounded(np.zeros(shape, wide), np.zeros(shape, wide), history, x.arithmetic)


@rule("covering")
def _covering(x: Bounded, others: Sequence[Bounded]) -> Bounded:
    radius = np.maximum(x.radius, radius_covering(x.value, [end for other in others for end in ends(other)]))
    return Bounded(x.value, radius, History(max(x.history.steps, 1), x.history.terms), x.arithmetic)


@rule(np.where)
def _where(condition: Any, if_true: Any, if_false: Any) -> Bounded:
    undecided: Any = False
    if isinstance(condition, Bounded):
        test, x, y = lifted(condition, if_true, if_false)
        condition, undecided = test.value != 0, np.logical_and(*test.possibilities())
    else:
        x, y = lifted(if_true, if_false)
    x.arithmetic.journal.selects = True
    value, radius = np.where(condition, x.value, y.value), np.where(condition, x.radius, y.radius)
    history = History.covering([x.history, y.history])
    if np.any(undecided):
        radius = np.where(undecided, radius_covering(value, [*ends(x), *ends(y)]), radius)
        history = History(max(history.steps, 1), history.terms)
    return Bounded(value, radius, history, x.arithmetic)
