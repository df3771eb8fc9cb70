"""The cases for one kernel and dtype, in the order in which they run."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from opconform.backend.claims import covers
from opconform.backend.plugin import Claim
from opconform.cases.case import Case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe, seeded
from opconform.cases.drawing.values import regimes
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.profile import Profile
from opconform.cases.recipes import tiling
from opconform.cases.recipes.boundary import boundary_recipes, fallback_recipes, share_of
from opconform.cases.recipes.budget import Budget, Stage
from opconform.cases.recipes.formula import formula_recipes, kinds_of_values, long_formula_recipes
from opconform.cases.recipes.ladder import ladders, least_recipes, long_attribute_recipes
from opconform.cases.recipes.refusals import refused_cases
from opconform.cases.recipes.search import searched_recipes
from opconform.cases.recipes.sizes import large_recipes
from opconform.check.backends import LoadedBackend
from opconform.check.case_cache import CaseCache
from opconform.spec.expression import holds_if_defined, numbers_in
from opconform.spec.operator import alternatives
from opconform.spec.plan import Plan
from opconform.tensors.dtypes import is_narrow
from opconform.tensors.memory import LAYOUTS, STRIDED

_RACE_REPEATS = 4


@dataclass(frozen=True)
class CaseStream:
    backend: LoadedBackend
    path: DispatchPath
    profile: Profile
    seed: int
    cache: CaseCache = field(default_factory=CaseCache)
    constraints: Constraints = field(default_factory=Constraints)
    """The caller's own. Each kernel's claim narrows them."""
    unmade: Counter[str] = field(default_factory=Counter)
    """By dtype: the recipes that no call fits."""
    unaffordable: Counter[str] = field(default_factory=Counter)
    """By dtype: those that the budget of work, or the machine's memory, had no room for."""
    _reached: dict[object, bool] = field(default_factory=dict)

    def kernels(self, dtype: str) -> list[Claim]:
        path = self.path
        return self.backend.claims.for_rule(path.operator, path.storage, dtype, path.rule)

    def for_kernel(self, claim: Claim, dtype: str) -> Iterator[tuple[str, Case]]:
        drawer = self._drawer(claim, dtype)
        # A kernel whose condition belongs to another rule would make every draw below run out of attempts.
        if claim.when and not drawer.path.admitted and not self._reaches(drawer, claim):
            return
        constraints = self.path, dtype, replace(claim, number=0, function=""), drawer.constraints.layouts
        budget = Budget(drawer, self.profile)
        for recipe in budget.afforded(self.stages(drawer, claim)):
            if case := self.cache.case((constraints, recipe), partial(drawer.draw, recipe)):
                budget.spend(case)
                yield recipe.label, case
            else:
                self.unmade[dtype] += drawer.is_in_claim(recipe)
        self.unaffordable[dtype] += budget.left_out
        if claim.validates:
            yield from (("refused", case) for case in refused_cases(drawer))
        if (
            self.profile.past_31_bits
            and self._is_narrowest(claim, dtype)
            and (case := tiling.tiled_case(drawer))
        ):
            if tiling.fits_in_memory(case):
                yield tiling.LABEL, case
            else:
                self.unaffordable[dtype] += 1

    def for_workload(self, case: Case, claim: Claim, is_own: bool) -> Iterator[tuple[str, Case]]:
        """The same call with other values. A user's own gets every kind, and repeats for races."""
        drawer = self._drawer(claim, case.plan.dtype)
        recipes = [Recipe("", values="whole"), Recipe("", values="mixed")]
        if is_own:
            recipes = [Recipe("", values=regime) for regime in regimes(drawer.dtype)] + kinds_of_values(
                drawer
            )
            recipes.append(Recipe("", values="positive", repeats=_RACE_REPEATS))
        elif drawer.traits.is_deep:
            recipes = [Recipe(""), Recipe("", values="mixed"), *kinds_of_values(drawer)[-1:]]
        for recipe in seeded(recipes, "workload"):
            if other := self.cache.case((case, recipe), partial(drawer.redraw, case, recipe)):
                yield "workload values", other

    def _drawer(self, claim: Claim, dtype: str) -> Drawer:
        constraints = replace(
            self.constraints,
            admits=lambda plan: covers(claim, plan),
            requests=claim.requests,
            takes_out=claim.takes_out,
            layouts=tuple(one for one in self.backend.layouts if not (claim.contiguous and one in STRIDED)),
            condition=claim.when,
            is_stepwise=self.backend.precision.stepwise and is_narrow(dtype),
            case_work=self.profile.work / 8,
        )
        return Drawer(_path_for(self.path, claim), dtype, constraints)

    def _reaches(self, drawer: Drawer, claim: Claim) -> bool:
        if self.path.rule and claim.when == self.path.rule.when:
            return True
        key = claim.number, "dtype" in str(claim.when) and drawer.dtype
        if key not in self._reached:
            self._reached[key] = any(map(drawer.draw, _probes()))
        return self._reached[key]

    def for_fallback(self, dtype: str) -> Iterator[tuple[str, Case]]:
        def admits(plan: Plan) -> bool:
            route = self.backend.claims.route(plan)
            return route is not None and route.densifies

        constraints = Constraints(admits, ("write",), takes_out=False, layouts=LAYOUTS[:1])
        drawer = Drawer(_abridged(self.path), dtype, constraints)
        return ((recipe.label, case) for recipe in fallback_recipes() if (case := drawer.draw(recipe)))

    def stages(self, drawer: Drawer, claim: Claim) -> list[Stage]:
        turn = self._claimed_dtypes(claim).index(drawer.dtype)
        profile, boundary = self.profile, boundary_recipes(drawer, self.profile)
        # A variation is thinned out if the same kernel gets the whole list on the path that it varies.
        if self.path.is_variation and self._serves_plain_path(claim):
            recipes = share_of(boundary, turn, profile.parts * 3 - 2, keep_numeric=False)
            if (
                self.path.operator.origin and not turn
            ):  # Which inputs are given may change what the others mean.
                recipes += [*formula_recipes(drawer), *(one for one in boundary if one.label == "attributes")]
                recipes += large_recipes(drawer, profile, 1, False)
            return [Stage(1, recipes)]
        stages = [
            Stage(math.inf, formula_recipes(drawer)),
            Stage(4, share_of(boundary, turn, profile.parts if turn else 1, profile.keep_numeric)),
            Stage(1, self.searched(drawer)),
            Stage(math.inf, least_recipes(drawer, profile)),
        ]
        if profile.large and (not turn or drawer.traits.is_deep or drawer.is_budgeted):
            stages.append(Stage(3, [*long_formula_recipes(drawer), *long_attribute_recipes(drawer)]))
            rungs: Sequence[list[Recipe]] = list(ladders(drawer))
            stages += [Stage(5 / len(rungs), ladder, rises=True) for ladder in rungs]
        large = large_recipes(drawer, profile, turn, self._is_narrowest(claim, drawer.dtype))
        return [*stages, Stage(4, large)]

    def searched(self, drawer: Drawer) -> list[Recipe]:
        """The part of a check that depends on the seed."""
        return list(searched_recipes(drawer, self.seed, self.profile.searched))

    def _claimed_dtypes(self, claim: Claim) -> list[str]:
        """The kernel's dtypes, whatever the user selected, so that a selection changes no case."""
        return [dtype for dtype in self.path.operator.dtypes if claim in self.kernels(dtype)]

    def _is_narrowest(self, claim: Claim, dtype: str) -> bool:
        return dtype == min(self._claimed_dtypes(claim), key=lambda one: np.dtype(one).itemsize)

    def _serves_plain_path(self, claim: Claim) -> bool:
        words = self.path.rule.inputs if self.path.rule else ()
        return all(
            "dense" in alternatives(own)
            for own, word in zip(claim.storage, words, strict=True)
            if word == "any"
        )


@lru_cache(maxsize=4)
def _path_for(path: DispatchPath, claim: Claim) -> DispatchPath:
    if claim.when in (None, path.condition) or (path.rule and claim.when == path.rule.when):
        return path
    hints = {int(hint) for hint in numbers_in(str(claim.when)) if 1 <= hint <= 1 << 20}
    return path.favouring(
        lambda plan: holds_if_defined(str(claim.when), plan.names), [3, *hints, *(n + 1 for n in hints)]
    )


@lru_cache(maxsize=1)
def _abridged(path: DispatchPath) -> DispatchPath:
    return path.abridged(8)


def _probes() -> Iterator[Recipe]:
    for seed, size in enumerate(["small", "medium", "square"]):
        yield Recipe("probe", size=size, request="mixed", seed=seed)
