"""The array type. Its rules are registered by the other modules of this package."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opconform.judge.bounds.arithmetic import Arithmetic
from opconform.judge.bounds.estimate import CHOOSING, Estimate
from opconform.tensors.containers import Array, Shape
from opconform.tracing.stand_in import NoRule, Rules, registrar

RULES: Rules = dict(CHOOSING)
rule = registrar(RULES)


@dataclass
class History:
    """How an array was computed. Views share it, so that a write through one is known to all."""

    steps: int = 0
    """Roundings in a row: 0 for an input, 1 for a single operation, 2 for any compound formula."""
    terms: int = 1
    """The most terms that were summed into one element."""
    whole: float | None = None
    """If every step is exact integer arithmetic in any order, the largest magnitude that occurs."""
    sign_is_exact: bool = False
    never_negative: bool = False
    """No rounding takes it below 0, whatever its radius. The root of a sum of squares is then never NaN."""

    @staticmethod
    def covering(histories: Iterable["History"]) -> "History":
        """The history of an array whose elements each come from one of these."""
        parts = list(histories)
        wholes = [part.whole for part in parts if part.whole is not None]
        whole = max(wholes) if len(wholes) == len(parts) else None
        steps, terms = max(part.steps for part in parts), max(part.terms for part in parts)
        return History(steps, terms, whole, never_negative=all(part.never_negative for part in parts))


class Bounded(Estimate):
    """A right result lies within `radius` of `value`. An element of infinite radius is free: not judged."""

    rules = RULES

    def __init__(self, value: Array, radius: Array, history: History, arithmetic: Arithmetic) -> None:
        self.value = np.asarray(value)
        self.radius = np.asarray(radius)
        if self.radius.shape != self.value.shape:
            self.radius = np.broadcast_to(self.radius, self.value.shape).copy()
        self.history = history
        self.arithmetic = arithmetic

    @classmethod
    def lift(cls, given: Any, arithmetic: Arithmetic) -> "Bounded":
        if isinstance(given, Bounded):
            return given
        plain = np.asarray(given)
        value = plain.astype(arithmetic.wide, order="C")
        radius = np.zeros(value.shape, value.dtype)
        if not np.can_cast(plain.dtype, arithmetic.compute):
            radius = np.where(np.isfinite(value), np.abs(value - plain.astype(arithmetic.compute)), radius)
        if arithmetic.flush_to_zero:
            radius = np.where(np.abs(value) < arithmetic.smallest_normal, np.abs(value), radius)
        steps = int(radius.any()) if arithmetic.flush_to_zero or plain.dtype != arithmetic.stored else 0
        whole = None if steps else _largest_whole(value)
        history = History(steps, whole=whole, never_negative=not (plain < 0).any())
        return Bounded(value, radius, history, arithmetic)

    def moved(self, move: Callable[[Array], Array]) -> "Bounded":
        return Bounded(move(self.value), move(self.radius), self.history, self.arithmetic).as_wide_as(self)

    def copy(self) -> "Bounded":
        copied = Bounded(self.value.copy(), self.radius.copy(), replace(self.history), self.arithmetic)
        return copied.as_wide_as(self)

    def blank(self, shape: Shape) -> "Bounded":
        """An uninitialised array like this one, to be written chunk by chunk with `fill`."""
        value, radius = (np.empty(shape, self.arithmetic.wide) for _ in range(2))
        return Bounded(value, radius, replace(self.history), self.arithmetic)

    def fill(self, piece: Any, part: "Bounded") -> None:
        self.value[piece], self.radius[piece] = part.value, part.radius
        if part.history != self.history:
            self.history = History.covering([self.history, part.history])

    def __setitem__(self, key: Any, given: Any) -> None:
        other = Bounded.lift(given, self.arithmetic)
        self.value[key], self.radius[key] = other.value, other.radius
        vars(self.history).update(vars(History.covering([self.history, other.history])))

    def __bool__(self) -> bool:
        if (self.radius > 0).any() and (self.radius >= np.abs(self.value)).any():
            raise NoRule("a Python branch that rounding could decide either way", "Use np.where")
        return bool(self.value)

    def freed(self, where: Array) -> "Bounded":
        history = History(max(self.history.steps, 1), self.history.terms)
        return Bounded(self.value, np.where(where, np.inf, self.radius), history, self.arithmetic)

    def as_operand(self) -> "Bounded":
        """Prepare it for the next operation, by freeing the intermediate values that may have overflowed."""
        if not (self.history.steps and self.arithmetic.overflow_frees):
            return self
        reach = np.abs(self.value) + self.radius
        if reach.max(initial=0) <= self.arithmetic.largest:
            return self
        overflows = (reach > self.arithmetic.largest) & (reach < np.inf)
        if not overflows.any():
            return self
        return Bounded(self.value, np.where(overflows, np.inf, self.radius), self.history, self.arithmetic)

    def tolerance(self) -> Array:
        """The radius that a result is held to."""
        if self.history.whole is not None:
            return np.zeros(self.shape, self.value.dtype)
        # A compound formula gets twice its radius, so that equivalent ways to write it pass too.
        return self.radius * 2 if self.history.steps > 1 else self.radius


def after(operands: Iterable[Bounded], terms: int = 1, whole: float | None = None) -> History:
    """The history after one more rounded operation. The caller sets what is known about the sign."""
    parts = list(operands)
    steps = min(1 + max(part.history.steps for part in parts), 2)
    exact = whole is not None and whole <= parts[0].arithmetic.largest_whole
    return History(steps, terms, whole if exact else None)


def signed_like(result: Bounded, *operands: Bounded) -> Bounded:
    """Mark a result as never negative if all of these operands are."""
    result.history.never_negative = all(x.history.never_negative for x in operands)
    return result


def _largest_whole(value: Array) -> float | None:
    if value.size == 0:
        return 0.0
    if not float(value.flat[0]).is_integer() or (value != np.rint(value)).any():
        return None
    largest = max(float(value.max()), -float(value.min())) if value.size > 1 else abs(float(value.flat[0]))
    return largest if largest < np.inf else None
