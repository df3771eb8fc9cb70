"""The cases for one kernel and dtype, in the order in which they run."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opconform.backend.claims import covers
from opconform.backend.plugin import Claim
from opconform.backend.staging import LAYOUTS, STRIDED
from opconform.cases.boundary import boundary_recipes, fallback_recipes, large_recipes
from opconform.cases.case import Case
from opconform.cases.drawing import Drawer, Terms
from opconform.cases.outline import Path
from opconform.cases.profile import Profile
from opconform.cases.recipe import Recipe
from opconform.cases.search import searched_recipes
from opconform.check.subject import Subject
from opconform.spec.evaluation import value_positions
from opconform.spec.expression import numbers_in
from opconform.spec.plan import Plan


@dataclass(frozen=True)
class Supply:
    subject: Subject
    path: Path
    profile: Profile
    seed: int

    def kernels(self, dtype: str) -> list[Claim]:
        path = self.path
        return self.subject.claims.candidates(path.operator, path.storage, dtype, path.rule is not None)

    def for_kernel(self, claim: Claim, dtype: str) -> Iterator[tuple[str, Case]]:
        drawer = Drawer(self.path, dtype, self._terms(claim))
        # A kernel whose condition belongs to another rule would make every draw below run out of attempts.
        if drawer.terms.hints is not None and not any(map(drawer.draw, _probes())):
            return
        yield from _drawn(drawer, self._recipes(drawer, claim))

    def for_fallback(self, dtype: str) -> Iterator[tuple[str, Case]]:
        def admits(plan: Plan) -> bool:
            route = self.subject.claims.route(plan)
            return route is not None and route.densifies

        terms = Terms(admits, ("write",), takes_out=False, layouts=LAYOUTS[:1])
        yield from _drawn(Drawer(self.path, dtype, terms), iter(fallback_recipes()))

    def _terms(self, claim: Claim) -> Terms:
        operator = self.path.operator
        layouts = [layout for layout in LAYOUTS if not (claim.contiguous and layout in STRIDED)]
        if not self.subject.description.negative_strides:
            layouts = [layout for layout in layouts if layout != "reversed"]
        is_narrowed = claim.when is not None or any(
            at not in value_positions(operator) for at, _ in claim.dtypes
        )
        hints = tuple(numbers_in(claim.when or "0")) if is_narrowed else None
        return Terms(lambda plan: covers(claim, plan), claim.requests, claim.takes_out, tuple(layouts), hints)

    def _recipes(self, drawer: Drawer, claim: Claim) -> Iterator[Recipe]:
        # By the claim and not by the selection, so that selecting changes no case.
        dtypes = [dtype for dtype in self.path.operator.dtypes if claim in self.kernels(dtype)]
        turn = dtypes.index(drawer.dtype)
        boundary = boundary_recipes(drawer, self.profile)
        yield from (
            boundary
            if self.profile.everything or turn == 0
            else boundary[turn - 1 :: max(len(dtypes) - 1, 3)]
        )
        yield from searched_recipes(drawer, self.seed, self.profile.searched)
        is_narrowest = drawer.dtype == min(dtypes, key=lambda dtype: np.dtype(dtype).itemsize)
        yield from large_recipes(drawer, self.profile, turn, turn == 0, is_narrowest)


def _probes() -> Iterator[Recipe]:
    for seed, size in enumerate(["small", "small", "small", "medium", "square", "ones"]):
        yield Recipe("probe", size=size, request="mixed", seed=seed)


def _drawn(drawer: Drawer, recipes: Iterator[Recipe]) -> Iterator[tuple[str, Case]]:
    for recipe in recipes:
        if case := drawer.draw(recipe):
            yield recipe.label, case
