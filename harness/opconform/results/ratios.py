"""The ratio of two sets of timings, with a confidence interval that assumes no distribution.

Timings have long tails, so the estimates are Hodges and Lehmann's, on logarithms. Their intervals
invert Wilcoxon's signed-rank test for paired samples, and his rank-sum test for independent ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from opconform.results.model import Pace
from opconform.tensors.containers import Array

SAME_WITHIN = 1.05
"""Two processes that run the same code differ by a few percent for as long as they live."""

_MOST_SAMPLES = 1000
_EXACT_UP_TO = 60


@dataclass(frozen=True)
class Ratio:
    estimate: float
    interval: tuple[float, float] | None
    """None if there are too few samples for the confidence that was asked for."""

    @property
    def pace(self) -> Pace:
        """The verdict, if this ratio is a speed-up."""
        if self.interval is None:
            return "inconclusive"
        low, high = self.interval
        if low > 1 and self.estimate > SAME_WITHIN:
            return "faster"
        if high < 1 and self.estimate < 1 / SAME_WITHIN:
            return "slower"
        return "same" if low >= 1 / SAME_WITHIN and high <= SAME_WITHIN else "inconclusive"


def paired_ratio(above: Sequence[float], below: Sequence[float], risk: float = 0.05) -> Ratio:
    """The ratio of samples that were taken in the same rounds, so that the machine's drift cancels."""
    count = min(len(above), len(below))
    differences = _logs(above[:count]) - _logs(below[:count])
    first, second = np.triu_indices(len(differences))
    return _ratio((differences[first] + differences[second]) / 2, _signed_rank_tail(len(differences), risk))


def independent_ratio(above: Sequence[float], below: Sequence[float], risk: float = 0.05) -> Ratio:
    first, second = _logs(above), _logs(below)
    return _ratio(np.subtract.outer(first, second), _rank_sum_tail(len(first), len(second), risk))


def _logs(samples: Sequence[float]) -> Array:
    return np.log(np.clip(samples[:: -(-len(samples) // _MOST_SAMPLES)], 1e-12, 1e12))


def _ratio(candidates: Array, tail: int) -> Ratio:
    """The interval runs from the `tail`-th smallest candidate to the `tail`-th largest."""
    ordered = np.exp(np.sort(candidates, axis=None))
    interval = (float(ordered[tail - 1]), float(ordered[-tail])) if tail > 0 else None
    return Ratio(math.exp(np.median(candidates)), interval)


@cache
def _signed_rank_tail(count: int, risk: float) -> int:
    pairs = count * (count + 1) // 2
    if count > _EXACT_UP_TO:
        return _normal_tail(pairs, pairs * (2 * count + 1) / 12, risk)
    ways = np.zeros(pairs + 1)
    ways[0] = 1
    for rank in range(1, count + 1):
        ways[rank:] = ways[rank:] + ways[:-rank]
    return _exact_tail(ways, risk)


@cache
def _rank_sum_tail(first: int, second: int, risk: float) -> int:
    pairs = first * second
    if max(first, second) > _EXACT_UP_TO:
        return _normal_tail(pairs, pairs * (first + second + 1) / 12, risk)
    # The coefficients of the Gaussian binomial, in exact integers.
    ways = np.array([1] + [0] * pairs, object)
    for step in range(1, first + 1):
        ways[second + step :] = ways[second + step :] - ways[: -second - step]
        for start in range(step):
            ways[start::step] = np.cumsum(ways[start::step])
    return _exact_tail(ways.astype(float), risk)


def _exact_tail(ways: Array, risk: float) -> int:
    return int((np.cumsum(ways) <= ways.sum() * risk / 2).sum())


def _normal_tail(pairs: int, variance: float, risk: float) -> int:
    return math.floor(pairs / 2 + 0.5 + NormalDist().inv_cdf(risk / 2) * math.sqrt(variance))
