"""Applying an elementwise rule piece by piece, so that its many temporaries stay in the cache."""

import math
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Shape

_CHUNK = 1 << 14
_FROM = 1 << 16
Piece = tuple[slice, ...]
Kind = TypeVar("Kind", bound=Estimate)


def in_chunks(rule: Callable[..., Kind]) -> Callable[..., Kind]:
    """Decorate an elementwise rule, so that large operands go through it one chunk at a time."""

    @wraps(rule)
    def apply(*arguments: Any) -> Any:
        arrays = [x for x in arguments if isinstance(x, Estimate)]
        if math.prod(x.value.size for x in arrays) < _FROM:
            return rule(*arguments)
        shape = np.broadcast_shapes(*(x.shape for x in arrays))
        if math.prod(shape) < _FROM:
            return rule(*arguments)
        whole, restart = None, arrays[0].arithmetic.step()
        for piece in _pieces(shape):
            restart()
            part: Any = rule(
                *(_cut(x, piece, len(shape)) if isinstance(x, Estimate) else x for x in arguments)
            )
            whole = part.blank(shape) if whole is None else whole
            whole.fill(piece, part)
        return whole

    return apply


def _pieces(shape: Shape) -> Iterator[Piece]:
    axis = next(at for at in range(len(shape)) if math.prod(shape[at + 1 :]) <= _CHUNK)
    step = round(_CHUNK / math.prod(shape[axis + 1 :]))
    for outer in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            yield *(slice(at, at + 1) for at in outer), slice(start, start + step)


def _cut(x: Estimate, piece: Piece, ndim: int) -> Estimate:
    """The part of an operand that one chunk needs. An axis of length 1 is broadcast, so it is not cut."""
    own = tuple(
        slice(None) if n == 1 else part for part, n in zip(piece[ndim - x.ndim :], x.shape, strict=False)
    )
    return x[own] if own else x
