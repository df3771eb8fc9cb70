"""Updating a weight and its states in one pass.

The loop works in place: reading one array and writing another that may be the same does not vectorize.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from opconform import RowSparse
from opconform_numba.allocation import empty
from opconform_numba.arrays import Array, Number, Span, Tensor, as_offsets
from opconform_numba.compiler.jit import BOUND_LATER, loop
from opconform_numba.compiler.memory import move, prefetch, zero_of
from opconform_numba.compiler.tasks import TILE
from opconform_numba.loops.movement import LOOKAHEAD, copy
from opconform_numba.loops.positions import locate
from opconform_numba.requests import Destination
from opconform_numba.threads import evenly, run

Step: TypeAlias = Callable[..., tuple[Number, Number, Number]]
"""From the weight, the gradient, two states and its scalars to the weight and two states."""

Three: TypeAlias = tuple[Span, Span, Span]

# `Loop.using` binds these two names.
formula: Step = BOUND_LATER
state_count: int = BOUND_LATER

_EVERY_ROW = np.empty(0, np.int64)


def old_values(tensor: Tensor) -> Array:
    """Of a tensor that stores every row, or none."""
    if not isinstance(tensor, RowSparse):
        return tensor
    return tensor.data if len(tensor.indices) else np.zeros(tensor.shape, tensor.dtype)


def _buffer(tensor: Tensor, old: Array, to: Destination) -> Array:
    if isinstance(tensor, RowSparse):
        is_spare = to.out is tensor or old is not tensor.data
        return (
            old
            if is_spare and old.flags.c_contiguous and old.flags.writeable
            else empty(old.shape, old.dtype)
        )
    return to.buffer(old.shape, old.dtype)


class Update:
    """The weight and the states: their old values, and the contiguous arrays that get the new ones."""

    def __init__(self, tensors: Sequence[Tensor], to: Sequence[Destination]) -> None:
        self._tensors, self._to = tensors, to
        self.old = [old_values(tensor) for tensor in tensors]
        self.new = list(map(_buffer, tensors, self.old, to))

    def start_from_old(self) -> None:
        """This costs nothing in place."""
        for old, new in zip(self.old, self.new, strict=True):
            copy(old, Destination(new))
        self.old = self.new

    def deliver(self) -> list[Tensor]:
        weight = self._tensors[0]
        return [
            to.deliver(RowSparse(new, weight.indices, new.shape) if isinstance(tensor, RowSparse) else new)
            for tensor, new, to in zip(self._tensors, self.new, self._to, strict=True)
        ]


@loop
def _step(
    start: int,
    stop: int,
    new: Three,
    old: Three,
    copies: bool,
    grad: Span,
    rows: Span,
    slots: Span,
    width: int,
    scalars: tuple[Number, ...],
) -> None:
    """Task `i` updates row `rows[i]` with row `slots[i]` of the gradient. An empty list stands for `i`."""
    weight, first, second = new
    for task in range(start, stop):
        row, slot = rows[task] if len(rows) else task, slots[task] if len(slots) else task
        begin, count = row * width, min(width, len(weight) - row * width)
        for which in range(state_count + 1):
            if len(rows):
                prefetch(new[which], rows[min(task + LOOKAHEAD, stop - 1)] * width, width)
            if copies:
                move(new[which], begin, old[which], begin, count)
        for column in range(count):
            at = begin + column
            g = grad[slot * width + column] if slot >= 0 else zero_of(grad)
            w, a, b = formula(weight[at], g, first[at], second[at], scalars)
            weight[at] = w
            if state_count > 0:
                first[at] = a
            if state_count > 1:
                second[at] = b


def take_step(function: Step, update: Update, grad: Tensor, lazy: bool, scalars: tuple[Number, ...]) -> None:
    size = update.new[0].size
    if not size:
        return
    rows, slots, width = _EVERY_ROW, _EVERY_ROW, math.prod(grad.shape[1:])
    if not isinstance(grad, RowSparse):
        values, width, tasks = grad, TILE, -(-size // TILE)
    elif lazy:
        update.start_from_old()
        values, rows, tasks = grad.data, as_offsets(grad.indices), len(grad.indices)
    else:
        values, tasks = grad.data, grad.shape[0]
        slots = locate(np.arange(tasks), grad.indices, tasks)
    copies = any(old is not new for old, new in zip(update.old, update.new, strict=True))
    new, old = (tuple((arrays * 3)[:3]) for arrays in (update.new, update.old))
    stepping = _step.using(formula=function, state_count=len(update.new) - 1)
    run(stepping, evenly(tasks, tasks * width), new, old, copies, values, rows, slots, width, scalars)
