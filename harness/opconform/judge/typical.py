"""The test of typical error: is a result much further off than rounding takes a right kernel?

The sound bound must hold for the worst inputs and the worst order, so through several products it grows
wider than the result. On random inputs the errors of a right kernel are far smaller, and can be estimated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform.judge.noise import Noisy
from opconform.judge.noise.elementwise import rounded_to
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import finfo, is_narrow, shows_overflow, spacing

_WORST_ELEMENT = 12
_ROOT_MEAN_SQUARE = 3
_BIAS = 6
"""These three limits are in standard deviations."""
_FREE_BIAS = 16
"""The bias that is always allowed, in unit roundoffs of the compute type, since equal values err alike."""
_FREE_NARROW_BIAS = 0.5
"""The same for a 16-bit type, where a small change to a representable value is always rounded away."""
_LOOKED_AT = 4096
_FEW = 16
_SCATTERED = 256
_MODERATE = 2.0**-40, 2.0**30


def look_random(inputs: Sequence[Array]) -> bool:
    """Whether rounding errors will be independent. They are not on constant, sorted or same-signed data."""
    errs_both_ways = False
    for array in inputs:
        flat = array.reshape(-1)
        values = flat[(flat != 0) & (flat != -np.inf)]
        magnitudes = np.abs(values)
        low, high = float(magnitudes.min(initial=np.inf)), float(magnitudes.max(initial=0))
        if not high <= _MODERATE[1] or (low < np.inf and high < _MODERATE[0]):
            return False
        head = values[:_LOOKED_AT].astype(np.float64)
        steps = np.sign(np.diff(head))
        # Half of a random sequence's steps rise, and its signs change about as often as their shares allow.
        negative = (head < 0).mean() if head.size else 0
        changes = (np.diff(head < 0) != 0).sum()
        if head.size > _FEW and (
            max((steps == step).mean() for step in (-1, 0, 1)) > 0.8
            or changes < negative * (1 - negative) * head.size / 2 - 2
        ):
            return False
        # A few scattered values cannot pile up their errors, even with one sign.
        is_scattered = 2 < values.size <= flat.size / _SCATTERED and bool((head != np.rint(head)).all())
        errs_both_ways |= 0 < negative < 1 or is_scattered
    return errs_both_ways


@dataclass(frozen=True)
class ErrorScale:
    """The size of a right kernel's errors in one output."""

    variance: Array
    """The variance of each element before it is rounded to the output's type. NaN where it is unknown."""
    bias_variance: float
    """The variance of the factor by which the whole output seems scaled."""
    coherence: float
    """From 0 if the elements err independently, to 1 if one cause moves them all."""
    free_bias: float

    @staticmethod
    def of(noisy: Noisy, dtype: Any) -> "ErrorScale":
        value = noisy.value.reshape(-1)
        variance = np.zeros(value.size)
        for error in noisy.errors:
            variance += np.square(error.reshape(-1), dtype=np.float64) / len(noisy.errors)
        known = np.flatnonzero(np.isfinite(value) & np.isfinite(variance))
        weights = _weights(value[known], variance[known], dtype)
        samples = [error.reshape(-1)[known] for error in rounded_to(noisy, np.dtype(dtype)).errors]
        biases = [float(np.nansum(weights * error)) for error in samples]
        some = known[variance[known] > 0][:: known.size // _LOOKED_AT + 1]
        scores = np.array([error.reshape(-1)[some] for error in noisy.errors]) / np.sqrt(variance[some])
        overlaps = np.triu(scores @ scores.T, 1) / some.size if some.size else np.zeros(1)
        pairs = max(math.comb(len(noisy.errors), 2), 1)
        free_bias = _FREE_BIAS * float(noisy.arithmetic.unit)
        if is_narrow(noisy.dtype):
            free_bias += _FREE_NARROW_BIAS * float(finfo(noisy.dtype).eps) / 2
        bias_variance = sum(bias**2 for bias in biases) / max(len(biases), 1)
        return ErrorScale(variance, bias_variance, min(float((overlaps**2).sum()) / pairs, 1), free_bias)

    @staticmethod
    def pooled(scales: Sequence["ErrorScale"]) -> "ErrorScale":
        means = (
            sum(fields) / len(scales) for fields in zip(*(vars(s).values() for s in scales), strict=True)
        )
        return ErrorScale(*means)


def _weights(value: Array, variance: Array, dtype: Any) -> Array:
    """Weights whose dot product with the errors is the least-squares estimate of a relative scaling."""
    weights = value / (variance + np.maximum(spacing(value, dtype), 1e-150) ** 2 / 12)
    return weights / (weights @ value or 1)


@dataclass(frozen=True)
class Departure:
    """How far a result is off, as a fraction of each of the three limits. Above 1 it fails."""

    element: float = 0.0
    spread: float = 0.0
    bias: float = 0.0
    scores: Array = None
    """The error of each element in standard deviations."""
    factor: float = 0.0
    """The result looks like the expected one times (1 + factor)."""
    judged: Array = None

    @property
    def share(self) -> float:
        return max(self.element, self.spread, self.bias)

    @property
    def outliers(self) -> Array:
        """The flat positions of the elements that stand out."""
        return np.flatnonzero(self.scores >= min(_ROOT_MEAN_SQUARE, self.scores.max()))

    def finding(self) -> str:
        if self.element > 1:
            count = np.count_nonzero(self.scores > _WORST_ELEMENT)
            return f"{count} of {self.scores.size} elements are off by more than rounding explains"
        if self.spread > 1:
            times = math.sqrt(np.mean(self.scores[self.judged] ** 2))
            return f"the errors are {times:.1f} times as large as those of the least accurate right kernel"
        sign = "+" if self.factor > 0 else "−"
        limit = abs(self.factor) / self.bias
        return f"the result is scaled by 1 {sign} {abs(self.factor):.2g}, and rounding explains {limit:.2g}"


def departure(scale: ErrorScale, value: Array, observed: Array, extra: Any, skipped: Any) -> Departure:
    """Measure a result against its typical error. The arrays are flat, and `extra` is added allowance."""
    judged = np.isfinite(value) & np.isfinite(scale.variance) & ~np.asarray(skipped)
    scores = np.zeros(value.size)
    if not judged.any():
        return Departure(scores=scores, judged=judged)
    found, variance = observed[judged].astype(np.float64), scale.variance[judged]
    error = (found - value[judged]).astype(np.float64)
    value = value[judged].astype(np.float64)
    if (overflowed := shows_overflow(observed[judged])).any():  # An overflow stands for any larger value.
        sign = np.sign(np.where(np.isnan(found), value, found))
        past = sign * np.maximum(sign * value, float(finfo(observed.dtype).max))
        found, error = np.where(overflowed, past, found), np.where(overflowed, past - value, error)
    if np.any(extra):
        error = np.copysign(np.maximum(np.abs(error) - extra[judged], 0), error)
    # The final rounding is at most half an ulp, so it is subtracted rather than estimated.
    beyond = np.abs(error) - spacing(np.fmax(np.abs(value), np.abs(found)), observed.dtype) / 2
    scores[judged] = own = np.where(beyond <= 0, 0, np.nan_to_num(beyond / np.sqrt(variance), nan=np.inf))
    spread_limit = _ROOT_MEAN_SQUARE + 2 * math.sqrt(scale.coherence) + 8 / math.sqrt(own.size)
    weights = _weights(value, variance, observed.dtype)
    factor = float(np.nan_to_num(weights @ error))
    # Noise in a nonlinear step shifts the mean by about its square. `alone` is the variance if the elements
    # err independently, which the samples can underestimate when only a few of them err.
    noise = float(np.abs(weights) @ np.sqrt(variance))
    alone = float(weights**2 @ (variance + spacing(value, observed.dtype) ** 2 / 12))
    bias_limit = _BIAS * math.sqrt(max(scale.bias_variance, alone)) + scale.free_bias + noise**2
    return Departure(
        float(own.max()) / _WORST_ELEMENT,
        math.sqrt(np.mean(np.minimum(own, 1e100) ** 2)) / spread_limit,
        abs(factor) / bias_limit,
        scores,
        factor,
        judged,
    )
