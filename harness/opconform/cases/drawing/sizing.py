"""From a recipe's size to lengths that meet the conditions on them, and that the budget can pay for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from opconform.cases.drawing import lengths
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.drawing.traits import Traits
from opconform.cases.outlines.outline import Outline, length_clauses
from opconform.spec.shapes import terms_of

MOST_ELEMENTS = 1 << 21
_MOST_SOLVED = 1 << 26
"""A condition that only larger inputs meet is out of reach, even where a budget allows few cases."""
_MANY_INDICES = 9001
_SHORT = 3


class Unsolvable(Exception):
    """No lengths meet the conditions with these attributes. With others they may."""


class OutOfReach(Exception):
    """The conditions keep an axis far shorter than the recipe asks."""


@dataclass(frozen=True)
class Sizer:
    """Finds the lengths for a call whose outline, types and attributes are already chosen."""

    outline: Outline
    dtypes: Mapping[str, str]
    numbers: Mapping[str, Any]
    focus: int | None
    constraints: Constraints
    traits: Traits
    is_budgeted: bool

    def fitted(self, recipe: Recipe, drawn: list[int]) -> list[int]:
        if self.outline.is_hopeless(drawn, self.dtypes, self.numbers, self.constraints.condition):
            return drawn
        if recipe.size == "large" and drawn:
            fixed = self._largest([1] * len(drawn)) if self.is_budgeted else 0
            drawn = self._grown(drawn, recipe.length + fixed)
        elif recipe.size in ("far", "lookup"):
            drawn = _looking_up(
                self.outline, drawn, recipe.length, 9 if recipe.size == "far" else _MANY_INDICES
            )
        fitting = self._solved(drawn)
        if recipe.is_rung and self.focus is not None and fitting[self.focus] < recipe.length / 1.5:
            raise OutOfReach
        if recipe.size == "huge" or (recipe.size == "far" and not self.is_budgeted):
            return fitting
        most = _MOST_SOLVED if self.is_budgeted else max(MOST_ELEMENTS, 3 * recipe.length)
        if self.is_budgeted:
            fitting = self._shortened(drawn, min(recipe.work, self.constraints.case_work), self._work)
        elif fitting != drawn:
            fitting = self._shortened(drawn, most / 2, lambda tried, limit: self._largest_input(tried))
        if fitting != drawn and self._largest_input(fitting) > most:
            raise Unsolvable
        return fitting

    def _grown(self, drawn: list[int], elements: int) -> list[int]:
        """A length that the spec bounds stays as it is, and does not count towards the work of a product."""
        bounds = self.outline.operator.spec.lengths
        free = [
            at
            for at, (symbol, _) in enumerate(self.outline.slots)
            if at == self.focus or bounds.get(symbol, (0, None))[1] is None
        ]

        def merged(own: list[int]) -> list[int]:
            return [own[free.index(at)] if at in free else length for at, length in enumerate(drawn)]

        focus, start = None if self.focus is None else free.index(self.focus), [drawn[at] for at in free]
        return merged(free and lengths.grown(start, focus, elements, lambda own: self._largest(merged(own))))

    def _solved(self, tried: list[int]) -> list[int]:
        found = self.outline.solve(tried, self.dtypes, self.numbers, self.constraints.condition, self.focus)
        if found is None:
            raise Unsolvable
        return found

    def _work(self, tried: list[int], limit: float) -> float:
        return self.traits.work(*self.outline.call(tried, self.dtypes, self.numbers)[:2], limit)

    def _largest_input(self, tried: list[int]) -> int:
        return max(info.size for info in self.outline.call(tried, self.dtypes, self.numbers)[0])

    def _largest(self, tried: list[int]) -> int:
        """The size of the largest tensor. Outputs count only if the call can be planned at any lengths."""
        if self.is_budgeted or length_clauses(self.outline.operator, self.outline.form):
            return self._largest_input(tried)
        return max(
            info.size for info in lengths.tensors_of(self.outline.plan(tried, self.dtypes, self.numbers))
        )

    def _shortened(
        self, drawn: list[int], limit: float, cost: Callable[[list[int], float], float]
    ) -> list[int]:
        """Shorten the longest axes until the case costs no more than the limit, beyond its fixed lengths."""
        fitting = self._solved(drawn)
        if max(drawn, default=0) <= _SHORT:
            return fitting
        limit += cost(self._solved([min(length, 2) for length in drawn]), math.inf)
        while max(drawn) > _SHORT and cost(fitting, limit) > limit:
            longest = max(drawn)
            drawn = [int(length / 1.4) | 1 if 2 * length > longest else length for length in drawn]
            fitting = self._solved(drawn)
        return fitting


def _looking_up(outline: Outline, drawn: list[int], length: int, count: int) -> list[int]:
    """Change the lengths so that there are `count` indices into an axis of this length."""
    spec = outline.operator.spec
    drawn = list(drawn)
    for name, tensor in spec.inputs.items():
        if tensor.index_into and (terms := terms_of(spec.shapes[outline.form][name])):
            for symbol, wanted in ((terms[-1].text, count), (tensor.index_into, length)):
                if (slot := lengths.slot_of(outline.slots, (symbol, -1))) is not None:
                    drawn[slot] = wanted
    return drawn
