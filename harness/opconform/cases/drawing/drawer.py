"""From a recipe to a case, inside what a kernel claims."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from opconform.cases.case import Case, Destination
from opconform.cases.drawing.constraints import Constraints, stable_seed
from opconform.cases.drawing.planning import Planner, pick
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.drawing.shaping import shaped
from opconform.cases.drawing.tensors import TensorDrawer
from opconform.cases.drawing.traits import traits_of
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.errors import OperatorError
from opconform.spec.evaluation import depends_on_values
from opconform.spec.expression import TensorInfo
from opconform.spec.openness import made_valid
from opconform.spec.plan import Plan
from opconform.spec.storing import row_demands
from opconform.tensors.containers import Tensor
from opconform.tensors.memory import Twin

_ABOUT_SIZE = ("large", "long", "accumulation", "indices")


class Drawer:
    def __init__(self, path: DispatchPath, dtype: str, constraints: Constraints) -> None:
        self.path = path
        self.dtype = dtype
        self.constraints = constraints
        self.traits = traits_of(path)
        self._planner = Planner(path, dtype, constraints, self.traits)
        self.is_budgeted = self._planner.is_budgeted

    def work(self, inputs: Sequence[TensorInfo], attrs: Mapping[str, Any]) -> float:
        return self.traits.work(inputs, attrs, math.inf)

    def is_in_claim(self, recipe: Recipe) -> bool:
        layout = "transposed" if recipe.twin == "transposed" else recipe.layout
        return layout in self.constraints.layouts and self.may_take(recipe.request)

    def draw(self, recipe: Recipe) -> Case | None:
        """Draw the recipe's case, or return None if no call on this path and inside the claim fits it."""
        if not self.is_in_claim(recipe):
            return None
        if self.traits.is_deep and recipe.values in ("whole", "positive") and recipe.label in _ABOUT_SIZE:
            recipe = replace(recipe, values="ordinary")  # Behind a nonlinear step, whole numbers show less.
        rng = self._generator(recipe)
        for plan in self._planner.plans(rng, recipe):
            tensors = TensorDrawer(rng, recipe, plan)
            destinations = self._destinations(rng, recipe, plan, tensors)
            twin = _twin(plan, recipe.twin) if recipe.twin else None
            if destinations is not None and (twin or not recipe.twin):
                if (given := self._finished(rng, recipe, plan, tensors.given())) is None:
                    continue
                case = Case(
                    plan.operator,
                    given,
                    plan.settings,
                    plan.attrs.get("wrt"),
                    destinations,
                    self._layouts(recipe, destinations),
                    recipe.primer,
                    recipe.repeats,
                    twin,
                )
                spec = plan.operator.spec
                if not depends_on_values(spec):
                    vars(case)["plan"] = plan  # Inferring it again would be a tenth of a small case's cost.
                # Shared memory may have changed the values again, and `out` may have the wrong shape.
                is_doubtful = (twin or case.layouts) if spec.valid_inputs else False
                if (is_doubtful or depends_on_values(spec)) and not _is_sound(case):
                    continue
                accepts = self.constraints.accepts
                if not accepts or accepts(case.given[: len(plan.operator.spec.inputs)], case.attrs):
                    return case
        return None

    def redraw(self, case: Case, recipe: Recipe) -> Case | None:
        """The same call, with the same patterns and indices, and the recipe's values."""
        rng = self._generator(recipe)
        drawn = TensorDrawer(rng, recipe, case.plan).revalued(case.given)
        given = self._finished(rng, recipe, case.plan, drawn)
        return replace(case, given=given, repeats=recipe.repeats) if given else None

    def _finished(
        self, rng: np.random.Generator, recipe: Recipe, plan: Plan, drawn: Sequence[Tensor]
    ) -> tuple[Tensor, ...] | None:
        """The tensors as the formula and the spec want them, or None if no values suit this call."""
        given = shaped(rng, recipe, plan, self.traits, self.constraints, drawn)
        try:
            return given and made_valid(plan, given)
        except OperatorError:
            return None

    def _generator(self, recipe: Recipe) -> np.random.Generator:
        return np.random.default_rng(stable_seed(self.path.key, self.dtype, recipe.seed))

    def may_take(self, request: str) -> bool:
        operator, rule = self.path.operator, self.path.rule
        if request in ("write", "mixed"):
            return True
        if request == "inplace":
            return request in self.constraints.requests and bool(operator.inplace(rule))
        allowed = operator.requests(rule, "sparse" if rule and rule.pattern else "dense")
        return self.constraints.takes_out and request.replace("out", "write") in set(allowed) & set(
            self.constraints.requests
        )

    def _destinations(
        self, rng: np.random.Generator, recipe: Recipe, plan: Plan, tensors: TensorDrawer
    ) -> dict[int, Destination] | None:
        """Choose where each output goes, or return None if the call cannot take the recipe's request."""
        destinations: dict[int, Destination] = {}
        names = plan.operator.inplace(plan.rule)
        wanted = plan.operator.inputs.index(names[recipe.target % len(names)]) if names else None
        outputs = [(at, info) for at, info in enumerate(plan.outputs) if info]
        for at, info in outputs[:: pick(rng, [1, -1])]:
            taken = {to.over for to in destinations.values()}
            targets = [target for target in plan.inplace_targets(at) if target not in taken]
            allowed = [
                r for r in plan.requests(at) if r in self.constraints.requests and (targets or r != "inplace")
            ]
            allowed += ["out"] if "write" in allowed and self.constraints.takes_out else []
            request = recipe.request
            if request == "mixed" or (request not in allowed and (destinations or request == "write")):
                # A lone `null` would leave the rest of the recipe untested.
                usable = [r for r in allowed if r != "null" or (len(outputs) > 1 and not recipe.bad_index)]
                request = pick(rng, usable) if usable else ""
            is_paired = not plan.operator.is_backward and len(outputs) > 1  # Each output has its own input.
            misses_target = recipe.request == "inplace" and not (
                destinations or is_paired or wanted in targets
            )
            if request not in allowed or misses_target:
                return None
            if request == "inplace":
                destinations[at] = Destination(
                    request, over=wanted if wanted in targets else pick(rng, targets)
                )
            elif request != "write":
                destinations[at] = Destination(
                    request.replace("out", "write"), tensors.prefill(info, request)
                )
        return destinations

    def _layouts(self, recipe: Recipe, destinations: dict[int, Destination]) -> dict[str, str]:
        operator = self.path.operator
        outs = [operator.outputs[at] for at, to in destinations.items() if to.old is not None]
        if recipe.only is None:
            names = [*operator.inputs, *outs]
        else:
            names = list(operator.inputs[recipe.only : recipe.only + 1]) or outs
        if recipe.layout == "broadcast":
            written = [operator.inputs[to.over] for to in destinations.values() if to.over is not None]
            names = [name for name in names if name in operator.given and name not in written]
        return {} if recipe.layout == "contiguous" else dict.fromkeys(names, recipe.layout)


def _is_sound(case: Case) -> bool:
    try:
        return case.flaw() is None
    except OperatorError:
        return False


def _twin(plan: Plan, kind: str) -> Twin | None:
    """Choose the last two inputs that can be one tensor.

    Indices are left out, or they would leave their range.
    """
    operator = plan.operator
    indices = [name for name, tensor in operator.spec.inputs.items() if tensor.index_into]
    names = [name for name in operator.inputs if name in operator.given and name not in indices]
    demands = row_demands(plan)
    for of, name in reversed(list(combinations(names, 2))):
        if name in demands and demands.get(of) not in (False, demands[name]):
            continue  # The original may lack rows that its twin must store.
        info = plan.names[name]
        if info == plan.names[of] and (
            kind == "same" or (info.stype == "dense" and info.ndim == 2 and info.shape[0] == info.shape[1])
        ):
            return Twin(name, of, kind == "transposed")
    return None
