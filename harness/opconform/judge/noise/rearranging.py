"""Samples of error for functions that select, move or create elements. They round nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform.judge.bounds.estimate import lifted
from opconform.judge.noise.array import RULES, Noisy, narrowed, rule, stepped
from opconform.tensors.containers import Array


@rule(np.concatenate)
def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Noisy:
    parts = lifted(*arrays)
    samples = zip(*(x.samples() for x in parts), strict=True) if any(x.errors for x in parts) else ()
    errors = [np.concatenate(sample, axis) for sample in samples]
    value = np.concatenate([x.value for x in parts], axis)
    return Noisy(value, errors, parts[0].arithmetic, max(x.additions for x in parts))


@rule(np.zeros_like, np.empty_like)
def _zeros_like(x: Noisy, *, shape: Any = None, order: str = "C") -> Noisy:
    return Noisy(np.zeros(x.shape if shape is None else shape), [], x.arithmetic).copy()


@rule("covering")
def _covering(x: Noisy, others: Sequence[Noisy]) -> Noisy:
    gaps = [np.abs(other.value - x.value) + other.deviation() for other in others]
    return stepped(x.value, [(None, x)], np.maximum.reduce(np.broadcast_arrays(*gaps)))


@rule(np.where)
def _where(condition: Any, if_true: Any, if_false: Any) -> Noisy:
    test, a, b = lifted(condition, if_true, if_false)
    chosen = test.value != 0
    value = np.where(chosen, a.value, b.value)
    if not (test.errors or a.errors or b.errors):
        return Noisy(value, [], a.arithmetic)
    pairs = list(zip(a.samples(), b.samples(), strict=True))
    errors = [np.broadcast_to(np.where(chosen, *pair), value.shape).copy() for pair in pairs]
    result = Noisy(value, errors, a.arithmetic)
    if not test.errors:
        return result
    is_open, jump = test.tolerance() > 0, narrowed(a.value - b.value)
    jump = np.where(is_open, np.where(np.isfinite(jump), jump, np.nan), 0)
    result = stepped(
        value, [(None, result), (jump, test)], np.where(is_open, a.deviation() + b.deviation(), 0)
    )
    return result.freed(np.isnan(jump))


@rule(np.sort)
def _sort(x: Noisy, axis: int = -1, kind: Any = None, *, stable: Any = None) -> Noisy:
    order = np.argsort(x.value, axis)
    return x.moved(lambda array: np.take_along_axis(array, order, axis))


def _extreme(function: Callable[..., Array], x: Noisy, axis: Any = None, **options: Any) -> Noisy:
    """A maximum or minimum along an axis. A different element may win in each sample."""
    value = function(x.value, axis, **options)
    if not x.errors or not x.size:
        return Noisy(value, [], x.arithmetic)
    best = function(x.value, axis, keepdims=True)
    behind = narrowed(np.where(x.value == best, 0, x.value - best))
    errors = [function(behind + error, axis).reshape(np.shape(value)) for error in x.errors]
    return Noisy(value, errors, x.arithmetic)


RULES[np.max] = RULES[np.amax] = partial(_extreme, np.max)
RULES[np.min] = RULES[np.amin] = partial(_extreme, np.min)
