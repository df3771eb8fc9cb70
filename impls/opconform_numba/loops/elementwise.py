"""A scalar formula applied element by element.

A formula is a plain function of numbers in the compute type, and is compiled into one dense loop. An operand
that is laid out differently is brought into line one tile at a time, by a loop that sees only bits.
So a formula is compiled once per type, whatever the storage.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from opconform import OperatorError
from opconform_numba.arrays import Array, DType, Number, Shape, Span, Tensor, bits_dtype, with_values
from opconform_numba.compiler.jit import BOUND_LATER, Loop, loop
from opconform_numba.compiler.memory import elements_at, scratch, stream
from opconform_numba.compiler.tasks import Task, Tile
from opconform_numba.loops.tiles import in_tiles, is_streamed
from opconform_numba.requests import FRESH, Destination
from opconform_numba.threads import evenly, share

Formula: TypeAlias = Callable[..., Number]

Operand: TypeAlias = Any
"""A number, a `Staged`, or an array with as many elements as the result."""

# `Loop.using` binds this name.
formula: Formula = BOUND_LATER

_BATCH = 128
"""The elements computed between two writes past the cache: few enough for the two to overlap."""


@dataclass(frozen=True)
class Staged:
    """An operand whose bits `filling(start, stop, tile, *args)` writes to `tile[start:stop]`."""

    dtype: DType
    filling: Loop
    args: tuple[Any, ...]


@loop
def _map(start: int, stop: int, out: Span, add: bool, operands: tuple[Span | Number, ...]) -> None:
    for at in range(start, stop):
        value = formula(*elements_at(operands, at))
        out[at] = out[at] + value if add else value


@loop
def _map_streamed(start: int, stop: int, out: Span, operands: tuple[Span | Number, ...]) -> None:
    batch, first = scratch(out), start
    while first < stop:
        count = min((first | (_BATCH - 1)) + 1, stop) - first
        for at in range(count):
            batch[at] = formula(*elements_at(operands, first + at))
        stream(out, first, batch, 0, count)
        first += count


@loop
def _has_zero(start: int, stop: int, values: Span) -> int:
    found = 0
    for at in range(start, stop):
        found |= values[at] == 0
    return found


def mapping(function: Formula, out: Array, add: bool, operands: Sequence[Any], after: Sequence[Task]) -> Task:
    """The formula on numbers, arrays, and the tiles that the other stages fill."""
    if add or not is_streamed(out):
        return in_tiles([*after, _map.using(formula=function).task(out, add, tuple(operands))])
    return in_tiles([*after, _map_streamed.using(formula=function).task(out, tuple(operands))])


def map_into(out: Array, add: bool, function: Formula, *operands: Operand, divides: bool = False) -> None:
    """With `divides`, a zero in the last operand is refused."""
    stages: list[Task] = []
    edges, plain = evenly(out.size, out.size), list(operands)
    for place, operand in enumerate(operands):
        if type(operand) is Staged:
            plain[place] = Tile(operand.dtype, len(stages))
            stages.append(operand.filling.task(Tile(bits_dtype(operand.dtype), len(stages)), *operand.args))
    if divides:
        stages.append(_has_zero.task(plain[-1]))
    if any(share(mapping(function, out, add, plain, stages), edges)):
        raise OperatorError("integer division by zero")


def mapped(
    function: Formula, shape: Shape, dtype: DType, *operands: Operand, to: Destination, divides: bool = False
) -> Array:
    return to.fused(shape, dtype, lambda out, add: map_into(out, add, function, *operands, divides=divides))


def apply(
    function: Formula, first: Tensor, *others: Operand, to: Destination, divides: bool = False
) -> Tensor:
    """The formula on what `first` stores. The result has its type and its pattern."""
    if isinstance(first, np.ndarray):
        return mapped(function, first.shape, first.dtype, first, *others, to=to, divides=divides)
    return to.deliver(with_values(first, apply(function, first.data, *others, to=FRESH, divides=divides)))
