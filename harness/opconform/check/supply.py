"""The cases for one kernel and dtype, in the order in which they run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from opconform.backend.claims import covers
from opconform.backend.plugin import Claim
from opconform.backend.staging import LAYOUTS, STRIDED
from opconform.cases.boundary import boundary_recipes, fallback_recipes, share_of
from opconform.cases.boundary_sizes import large_recipes
from opconform.cases.case import Case
from opconform.cases.drawing import Drawer
from opconform.cases.path import Path
from opconform.cases.profile import Profile
from opconform.cases.recipe import Recipe
from opconform.cases.refusals import refused_cases
from opconform.cases.search import searched_recipes
from opconform.cases.terms import Terms
from opconform.check.memo import Memo
from opconform.check.subject import Subject
from opconform.spec.expression import holds_if_defined, numbers_in
from opconform.spec.operator import alternatives
from opconform.spec.plan import Plan


@dataclass(frozen=True)
class Supply:
    subject: Subject
    path: Path
    profile: Profile
    seed: int
    memo: Memo = field(default_factory=Memo)
    _reached: dict[object, bool] = field(default_factory=dict)

    def kernels(self, dtype: str) -> list[Claim]:
        path = self.path
        return self.subject.claims.candidates(path.operator, path.storage, dtype, path.rule is not None)

    def for_kernel(self, claim: Claim, dtype: str) -> Iterator[tuple[str, Case]]:
        drawer = Drawer(_path_for(self.path, claim), dtype, self._terms(claim))
        # A kernel whose condition belongs to another rule would make every draw below run out of attempts.
        if claim.when and not drawer.path.admitted and not self._reaches(drawer, claim):
            return
        terms = self.path, dtype, replace(claim, number=0, function=""), drawer.terms.layouts
        for recipe in self.recipes(drawer, claim):
            if case := self.memo.case((terms, recipe), partial(drawer.draw, recipe)):
                yield recipe.label, case
        if claim.validates:
            yield from (("refused", case) for case in refused_cases(drawer))

    def _reaches(self, drawer: Drawer, claim: Claim) -> bool:
        if self.path.rule and claim.when == self.path.rule.when:
            return True
        key = claim.number, "dtype" in str(claim.when) and drawer.dtype
        if key not in self._reached:
            self._reached[key] = any(map(drawer.draw, _probes()))
        return self._reached[key]

    def for_fallback(self, dtype: str) -> Iterator[tuple[str, Case]]:
        def admits(plan: Plan) -> bool:
            route = self.subject.claims.route(plan)
            return route is not None and route.densifies

        terms = Terms(admits, ("write",), takes_out=False, layouts=LAYOUTS[:1])
        drawer = Drawer(_abridged(self.path), dtype, terms)
        return ((recipe.label, case) for recipe in fallback_recipes() if (case := drawer.draw(recipe)))

    def _terms(self, claim: Claim) -> Terms:
        layouts = [one for one in self.subject.layouts if not (claim.contiguous and one in STRIDED)]
        hints = tuple(numbers_in(claim.when)) if claim.when else ()
        return Terms(lambda plan: covers(claim, plan), claim.requests, claim.takes_out, tuple(layouts), hints)

    def recipes(self, drawer: Drawer, claim: Claim) -> Iterator[Recipe]:
        # By the claim and not by the selection, so that selecting changes no case.
        dtypes = [dtype for dtype in self.path.operator.dtypes if claim in self.kernels(dtype)]
        turn = dtypes.index(drawer.dtype)
        profile, boundary = self.profile, boundary_recipes(drawer, self.profile)
        # A variation is thinned out if the same kernel gets the whole list on the path that it varies.
        if self.path.is_variation and self._serves_plain_path(claim):
            yield from share_of(boundary, turn, profile.parts * 3 - 2, keep_numeric=False)
            return
        yield from share_of(boundary, turn, profile.parts if turn else 1, profile.keep_numeric)
        yield from searched_recipes(drawer, self.seed, profile.searched)
        is_narrowest = drawer.dtype == min(dtypes, key=lambda dtype: np.dtype(dtype).itemsize)
        yield from large_recipes(drawer, profile, turn, is_narrowest)

    def _serves_plain_path(self, claim: Claim) -> bool:
        words = self.path.rule.inputs if self.path.rule else ()
        return all(
            "dense" in alternatives(own)
            for own, word in zip(claim.storage, words, strict=True)
            if word == "any"
        )


@lru_cache(maxsize=4)
def _path_for(path: Path, claim: Claim) -> Path:
    if claim.when is None or (path.rule and claim.when == path.rule.when):
        return path
    hints = {int(hint) for hint in numbers_in(claim.when) if 1 <= hint <= 1 << 20}
    return path.favouring(
        lambda plan: holds_if_defined(str(claim.when), plan.names), [3, *hints, *(n + 1 for n in hints)]
    )


@lru_cache(maxsize=1)
def _abridged(path: Path) -> Path:
    return path.abridged(8)


def _probes() -> Iterator[Recipe]:
    for seed, size in enumerate(["small", "medium", "square"]):
        yield Recipe("probe", size=size, request="mixed", seed=seed)
