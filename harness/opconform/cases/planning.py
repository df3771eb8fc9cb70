"""From a recipe to the shapes, types and attributes of a call."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from opconform.cases import lengths
from opconform.cases.attribute_values import is_number, ordinary_numbers
from opconform.cases.indices import suits
from opconform.cases.outline import Outline, length_clauses
from opconform.cases.path import Path
from opconform.cases.recipe import Recipe
from opconform.cases.tensors import possible_errors
from opconform.cases.terms import Terms
from opconform.cases.traits import Traits
from opconform.errors import OperatorError
from opconform.spec.expression import numbers_in
from opconform.spec.plan import Plan
from opconform.spec.shapes import terms_of
from opconform.spec.storing import row_demands

Item = TypeVar("Item")

_MOST_MISFITS = 8
_MOST_REJECTIONS = 150
_SHORT = 3
_MOST_SOLVED = 1 << 26
"""A condition that only larger inputs meet is out of reach, even where a budget allows few cases."""
_MANY_INDICES = 9001
_MOST_ELEMENTS = 1 << 21
_MOST_ELEMENTS_BESIDE_HUGE = 4096


def pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


class _Unsolvable(Exception):
    """No lengths meet the conditions with these attributes. With others they may."""


@dataclass
class Planner:
    path: Path
    dtype: str
    terms: Terms
    traits: Traits
    _pools: dict[object, list[Outline]] = field(default_factory=dict)

    @property
    def is_budgeted(self) -> bool:
        return self.terms.is_budgeted or self.traits.is_costly

    def plans(self, rng: np.random.Generator, recipe: Recipe) -> Iterator[Plan]:
        """Calls that fit the recipe and the claim, until they have become hard to find."""
        if recipe.bad_index and not all(suits(recipe.bad_index, dtype) for _, dtype in recipe.dtypes):
            return
        outlines, misfits, rejections = self._outlines(recipe), 0, 0
        focus = self._focus(recipe)
        first = recipe.outline if recipe.outline and (focus is None or recipe.outline.has(focus[0])) else None
        most_misfits = _MOST_MISFITS * (4 if recipe.bad_index else 2 if recipe.request == "inplace" else 1)
        while outlines and misfits < most_misfits + rejections and rejections < _MOST_REJECTIONS:
            stays = misfits < 4 and rejections < 16
            outline = first if first and stays else pick(rng, outlines)
            try:
                plan = self._plan(rng, recipe, outline, rejections, with_witness=misfits % 2 == 1)
            except OperatorError:
                plan = None
            except _Unsolvable:
                rejections += _MOST_REJECTIONS // 10
                continue
            if plan and self.path.holds(plan) and _suits(recipe, plan, self.is_budgeted):
                if not self.terms.admits(plan):
                    rejections += 1
                    continue
                yield plan
            misfits += 1

    def _outlines(self, recipe: Recipe) -> list[Outline]:
        is_sized = recipe.size in (
            "long",
            "large",
            "medium",
            "aligned",
            "tiled",
            "lookup",
            "far",
            "huge",
            "rows",
        )
        focus = self._focus(recipe)
        discrete = dict(self.path.outlines[0].attrs)
        pinned = [(name, repr(value)) for name, value in recipe.attrs if name in discrete]
        key = is_sized, focus, tuple(pinned)
        if key not in self._pools:
            pool = [
                outline
                for outline in self.path.outlines
                if all(repr(dict(outline.attrs)[name]) == value for name, value in pinned)
                and (focus is None or outline.has(focus[0]))
            ]
            self._pools[key] = (is_sized and list(filter(lengths.has_few_axes, pool))) or pool
        return self._pools[key]

    def _focus(self, recipe: Recipe) -> lengths.Focus | None:
        focuses = lengths.focuses(self.path)
        return None if recipe.focus is None or not focuses else focuses[recipe.focus % len(focuses)]

    def _plan(
        self, rng: np.random.Generator, recipe: Recipe, outline: Outline, rejections: int, with_witness: bool
    ) -> Plan:
        spec, condition = self.path.operator.spec, self.terms.condition
        hints = numbers_in(condition) if condition and rejections > 1 and not self.path.condition else []
        others = {name: allowed for name, allowed in spec.dtypes.items() if name != "T"}
        dtypes = {
            name: self._other_dtype(rng, recipe, allowed, rejections) for name, allowed in others.items()
        }
        dtypes |= {"T": self.dtype, **dict(recipe.dtypes)}
        numbers: dict[str, Any] = {
            name: pick(rng, [*ordinary_numbers(kind, self.dtype), *hints])
            for name, kind in spec.attributes.items()
            if is_number(kind)
        }
        numbers |= dict((*outline.witness * with_witness, *recipe.attrs))
        focus = self._focus(recipe)
        slot = focus and lengths.slot_of(outline.slots, focus)
        drawn = lengths.draw_lengths(rng, recipe, len(outline.slots), slot)

        def inputs_size(tried: list[int]) -> int:
            return max(info.size for info in outline.call(tried, dtypes, numbers)[0])

        def largest(tried: list[int]) -> int:
            if self.is_budgeted or length_clauses(outline.operator, outline.form):
                return inputs_size(tried)
            return max(info.size for info in lengths.tensors_of(outline.plan(tried, dtypes, numbers)))

        if recipe.size == "large" and drawn:
            elements = recipe.length + (largest([1] * len(drawn)) if self.is_budgeted else 0)
            drawn = lengths.grown(drawn, slot, elements, largest)
        elif recipe.size in ("far", "lookup"):
            drawn = _looking_up(outline, drawn, recipe.length, 9 if recipe.size == "far" else _MANY_INDICES)

        def solve(tried: list[int]) -> list[int]:
            if (found := outline.solve(tried, dtypes, numbers, condition, slot)) is None:
                raise _Unsolvable
            return found

        def work(tried: list[int], limit: float) -> float:
            return self.traits.work(*outline.call(tried, dtypes, numbers)[:2], limit)

        fitting = solve(drawn)
        most = _MOST_SOLVED if self.is_budgeted else max(_MOST_ELEMENTS, 3 * recipe.length)
        if recipe.is_rung and slot is not None and fitting[slot] < recipe.length / 1.5:
            raise OperatorError("the length is out of reach")
        if self.is_budgeted and recipe.size != "huge":
            fitting = _affordable(drawn, min(recipe.work, self.terms.case_work), solve, work)
        elif fitting != drawn and recipe.size not in ("huge", "far"):
            fitting = _affordable(drawn, most / 2, solve, lambda tried, limit: inputs_size(tried))
        if fitting != drawn and recipe.size not in ("huge", "far") and inputs_size(fitting) > most:
            raise _Unsolvable
        return outline.plan(fitting, dtypes, numbers)

    def _other_dtype(
        self, rng: np.random.Generator, recipe: Recipe, allowed: Sequence[str], rejections: int
    ) -> str:
        """One that can show what the recipe is for. If the kernel keeps refusing those, any."""
        if recipe.request == "inplace" and self.dtype in allowed and rejections < 2:
            return self.dtype  # Only an input of the values' own type can be overwritten.
        if recipe.size in ("far", "huge"):
            preferred = [
                dtype
                for dtype in allowed
                if dtype == "int64" or (rejections and np.dtype(dtype).itemsize > 2)
            ]
        elif recipe.size == "large" or (recipe.size == "long" and recipe.indices == "same"):
            preferred = [dtype for dtype in allowed if np.dtype(dtype).itemsize >= 4]
        else:
            preferred = [dtype for dtype in allowed if suits(recipe.bad_index or recipe.indices, dtype)]
        return pick(rng, preferred if preferred and (rejections < 40 or recipe.bad_index) else allowed)


def _affordable(
    drawn: list[int],
    limit: float,
    solve: Callable[[list[int]], list[int]],
    work: Callable[[list[int], float], float],
) -> list[int]:
    """Shorten the longest axes until the case costs no more than the limit, above what fixed lengths cost."""
    fitting = solve(drawn)
    if max(drawn, default=0) <= _SHORT:
        return fitting
    limit += work(solve([min(length, 2) for length in drawn]), math.inf)
    while max(drawn) > _SHORT and work(fitting, limit) > limit:
        longest = max(drawn)
        drawn = [int(length / 1.4) | 1 if 2 * length > longest else length for length in drawn]
        fitting = solve(drawn)
    return fitting


def _looking_up(outline: Outline, drawn: list[int], length: int, count: int) -> list[int]:
    """With `count` indices into an axis of this length."""
    spec = outline.operator.spec
    drawn = list(drawn)
    for name, tensor in spec.inputs.items():
        if tensor.index_into:
            for symbol, wanted in (
                (terms_of(spec.shapes[outline.form][name])[-1].text, count),
                (tensor.index_into, length),
            ):
                if (slot := lengths.slot_of(outline.slots, (symbol, -1))) is not None:
                    drawn[slot] = wanted
    return drawn


def _suits(recipe: Recipe, plan: Plan, is_budgeted: bool) -> bool:
    tensors = lengths.tensors_of(plan)
    if recipe.size == "huge":
        if any(plan.names[name].size > _MOST_ELEMENTS_BESIDE_HUGE for name in row_demands(plan)):
            return False
        is_huge = any(max(info.shape) >= recipe.length for info in plan.inputs)
        return is_huge and max(map(lengths.footprint, tensors)) <= _MOST_ELEMENTS_BESIDE_HUGE
    if recipe.size == "far":
        indexed = [tensor.index_into for tensor in plan.operator.spec.inputs.values() if tensor.index_into]
        is_far = any(plan.operator.evaluate(text, plan.names) >= recipe.length for text in indexed)
        dense = [info.size for info in (*plan.inputs, *plan.outputs) if info and info.stype == "dense"]
        return (
            is_far
            and recipe.length <= max(dense)
            and max(map(lengths.footprint, tensors)) < 2 * recipe.length
        )
    for error in possible_errors(plan):
        length = plan.operator.evaluate(
            str(plan.operator.spec.inputs[error.out_of_range].index_into), plan.names
        )
        if error.or_unsorted and plan.names[error.out_of_range].size > length:
            return False
    if recipe.bad_index:
        errors = [
            e for e in possible_errors(plan) if e.before_truncation or not recipe.bad_index.startswith("just")
        ]
        errors = [e for e in errors if e.or_unsorted or recipe.bad_index not in ("unsorted", "repeated")]
        # With nothing to compute, a kernel may return before it looks at an index.
        if not errors or not all(info.size for info in tensors):
            return False
    # Fixed lengths may be as large as they like, so a short case is always made.
    is_short = recipe.size in ("small", "square", "ones", "zero")
    most = max(_MOST_ELEMENTS, 3 * recipe.length)
    return is_budgeted or is_short or max(info.size for info in tensors) <= most
