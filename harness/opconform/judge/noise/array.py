"""The array type, and its source of noise. Its rules are registered by the other modules of this package."""

import math
import random
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from opconform.judge.bounds.arithmetic import HEADROOM, Arithmetic, Journal
from opconform.judge.bounds.choices import Choices
from opconform.judge.bounds.estimate import CHOOSING, Estimate
from opconform.tensors.containers import Array, Shape
from opconform.tracing.stand_in import Rules, registrar

RULES: Rules = dict(CHOOSING)
rule = registrar(RULES)

REACH = 10
"""A branch may go either way within this many standard deviations. It is high, as samples are few."""
LEAST_ERROR = 1e-30
"""The least error of a step. It covers underflow, and keeps the samples from being slow subnormals."""
_RUN = 1 << 17


@cache
def _pool() -> Array:
    """Uniform noise of variance 1. Taking slices of it costs a tenth as much as drawing new numbers."""
    return ((np.random.default_rng(0).random(4 * _RUN) - 0.5) * math.sqrt(12)).astype(np.float32)


class NoisyArithmetic(Arithmetic):
    """The arithmetic and the noise for one run of a reference. With no samples, only values are computed."""

    def __init__(self, arithmetic: Arithmetic, choices: Choices, samples: int, seed: int) -> None:
        vars(self).update(vars(arithmetic))
        self.journal = Journal(choices)
        self.samples = samples
        self.random = random.Random(seed)
        """Draws what a whole array shares, such as the sign of a drift. Each chunk of a step repeats it."""
        self._offsets = random.Random(f"{seed}")
        self._set_limits()

    def _set_limits(self) -> None:
        super()._set_limits()
        # The values are float64 whatever the bounds use, and the samples are float32.
        self.unit, self.sum_unit = float(self.unit), float(self.sum_unit)
        self.largest = min(float(self.largest), float(np.finfo(np.float32).max))

    def step(self) -> Callable[[], None]:
        return partial(self.random.seed, self.random.getrandbits(32))

    def noise(self, shape: Shape) -> Array:
        size = math.prod(shape)
        if size <= _RUN:
            start = int(self._offsets.random() * 3 * _RUN)
            return _pool()[start : start + size].reshape(shape)
        return np.concatenate(
            [self.noise((min(_RUN, size - done),)) for done in range(0, size, _RUN)]
        ).reshape(shape)

    def sign(self) -> int:
        return self.random.getrandbits(1) * 2 - 1


