"""Scaling a case's inputs so that every step of the formula stays where it can show a fault.

Weights of size 1 saturate a softmax or a GELU, and a saturated function hides all that comes before it.
A survey gives each step's size, and its degree in each input. In logarithms, what is wanted of the steps is
then a linear system in the inputs' scales.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from opconform.spec.formula import if_followed, surveyed
from opconform.spec.plan import Plan
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import cast, compute_dtype, finfo, is_narrow
from opconform.tracing.survey import Measure, Survey

_ROUNDS = 4
# How much each wish counts: a constant's, a saturating function's, a balance's, and that an input stay put.
_CONSTANT, _SATURATING, _BALANCED, _STAYS = 4.0, 1.0, 0.3, 0.05
_SETTLED = 0.5


def rescaled(
    plan: Plan, inputs: Sequence[Array], movable: Collection[int], gain: float, constant: int | None
) -> list[Array]:
    """Saturating functions get arguments of the size `gain`. `constant` picks one that a step must meet."""
    logs, scaled = np.zeros(len(inputs)), list(inputs)
    stays = np.diag([_STAYS * (4 if at == 0 else 1) if at in movable else 1e3 for at in range(len(inputs))])
    for round_ in range(_ROUNDS):
        survey: Survey | None = if_followed(lambda: surveyed(plan, scaled))  # noqa: B023
        wishes = _wishes(survey, gain, constant) if survey else []
        if not wishes:
            break
        matrix = np.array([weight * one.degrees for one, _, weight in wishes])
        wanted = [weight * math.log(size / one.size) for one, size, weight in wishes]
        step = np.linalg.lstsq(np.vstack([matrix, stays]), [*wanted, *(stays @ -logs)])[0]
        logs += step
        scaled = [_times(x, logs[at]) if at in movable else x for at, x in enumerate(inputs)]
        # One sum has the same degrees at any scale, so the first answer is right.
        if np.abs(step).max() < _SETTLED or (survey and survey.sums < 2 and round_):
            break
    return scaled


def _wishes(survey: Survey, gain: float, constant: int | None) -> list[tuple[Measure, float, float]]:
    """List the steps to aim at, each with the size that it should have and the weight of that aim."""
    wishes = [(one, gain, _SATURATING) for one in survey.saturating]
    wishes += [(one, 1.0, _BALANCED) for one in survey.balanced]
    if constant is not None and (met := distinct_constants(survey)):
        number, measure = met[constant % len(met)]
        wishes.append((measure, number, _CONSTANT))
    return [wish for wish in wishes if wish[0].degrees.any() and 0 < wish[0].size < math.inf]


def distinct_constants(survey: Survey) -> list[tuple[float, Measure]]:
    """The formula's constants that scaling the inputs can reach. The two ends of a clamp count once."""
    found = {(number, *one.degrees): (number, one) for number, one in survey.constants if one.degrees.any()}
    return list(found.values())


def _times(values: Array, log: float) -> Array:
    reach = math.log(float(finfo(values.dtype).max)) / (1.5 if is_narrow(values.dtype) else 4)
    wide = cast(values, compute_dtype(values.dtype))
    return cast(wide * math.exp(min(max(log, -reach), reach)), values.dtype)
