"""Applying an elementwise rule piece by piece, so that its many temporaries stay in the cache."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from opconform.judge.bounds.array import Bounded

_CHUNK = 1 << 14
_FROM = 1 << 18


def in_chunks(rule: Callable[..., Bounded]) -> Callable[..., Bounded]:
    """For a rule whose result's history follows from those of its operands."""

    @wraps(rule)
    def apply(*arguments: Any) -> Bounded:
        arrays = [x for x in arguments if isinstance(x, Bounded) and x.value.ndim]
        if not arrays or arrays[0].value.size < _FROM or not all(_lies_like(x, arrays[0]) for x in arrays):
            return rule(*arguments)
        value, radius = np.empty_like(arrays[0].value), np.empty_like(arrays[0].radius)
        for start in range(0, value.size, _CHUNK):
            piece = slice(start, start + _CHUNK)
            result = rule(*(_cut(x, piece) for x in arguments))
            value.reshape(-1)[piece], radius.reshape(-1)[piece] = result.value, result.radius
        return Bounded(value, radius, result.history, result.arithmetic)

    return apply


def _lies_like(x: Bounded, first: Bounded) -> bool:
    return x.shape == first.shape and x.value.flags.c_contiguous and x.radius.flags.c_contiguous


def _cut(x: Any, piece: slice) -> Any:
    return x.moved(lambda array: array.reshape(-1)[piece]) if isinstance(x, Bounded) and x.value.ndim else x
