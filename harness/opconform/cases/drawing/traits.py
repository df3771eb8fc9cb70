"""What kind of formula an operator has. That decides which cases can show its faults, and what they cost."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import cycle, islice
from typing import Any

import numpy as np

from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.outlines.outline import Outline, covering
from opconform.errors import OperatorError
from opconform.spec.expression import TensorInfo
from opconform.spec.formula import dry_run, if_followed, sentinels, surveyed
from opconform.spec.plan import Plan
from opconform.tensors.dtypes import is_float
from opconform.tracing.dry_run import Meter, TooMuchWork
from opconform.tracing.survey import Survey

WORK_PER_VALUE = 70
"""Of drawing, sending and watching one value of an input, in the units of a dry run."""
WORK_PER_CASE = 1_000_000
_SAFE_LENGTH = 2048
_HUGE = 1 << 24
_SURVEYED_OUTLINES = 6
_MANY_LENGTHS = 4


@dataclass(frozen=True, eq=False)
class Traits:
    """What a survey found in the formula. It is empty for sparse inputs, or if the survey failed."""

    surveys: tuple[tuple[Outline, Survey], ...] = ()
    """One for each of a few outlines, among which every attribute value occurs."""
    has_sentinels: bool = False
    is_costly: bool = False
    """Whether the work may grow faster than the tensors do."""
    _work: dict[object, float] = field(default_factory=dict)

    @property
    def has_sums(self) -> bool:
        return any(survey.sums for _, survey in self.surveys)

    @property
    def is_deep(self) -> bool:
        """Whether a sum feeds another sum or a saturating function, so that unscaled inputs hide faults."""
        return any(survey.sums > (not survey.saturating) for _, survey in self.surveys)

    def having(self, trait: str) -> Outline | None:
        """Find an outline whose survey has something in this field."""
        return next((outline for outline, survey in self.surveys if getattr(survey, trait)), None)

    def work(self, infos: Sequence[TensorInfo], attrs: Mapping[str, Any], limit: float) -> float:
        """Estimate what a case costs. The result is infinite if the cost is plainly past the limit."""
        values = WORK_PER_CASE + WORK_PER_VALUE * sum(map(_values_in, infos))
        if not self.surveys or values > limit:
            return values
        # A reference makes its masks for real even in a dry run, so a long axis is approached in stages.
        longest, cap = max((max(info.shape, default=0) for info in infos), default=0), _SAFE_LENGTH
        while self.is_costly and cap < longest:
            capped = [replace(info, shape=tuple(min(n, cap) for n in info.shape)) for info in infos]
            if self._dry_work(capped, attrs, limit) > limit:
                return math.inf
            cap *= 4
        return values + self._dry_work(infos, attrs, limit)

    def _dry_work(self, infos: Sequence[TensorInfo], attrs: Mapping[str, Any], limit: float) -> float:
        key = tuple(infos), repr(attrs), limit
        if key not in self._work:
            meter, reference = Meter(limit), self.surveys[0][0].operator.forward.reference(None)
            with suppress(TooMuchWork):
                if_followed(lambda: dry_run(reference, infos, attrs, meter))
            # Without a sum there is only the sound bound to work out.
            self._work[key] = math.inf if meter.work > limit else meter.work * (1 if self.has_sums else 0.4)
        return self._work[key]


def _values_in(info: TensorInfo) -> int:
    """The number of values in a tensor. A sparse one of a huge shape is taken to store none."""
    return info.size if info.stype == "dense" or info.size < _HUGE else 0


@lru_cache(maxsize=8)
def traits_of(path: DispatchPath) -> Traits:
    if set(path.storage) != {"dense"} or not path.rule or not is_float(path.operator.dtypes[0]):
        return Traits()
    surveys, has_sentinels, is_costly = [], False, False
    for outline in covering(path.favoured[:500], 0)[:_SURVEYED_OUTLINES]:
        with suppress(OperatorError):
            plan = outline.sample(_trial_lengths(outline, (9, 11, 10, 12)))
            forward = plan.forward or plan
            if set(forward.storage) == {"dense"} and (survey := if_followed(lambda: _survey(plan))):  # noqa: B023
                surveys.append((outline, survey))
                has_sentinels |= bool(sentinels(plan))
                is_costly |= survey.products > 1 or _outgrows_its_tensors(outline, forward)
    return Traits(tuple(surveys), has_sentinels, is_costly)


def _trial_lengths(outline: Outline, lengths: Sequence[int]) -> list[int]:
    """Shorter ones for a spec like a convolution's, whose many lengths multiply to billions."""
    is_crowded = len(outline.slots) > _MANY_LENGTHS and outline.operator.spec.lengths
    return [n // 3 if is_crowded else n for n in islice(cycle(lengths), len(outline.slots))]


def _survey(plan: Plan) -> Survey:
    rng = np.random.default_rng(0)
    inputs = [
        # A row repeats, since a fixed width may be large and only the structure matters here.
        np.broadcast_to(rng.standard_normal(info.shape[-1:], np.float32), info.shape)
        if is_float(info.dtype) and not described.index_into
        else np.full(info.shape, not described.index_into, info.dtype)
        for info, described in zip(
            (plan.forward or plan).inputs, plan.operator.spec.inputs.values(), strict=True
        )
    ]
    return surveyed(plan, inputs)


def _outgrows_its_tensors(outline: Outline, forward: Plan) -> bool:
    """Whether a step grows faster than every tensor, or the reference loops over an axis."""
    longer = outline.sample(_trial_lengths(outline, (40,)))
    reference, measured = forward.operator.reference(forward.rule), []
    for plan in (forward, longer.forward or longer):
        meter = Meter()
        if_followed(lambda: dry_run(reference, plan.inputs, plan.attrs, meter))  # noqa: B023
        largest = max(info.size for info in (*plan.inputs, *plan.outputs) if info)
        measured.append((meter.steps, meter.largest / max(largest, 1)))
    (steps, share), (more_steps, more_share) = measured
    return more_steps > steps + 8 or more_share > 2 * max(share, 1) or more_share > 8
