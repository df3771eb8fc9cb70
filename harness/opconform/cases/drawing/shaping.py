"""Giving drawn tensors what their formula calls for: scales, zeros, masks and sentinels."""

from collections.abc import Sequence

import numpy as np

from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.drawing.scaling import rescaled
from opconform.cases.drawing.traits import Traits
from opconform.cases.drawing.values import ORDINARY_SIZE, masked_runs, within
from opconform.spec.evaluation import evaluate_plainly, number_positions
from opconform.spec.formula import if_followed, sentinels, surveyed
from opconform.spec.plan import Plan
from opconform.tensors.containers import Array, Tensor, values_of
from opconform.tensors.dtypes import cast, fits, is_float
from opconform.tracing.survey import Survey

WORKING_RANGE = 1.5
_SCALED_REGIMES = ("ordinary", "holes", "nan", "one infinity")
_KEPT_TERMS = 8


def shaped(
    rng: np.random.Generator,
    recipe: Recipe,
    plan: Plan,
    traits: Traits,
    constraints: Constraints,
    given: Sequence[Tensor],
) -> tuple[Tensor, ...] | None:
    """Adapt drawn inputs to the formula, or return None if the reference cannot take what the recipe asks."""
    names, tensors = list(plan.operator.spec.inputs), list(given)
    for at, name in enumerate(names):
        if name in constraints.fixed and constraints.fixed[name].shape == tensors[at].shape:
            tensors[at] = constraints.fixed[name]
    if not traits.surveys:
        return tuple(tensors)
    inputs = tensors[: len(names)]
    floats = [at for at in number_positions(plan.operator.forward) if is_float(inputs[at].dtype)]
    gain = recipe.gain or (WORKING_RANGE if traits.is_deep and recipe.values in _SCALED_REGIMES else 0)
    if recipe.twist in ("sparse", "sentinels", "masked sentinels"):
        survey = if_followed(lambda: surveyed(plan, inputs))
    else:
        survey = next(
            (one for outline, one in traits.surveys if outline is recipe.outline), traits.surveys[0][1]
        )
    if survey is None:
        return None
    for at in survey.positive if gain else ():
        inputs[at] = np.asarray(np.abs(inputs[at]))
    if recipe.twist == "sparse":
        whole = list(inputs)
        _thin_out(rng, inputs, survey)
        # The logarithm of 0 would spoil a whole sum, unless the formula guards against it.
        for at in survey.logged:
            if not _stays_finite(plan, [*whole[:at], inputs[at], *whole[at + 1 :]]):
                inputs[at] = whole[at]
    if (
        constraints.scales
        and recipe.values in _SCALED_REGIMES
        and (recipe.twist == "like the example" or not gain)
    ):
        for at in floats:
            factor = constraints.scales.get(names[at], ORDINARY_SIZE) / ORDINARY_SIZE
            inputs[at] = cast(inputs[at].astype(np.float64) * factor, inputs[at].dtype)
    elif gain:
        inputs = rescaled(plan, inputs, floats, gain, recipe.constant)
    for at in floats if gain or constraints.scales else ():
        if (domain := plan.operator.spec.inputs[names[at]].domain) and recipe.values in _SCALED_REGIMES:
            inputs[at] = within(inputs[at], domain)
    if recipe.twist in ("masked", "inversely masked", "fully masked"):
        _mask(rng, recipe.twist, inputs, plan, survey)
    if recipe.twist == "one nan" and (spoilt := inputs[recipe.only or 0]).size:
        spoilt.flat[rng.integers(spoilt.size)] = np.nan
    if recipe.twist in ("sentinels", "masked sentinels"):
        _plant_sentinels(rng, inputs, plan, survey, masks=recipe.twist == "masked sentinels")
        if if_followed(lambda: surveyed(plan, inputs)) is None:
            return None
    return *inputs, *tensors[len(names) :]


def _thin_out(rng: np.random.Generator, inputs: list[Array], survey: Survey) -> None:
    """Zero most terms of long sums. Adding a zero rounds nothing, so the bounds stay tight."""
    for at, constraints in (survey.weights or survey.summed).items():
        kept = rng.random(inputs[at].shape, np.float32) * constraints < _KEPT_TERMS
        for axis in (axis for axis, length in enumerate(kept.shape) if length > 2 * _KEPT_TERMS):
            tail = np.moveaxis(kept, axis, 0)[-1:]
            tail |= rng.random(tail.shape) * tail.size < min(2 * _KEPT_TERMS, tail.size / 2)
        inputs[at] = np.where(kept, inputs[at], np.zeros((), inputs[at].dtype))


def _stays_finite(plan: Plan, inputs: Sequence[Array]) -> bool:
    forward = plan.forward or plan
    results = if_followed(lambda: evaluate_plainly(forward.operator, forward.rule, inputs, forward.attrs))
    return all(np.isfinite(values_of(x)).all() for x in results or () if x is not None)


def _mask(rng: np.random.Generator, twist: str, inputs: list[Array], plan: Plan, survey: Survey) -> None:
    """A boolean mask may keep what is true or hide it, so the inverse is a case of its own."""
    described = list(plan.operator.spec.inputs.values())
    for at, values in enumerate(inputs):
        is_truth = described[at].values == "truth"
        # Two masks together would leave rows with nothing.
        if values.ndim and values.size and (is_truth or at == max(survey.maskable, default=None)):
            hidden = masked_runs(rng, values.shape, whole_row=twist == "fully masked")
            if is_truth:
                inputs[at] = (hidden == (twist == "inversely masked")).astype(values.dtype)
            else:
                inputs[at] = np.where(hidden, np.array(-np.inf, values.dtype), values)


def _plant_sentinels(
    rng: np.random.Generator, inputs: list[Array], plan: Plan, survey: Survey, masks: bool
) -> None:
    """Plant the constants that the reference tests for. With `masks`, also mask their rows as padding."""
    names = list(plan.operator.spec.inputs)
    found = {at: sorted(numbers) for at, numbers in survey.compared.items()}
    found |= {names.index(name): list(numbers) for name, numbers in sentinels(plan).items()}
    for at, numbers in found.items():
        values, described = inputs[at].copy(), plan.operator.spec.inputs[names[at]]
        usable = cast(np.array([n for n in numbers if fits(n, values.dtype)]), values.dtype)
        if is_float(values.dtype):
            bits = usable.view(f"u{usable.itemsize}")
            usable = np.concatenate([bits, bits, bits + 1, bits - 1]).view(values.dtype)
        # An index that its kernel must check gets bad values in cases of its own.
        if usable.size and values.size and (described.in_range or not described.index_into):
            chosen = rng.random(values.size) < 0.3
            chosen[rng.integers(values.size)] = True
            values.reshape(-1)[chosen] = rng.choice(usable, chosen.sum())
            inputs[at] = values
            for other in survey.maskable if masks else ():
                if inputs[other].shape[:-1] == values.shape and inputs[other].size:
                    hidden = masked_runs(rng, inputs[other].shape, False) & chosen.reshape(*values.shape, 1)
                    inputs[other] = np.where(hidden, cast(-np.inf, inputs[other].dtype), inputs[other])
