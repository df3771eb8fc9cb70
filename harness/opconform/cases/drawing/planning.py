"""From a recipe to the shapes, types and attributes of a call."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, TypeVar

import numpy as np

from opconform.cases.drawing import lengths
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.indices import suits
from opconform.cases.drawing.patterns import BLOCKS, SMALL_BLOCKS
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.drawing.sizing import MOST_ELEMENTS, OutOfReach, Sizer, Unsolvable
from opconform.cases.drawing.tensors import possible_errors
from opconform.cases.drawing.traits import Traits
from opconform.cases.outlines.attribute_values import is_number, ordinary_numbers
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.outlines.outline import Outline
from opconform.errors import OperatorError
from opconform.spec.expression import numbers_in
from opconform.spec.plan import Plan
from opconform.spec.storing import row_demands
from opconform.tensors.containers import Shape
from opconform.tensors.dtypes import counts_to

Item = TypeVar("Item")

_SHORT_SIZES = ("small", "square", "ones", "zero")
_LONGEST_BLOCK_SIDE = 256
_LONGEST_OF_LARGE_BLOCKS = 8192
"""A longer axis, beside one that a large block has widened, would make the case a large one."""
_USUAL_SHARE = 0.8
_MOST_MISFITS = 8
_MOST_REJECTIONS = 150
_MOST_ELEMENTS_BESIDE_HUGE = 4096


def pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


@dataclass
class Planner:
    path: DispatchPath
    dtype: str
    constraints: Constraints
    traits: Traits
    _pools: dict[object, list[Outline]] = field(default_factory=dict)

    @property
    def is_budgeted(self) -> bool:
        return self.constraints.is_budgeted or self.traits.is_costly

    def plans(self, rng: np.random.Generator, recipe: Recipe) -> Iterator[Plan]:
        """Yield calls that fit the recipe and the claim, and stop after too many that do not."""
        if recipe.bad_index and not all(suits(recipe.bad_index, dtype) for _, dtype in recipe.dtypes):
            return
        outlines, misfits, rejections, too_short = self._outlines(recipe), 0, 0, 0
        focus = self._focus(recipe)
        first = recipe.outline if recipe.outline and (focus is None or recipe.outline.has(focus[0])) else None
        most_misfits = _MOST_MISFITS * (4 if recipe.bad_index else 2 if recipe.request == "inplace" else 1)
        while outlines and misfits < most_misfits + rejections and rejections < _MOST_REJECTIONS:
            stays = misfits < 4 and rejections < 16
            outline = first if first and stays else pick(rng, outlines)
            if outline.blocked:
                outline = self._with_blocks(rng, recipe, outline, rejections, may_differ=not misfits)
            try:
                plan = self._plan(rng, recipe, outline, rejections, with_witness=misfits % 2 == 1)
            except OperatorError:
                plan = None
            except OutOfReach:
                plan, too_short = None, too_short + 1
                if too_short == most_misfits:
                    return
            except Unsolvable:
                rejections += _MOST_REJECTIONS // 10
                continue
            if plan and self.path.holds(plan) and _suits(recipe, plan, self.is_budgeted):
                if not self.constraints.admits(plan):
                    rejections += 1
                    continue
                yield plan
            misfits += 1

    def _outlines(self, recipe: Recipe) -> list[Outline]:
        is_sized = recipe.size not in _SHORT_SIZES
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

    def _with_blocks(
        self, rng: np.random.Generator, recipe: Recipe, outline: Outline, rejections: int, may_differ: bool
    ) -> Outline:
        """If the kernel keeps refusing the usual block shapes, the numbers in its condition are tried too."""
        operator, condition = self.path.operator, self.constraints.condition
        is_slim = recipe.size in _SHORT_SIZES or (
            recipe.size == "long" and recipe.length > _LONGEST_OF_LARGE_BLOCKS
        )
        options: Sequence[Shape] = SMALL_BLOCKS if is_slim else BLOCKS
        if operator.block_attribute:
            options = [
                tuple(one) for one in operator.spec.attributes[operator.block_attribute].draw
            ] or options
        if condition and rejections:
            sides = {int(number) for number in numbers_in(condition) if 1 <= number <= _LONGEST_BLOCK_SIDE}
            options = pick(rng, [BLOCKS, list(product(sorted(sides), repeat=2)) or BLOCKS])
        elif recipe.block:
            options = [recipe.block]
        first = pick(rng, options)
        return outline.with_blocks(
            first, pick(rng, [first, pick(rng, SMALL_BLOCKS)]) if may_differ else first
        )

    def _plan(
        self, rng: np.random.Generator, recipe: Recipe, outline: Outline, rejections: int, with_witness: bool
    ) -> Plan:
        spec, condition = self.path.operator.spec, self.constraints.condition
        hints = numbers_in(condition) if condition and rejections > 1 and not self.path.condition else []
        others = {name: allowed for name, allowed in spec.dtypes.items() if name != "T"}
        dtypes = {
            name: self._other_dtype(rng, recipe, allowed, rejections) for name, allowed in others.items()
        }
        if spec.usual_dtypes and not rejections and rng.random() < _USUAL_SHARE:
            usual = {name: pick(rng, names) for name, names in spec.usual_dtypes.items()}
            dtypes |= {name: self.dtype if one == "T" else one for name, one in usual.items()}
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
        if recipe.size in _SHORT_SIZES:  # These lengths count blocks, so that there are several each way.
            steps = [math.lcm(*outline.steps)] * len(drawn) if recipe.size == "square" else outline.steps
            drawn = [length * step for length, step in zip(drawn, steps, strict=True)]
        sizer = Sizer(outline, dtypes, numbers, slot, self.constraints, self.traits, self.is_budgeted)
        return outline.plan(sizer.fitted(recipe, drawn), dtypes, numbers)

    def _other_dtype(
        self, rng: np.random.Generator, recipe: Recipe, allowed: Sequence[str], rejections: int
    ) -> str:
        """Choose a type of index or condition that suits the recipe, or any if the kernel refuses those."""
        if recipe.request == "inplace" and self.dtype in allowed and rejections < 2:
            return self.dtype  # Only an input of the values' own type can be overwritten.
        if recipe.size in ("far", "huge"):
            preferred = [dtype for dtype in allowed if counts_to(dtype) > (2**16 if rejections else 2**53)]
        elif recipe.size == "large" or (recipe.size == "long" and recipe.indices == "same"):
            preferred = [dtype for dtype in allowed if counts_to(dtype) > 2**16]
        else:
            preferred = [dtype for dtype in allowed if suits(recipe.bad_index or recipe.indices, dtype)]
        return pick(rng, preferred if preferred and (rejections < 40 or recipe.bad_index) else allowed)


def _suits(recipe: Recipe, plan: Plan, is_budgeted: bool) -> bool:
    tensors = lengths.tensors_of(plan)
    if recipe.size == "huge":
        if any(plan.names[name].size > _MOST_ELEMENTS_BESIDE_HUGE for name in row_demands(plan)):
            return False
        is_huge = any(max(info.shape) >= recipe.length for info in plan.inputs)
        return is_huge and max(info.footprint for info in tensors) <= _MOST_ELEMENTS_BESIDE_HUGE
    if recipe.size == "far":
        indexed = [tensor.index_into for tensor in plan.operator.spec.inputs.values() if tensor.index_into]
        is_far = any(plan.operator.evaluate(text, plan.names) >= recipe.length for text in indexed)
        dense = [info.size for info in (*plan.inputs, *plan.outputs) if info and info.stype == "dense"]
        return (
            is_far
            and recipe.length <= max(dense)
            and max(info.footprint for info in tensors) < 2 * recipe.length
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
    most = max(MOST_ELEMENTS, 3 * recipe.length)
    return is_budgeted or recipe.size in _SHORT_SIZES or max(info.size for info in tensors) <= most
