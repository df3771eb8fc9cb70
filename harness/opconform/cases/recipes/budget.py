"""Keeping a check within a budget of work. Work is counted from shapes, so no clock decides what runs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from opconform.cases.case import Case
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.lengths import focuses
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.profile import Profile
from opconform.cases.recipes.fixed_shapes import distinct_recipes

# The share of a profile's work for a formula with no sum, and for one that is not deep.
_ELEMENTWISE, _SHALLOW = 0.2, 0.45
_STEPWISE = 0.75
"""Rounding each step costs the oracle more, above all where it needed no samples of error before."""
_LEAST_CASES = 40
"""Fixed shapes may be so large that the budget would pay for next to nothing."""


@dataclass(frozen=True)
class Stage:
    weight: float
    """Its part of the budget, beside the other stages' weights. With infinity it runs whole."""
    recipes: Sequence[Recipe]
    rises: bool = False
    """Whether its cases grow, so that it ends when its part is spent. Any other stage is thinned evenly."""


class Budget:
    """A limit on work, for `assert_conforms` and for operators that cost more than their tensors' size."""

    def __init__(self, drawer: Drawer, profile: Profile) -> None:
        self._drawer = drawer
        traits = drawer.traits
        share = 1 if traits.is_deep or traits.is_costly else _SHALLOW if traits.has_sums else _ELEMENTWISE
        share *= (_STEPWISE if traits.has_sums else _STEPWISE**3) if drawer.constraints.is_stepwise else 1
        self._left = self._whole = profile.work * share
        self._cheapest = math.inf
        self._spent = 0.0
        self.left_out = 0

    def spend(self, case: Case) -> None:
        if self._drawer.is_budgeted:
            forward = case.plan.forward or case.plan
            work = self._drawer.work(forward.inputs, forward.attrs) * (1 + (case.repeats - 1) / 4)
            self._cheapest = min(self._cheapest, work)
            self._spent += work

    def afforded(self, stages: Sequence[Stage]) -> Iterator[Recipe]:
        """Yield the recipes that fit the budget. What one stage leaves unspent goes to the later ones."""
        if not self._drawer.is_budgeted:
            yield from (recipe for stage in stages for recipe in stage.recipes)
            return
        stages = [stage for stage in stages if stage.recipes]
        for at, stage in enumerate(stages):
            weights = sum(later.weight for later in stages[at:] if later.weight < math.inf)
            self._spent = 0
            if stage.weight == math.inf:
                yield from stage.recipes
            else:
                part = max(self._left, 0) * stage.weight / weights
                yield from self._rising(stage, part) if stage.rises else self._thinned(stage, part)
            self._left -= self._spent
            if at:
                continue
            least = max(self._left, min(_LEAST_CASES * self._cheapest, 2 * self._whole))
            rest = [recipe for later in stages[1:] for recipe in later.recipes]
            if focuses(self._drawer.path) or len(rest) * self._cheapest <= least:
                self._left = least
                continue
            # With fixed shapes most of the rest are alike, so what differs among them comes first.
            self._spent = 0
            yield from self._thinned(Stage(1, distinct_recipes(self._drawer, rest)), least)
            self._left -= self._spent
            if self._left < len(stages) * self._cheapest:
                return

    def _thinned(self, stage: Stage, part: float) -> Iterator[Recipe]:
        """A case that would take far more than its share is made smaller."""
        for at, recipe in enumerate(stage.recipes):
            if self._spent <= part * (at + len(stage.recipes) / 4) / (len(stage.recipes) * 1.25):
                yield replace(recipe, work=part * max(2 / len(stage.recipes), 1 / 30))
            else:
                self.left_out += 1

    def _rising(self, stage: Stage, part: float) -> Iterator[Recipe]:
        for at, recipe in enumerate(stage.recipes):
            before = self._spent
            yield replace(recipe, work=part)
            # The next rung costs about half as much again.
            work = 1.2 * (self._spent - before)
            if self._spent + work > part or work > self._drawer.constraints.case_work:
                self.left_out += len(stage.recipes) - at - 1
                return