class Noisy(Estimate):
    """Values with samples of their error. `errors` is empty if they are exact, and NaN where unknown."""

    rules = RULES
    arithmetic: NoisyArithmetic

    def __init__(
        self, value: Array, errors: Sequence[Array], arithmetic: NoisyArithmetic, additions: float = 0
    ) -> None:
        self.value = np.asarray(value)
        self.errors = [np.asarray(error) for error in errors]
        self.arithmetic = arithmetic
        self.additions = additions
        """If it is a sum: how often its accumulator was rounded."""

    @classmethod
    def lift(cls, given: Any, arithmetic: Arithmetic) -> "Noisy":
        if isinstance(given, Noisy):
            return given
        assert isinstance(arithmetic, NoisyArithmetic)
        plain = np.asarray(given)
        value = plain.astype(np.float64, order="C")
        if np.can_cast(plain.dtype, arithmetic.compute):
            return Noisy(value, [], arithmetic)
        lost = narrowed(np.where(np.isfinite(value), value - plain.astype(arithmetic.compute), 0))
        signs = [arithmetic.sign() for _ in range(arithmetic.samples)] if lost.any() else []
        return Noisy(value, [lost * sign for sign in signs], arithmetic)

    def samples(self) -> list[Array]:
        """The samples of error, which are zeros if the values are exact."""
        return self.errors or [np.zeros(self.shape, np.float32) for _ in range(self.arithmetic.samples)]

    def deviation(self) -> Array:
        """The standard deviation of each element, from the mean magnitude, which cannot underflow."""
        total = np.zeros(self.shape, np.float32)
        for error in self.errors:
            total += np.abs(error)
        return total * np.float32(1.25 / max(len(self.errors), 1))

    def tolerance(self) -> Array:
        deviation = self.deviation()
        return np.where(np.isnan(deviation), np.inf, deviation * REACH)

    def moved(self, move: Callable[[Array], Array]) -> "Noisy":
        moved = Noisy(move(self.value), list(map(move, self.errors)), self.arithmetic, self.additions)
        return moved.as_wide_as(self)

    def copy(self) -> "Noisy":
        """Even an exact copy gets arrays of samples, so that a write through a view can change them."""
        errors = [error.copy() for error in self.errors] or self.samples()
        return Noisy(self.value.copy(), errors, self.arithmetic, self.additions).as_wide_as(self)

    def blank(self, shape: Shape) -> "Noisy":
        """An uninitialised array like this one, to be written chunk by chunk with `fill`."""
        errors = [np.empty(shape, np.float32) for _ in range(self.arithmetic.samples)]
        return Noisy(np.empty(shape), errors, self.arithmetic)

    def fill(self, piece: Any, part: "Noisy") -> None:
        self[piece] = part

    def __setitem__(self, key: Any, given: Any) -> None:
        other = self.lift(given, self.arithmetic)
        self.value[key] = other.value
        self.additions = max(self.additions, other.additions)
        if self.errors or other.errors:
            self.errors = self.samples()
            for own, error in zip(self.errors, other.samples(), strict=True):
                own[key] = error

    def __bool__(self) -> bool:
        return bool(self.value)

    def freed(self, where: Array) -> "Noisy":
        if not np.any(where):
            return self
        errors = [np.where(where, np.float32(np.nan), error) for error in self.samples()]
        return Noisy(self.value, errors, self.arithmetic)


def narrowed(array: Any) -> Array:
    return np.asarray(array, np.float32)


def _narrowed_if_safe(slope: Any) -> Array:
    """Convert a slope to float32 unless it would underflow, since a tiny slope can carry a large error."""
    try:
        with np.errstate(under="raise"):
            return narrowed(slope)
    except FloatingPointError:
        return slope


def stepped(
    value: Array, parts: Sequence[tuple[Any, Noisy]], own: Array | None, drift: Array | None = None
) -> Noisy:
    """The result of a step. `parts` pairs each operand with the result's slope in it, or None for 1.

    The step adds independent errors of the size `own`, and `drift` with one sign for the whole array.
    """
    arithmetic, shape = parts[0][1].arithmetic, np.shape(value)
    if not arithmetic.samples:
        return Noisy(value, [], arithmetic)
    magnitude = np.abs(value)
    is_moderate = magnitude.max(initial=0) <= arithmetic.largest / HEADROOM

    def factor(array: Any) -> Array:
        """Zero wherever the result is NaN or infinite, because those results are exact."""
        return array if is_moderate else np.where(np.isfinite(value), array, 0)

    slopes = [
        (slope if slope is None else _narrowed_if_safe(factor(slope)), x.errors)
        for slope, x in parts
        if x.errors
    ]
    own, drift = (size if size is None else narrowed(factor(size)) for size in (own, drift))
    errors = []
    for at in range(arithmetic.samples if slopes or own is not None else 0):
        error = np.zeros(shape, np.float32) if own is None else np.asarray(own * arithmetic.noise(shape))
        if drift is not None:
            (np.add if arithmetic.sign() > 0 else np.subtract)(error, drift, out=error)
        for slope, samples in slopes:
            error += samples[at] if slope is None else slope * samples[at]
        errors.append(error)
    result = Noisy(value, errors, arithmetic)
    if is_moderate:
        return result
    return result.freed((magnitude > arithmetic.largest / HEADROOM) & (magnitude < np.inf))
