"""Reverse-mode differentiation of a reference function.

The values on the tape are plain arrays or arrays with error bounds, so a gradient gets its bound as any
other formula does. The rules are registered by `steps`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from opconform.formula import may_round
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import is_float
from opconform.tracing.stand_in import NoRule, Rules, StandIn

Pull = Callable[[Array], Array]
"""Maps the gradient of a step's result to what that step adds to one operand's gradient."""

RULES: Rules = {}
_numbers = count()


@dataclass(eq=False)
class Step:
    value: Array
    pulls: list[tuple["Step", Pull]] = field(default_factory=list)
    varies: bool = False
    recalled: Array = None
    """For an exponential: its value, with a bound that allows for recovering it from a later result."""
    number: int = field(default_factory=lambda: next(_numbers))


@dataclass(eq=False)
class _Memory:
    """What an array and its views share. A write replaces the step."""

    step: Step

    @cached_property
    def positions(self) -> Array:
        return np.arange(self.step.value.size).reshape(self.step.value.shape)


class Traced(StandIn):
    rules = RULES

    def __init__(self, memory: _Memory, like: Array, rounds: bool, view: Array = None) -> None:
        self._memory = memory
        self._like = like
        self._rounds = rounds
        self._view = view

    @staticmethod
    def start(value: Array, like: Array, varies: bool, rounds: bool) -> "Traced":
        """Begin tracing an input.

        Constants become arrays of the same class as `like`. With `rounds`, any value may be held in 16 bits.
        """
        return Traced(_Memory(Step(may_round(value) if rounds else value, varies=varies)), like, rounds)

    def then(self, value: Array, pulls: Iterable[tuple[Step, Pull]] = ()) -> "Traced":
        """The result of one more operation."""
        needed = [(step, pull) for step, pull in pulls if step.varies]
        value = value if isinstance(value, StandIn) else np.asarray(value)
        return Traced(_Memory(Step(value, needed, bool(needed))), self._like, self._rounds)

    def kept(self, value: Array) -> Array:
        """Allow a computed value to be rounded to 16 bits, if kernels may save it that way."""
        return may_round(value) if self._rounds else value

    def alike(self, operand: Any) -> "Traced":
        if isinstance(operand, Traced):
            return operand
        if isinstance(self._like, StandIn):
            return self.then(self._like.alike(operand))
        return self.then(np.asarray(operand, self._like.dtype))

    @property
    def step(self) -> Step:
        return self._memory.step if self._view is None else self._gathered(self._view).step

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple((self._memory.step.value if self._view is None else self._view).shape)

    @property
    def dtype(self) -> Any:
        return self._memory.step.value.dtype

    @property
    def _positions(self) -> Array:
        return self._memory.positions if self._view is None else self._view

    def _gathered(self, positions: Array) -> "Traced":
        source = self._memory.step

        def pull(gradient: Array) -> Array:
            total = np.zeros_like(gradient, shape=source.value.size)
            np.add.at(total, positions, gradient)
            return total.reshape(source.value.shape)

        return self.then(source.value.reshape(-1)[positions], [(source, pull)])

    def moved(self, move: Callable[[Array], Array]) -> "Traced":
        positions = np.asarray(move(self._positions))
        if np.may_share_memory(positions, self._positions):
            return Traced(self._memory, self._like, self._rounds, positions)
        return self._gathered(positions)

    def __setitem__(self, key: Any, given: Any) -> None:
        memory, new = self._memory, self.alike(given)
        both = np.concatenate([self._gathered(memory.positions.ravel()), new.reshape(-1)])
        sources = memory.positions.flatten()
        sources[self._positions[key]] = sources.size + np.arange(new.size).reshape(new.shape)
        memory.step = both[sources.reshape(memory.positions.shape)].step

    def __bool__(self) -> bool:
        return bool(self.step.value)

    def copy(self) -> "Traced":
        return Traced(_Memory(self.step), self._like, self._rounds)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if np.dtype(dtype).kind != "f" and not is_float(dtype):
            return self.step.value.astype(dtype)
        return self._rounded(lambda x: x.astype(dtype) if isinstance(x, StandIn) else x)

    def may_round(self) -> "Traced":
        return self._rounded(may_round)

    def _rounded(self, rounding: Pull) -> "Traced":
        """Where a kernel rounds a value, it may round that value's gradient too."""
        step = self.step
        return self.then(rounding(step.value), [(step, rounding)])

    def bilinear(self, *arguments: Any) -> Any:
        raise NoRule("opconform.bilinear", "Use @ or np.einsum, or give the backward pass its own reference")


def gradients(seeds: Sequence[tuple[Step, Array]], inputs: Sequence[Step]) -> list[Array | None]:
    """Each input's gradient, given those of some results. None where no result depends on it."""
    reached, pending = set(), [step for step, _ in seeds]
    while pending:
        if (step := pending.pop()) not in reached:
            reached.add(step)
            pending += [operand for operand, _ in step.pulls]
    totals: dict[Step, Array] = {}

    def add(step: Step, part: Array) -> None:
        totals[step] = totals[step] + part if step in totals else part

    for step, seed in seeds:
        # Multiplying by 1 gives a seed of 0 a nonzero radius, so it is not mistaken for an untaken branch.
        add(step, np.where(seed == 0, seed * 1, seed))
    for step in sorted(reached, key=lambda step: -step.number):
        gradient = totals.pop(step) if step.pulls else None
        for operand, pull in step.pulls:
            add(operand, pull(gradient))
    return [totals.get(step) for step in inputs]
