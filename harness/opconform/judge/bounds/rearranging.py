"""Bounds for functions that select, move or create elements. They round nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform.judge.bounds.array import RULES, Bounded, History, lifted, rule
from opconform.judge.bounds.elementwise import ends, possibilities, radius_covering
from opconform.tensors.containers import Array


def _move(function: Callable[..., Array], x: Bounded, *args: Any, **kwargs: Any) -> Bounded:
    return x.moved(lambda array: function(array, *args, **kwargs))


_MOVES: tuple[Any, ...] = (
    *(
        np.reshape,
        np.ravel,
        np.squeeze,
        np.expand_dims,
        np.broadcast_to,
        np.transpose,
        np.swapaxes,
        np.moveaxis,
    ),
    *(np.take, np.take_along_axis, np.repeat, np.tile, np.flip, np.roll, np.diagonal, np.tril, np.triu),
)
RULES.update({function: partial(_move, function) for function in _MOVES})
RULES[np.copy] = lambda x: x.copy()
RULES[np.shape] = lambda x: x.shape
RULES[np.ndim] = lambda x: x.ndim


def _join(function: Callable[..., Array], arrays: Sequence[Any], axis: int = 0) -> Bounded:
    parts = lifted(*arrays)
    value, radius = function([x.value for x in parts], axis), function([x.radius for x in parts], axis)
    return Bounded(value, radius, History.covering(x.history for x in parts), parts[0].arithmetic)


RULES[np.concatenate] = partial(_join, np.concatenate)
RULES[np.stack] = partial(_join, np.stack)


@rule(np.zeros_like, np.empty_like)
def _zeros_like(x: Bounded, *, shape: Any = None, order: str = "C") -> Bounded:
    shape, wide = x.shape if shape is None else shape, x.arithmetic.wide
    return Bounded(np.zeros(shape, wide), np.zeros(shape, wide), History(whole=0.0), x.arithmetic)


@rule(np.full_like)
def _full_like(x: Bounded, fill_value: Any, *, shape: Any = None) -> Bounded:
    filled: Bounded = _zeros_like(x, shape=shape)
    filled[...] = fill_value
    return filled


RULES[np.ones_like] = lambda x, shape=None: _full_like(x, 1, shape=shape)
RULES[np.clip] = lambda x, low, high: np.minimum(np.maximum(x, low), high)


@rule(np.where)
def _where(condition: Any, if_true: Any, if_false: Any) -> Bounded:
    if isinstance(condition, Bounded):
        condition, x, y = lifted(condition, if_true, if_false)
        may_be_true, may_be_false = possibilities(condition)
    else:
        x, y = lifted(if_true, if_false)
        may_be_true, may_be_false = condition, None
    value, radius = np.where(may_be_true, x.value, y.value), np.where(may_be_true, x.radius, y.radius)
    history = History.covering([x.history, y.history])
    if may_be_false is not None and (undecided := may_be_true & may_be_false).any():
        radius = np.where(undecided, np.maximum(radius, radius_covering(value, ends(y))), radius)
        history = History(max(history.steps, 1), history.terms)
    return Bounded(value, radius, history, x.arithmetic)
