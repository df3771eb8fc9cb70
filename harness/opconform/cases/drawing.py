"""From a recipe to a case, inside what a kernel claims."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from opconform.backend.plugin import REQUESTS
from opconform.backend.staging import LAYOUTS
from opconform.cases import lengths
from opconform.cases.attribute_values import is_number, ordinary_numbers
from opconform.cases.case import Case, Destination
from opconform.cases.indices import suits
from opconform.cases.outline import Outline, Path
from opconform.cases.recipe import Recipe
from opconform.cases.tensors import TensorDrawer, possible_errors
from opconform.errors import OperatorError
from opconform.spec.plan import Plan
from opconform.spec.shapes import terms_of

Item = TypeVar("Item")

_ATTEMPTS = 12
_ATTEMPTS_WHEN_NARROWED = 150
_MOST_ELEMENTS = 1 << 21
_MOST_ELEMENTS_BESIDE_HUGE = 4096


@dataclass(frozen=True)
class Terms:
    """What the cases must keep to."""

    admits: Callable[[Plan], bool] = lambda plan: True
    requests: tuple[str, ...] = REQUESTS
    takes_out: bool = True
    layouts: tuple[str, ...] = LAYOUTS
    hints: tuple[float, ...] | None = None
    """The numbers in the kernel's condition. None if `admits` admits all."""


def stable_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def _pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[rng.integers(len(items))]


@dataclass(frozen=True)
class Drawer:
    path: Path
    dtype: str
    terms: Terms

    @cached_property
    def key(self) -> tuple[object, ...]:
        """All that a case depends on, besides its recipe and the claim."""
        return self.path.operator.name, self.path.storage, self.path.rule_number, self.dtype

    @cached_property
    def focuses(self) -> list[lengths.Focus]:
        return lengths.focuses(self.path.outlines)

    def draw(self, recipe: Recipe) -> Case | None:
        """None if no call on this path, inside the claim, fits the recipe."""
        if recipe.layout not in self.terms.layouts:
            return None
        rng = np.random.default_rng(stable_seed(self.key, recipe.seed))
        for plan in self._plans(rng, recipe):
            if self.path.holds(plan) and self._suits(recipe, plan) and self.terms.admits(plan):
                drawer = TensorDrawer(rng, recipe, plan)
                destinations = self._destinations(rng, recipe, plan, drawer)
                if destinations is not None:
                    attrs = {name: plan.attrs[name] for name in plan.operator.spec.attributes}
                    layouts = self._layouts(recipe, destinations)
                    wrt = plan.attrs.get("wrt")
                    case = Case(
                        plan.operator,
                        drawer.given(),
                        attrs,
                        wrt,
                        destinations,
                        layouts,
                        recipe.primer,
                        recipe.repeats,
                    )
                    vars(case)["plan"] = plan
                    return case
        return None

    def _plans(self, rng: np.random.Generator, recipe: Recipe) -> Iterator[Plan]:
        hints, outlines = self.terms.hints, self._outlines(recipe)
        for attempt in range((_ATTEMPTS if hints is None else _ATTEMPTS_WHEN_NARROWED) if outlines else 0):
            keeps_outline = recipe.outline and attempt < (4 if hints is None else 16)
            outline = recipe.outline if recipe.outline and keeps_outline else _pick(rng, outlines)
            try:
                yield self._plan(rng, recipe, outline, hints if attempt > 1 else None)
            except OperatorError:
                continue

    def _outlines(self, recipe: Recipe) -> list[Outline]:
        outlines = self.path.outlines
        for name, value in recipe.attrs:
            outlines = [o for o in outlines if repr(dict(o.attrs).get(name, value)) == repr(value)]
        if recipe.focus is not None:
            focus = self.focuses[recipe.focus % len(self.focuses)]
            outlines = [o for o in outlines if lengths.slot_of(o.slots, focus) is not None]
        if outlines and recipe.size in ("long", "large", "medium", "far", "huge"):
            # Few axes, so that the size goes into long ones, as in real work.
            few = max(2, len({symbol for symbol, _ in self.focuses}), min(len(o.slots) for o in outlines))
            outlines = [o for o in outlines if len(o.slots) <= few]
        return outlines

    def _plan(
        self, rng: np.random.Generator, recipe: Recipe, outline: Outline, hints: Sequence[float] | None
    ) -> Plan:
        spec = self.path.operator.spec
        dtypes = (
            {"T": self.dtype}
            | {
                variable: self._other_dtype(rng, recipe, allowed)
                for variable, allowed in spec.dtypes.items()
                if variable != "T"
            }
            | dict(recipe.dtypes)
        )
        numbers: dict[str, Any] = {
            name: _pick(rng, [*ordinary_numbers(kind, self.dtype), *(hints or ())])
            for name, kind in spec.attributes.items()
            if is_number(kind)
        } | dict(recipe.attrs)
        focus = (
            None
            if recipe.focus is None
            else lengths.slot_of(outline.slots, self.focuses[recipe.focus % len(self.focuses)])
        )
        drawn = lengths.draw_lengths(rng, recipe, len(outline.slots), focus)
        if recipe.size == "large":
            drawn = lengths.grown(
                drawn, focus, recipe.length, lambda tried: outline.plan(tried, dtypes, numbers)
            )
        elif recipe.size == "far":
            drawn = [
                length if symbol not in self._index_symbols(outline) else 5
                for length, (symbol, _) in zip(drawn, outline.slots, strict=True)
            ]
        return outline.plan(drawn if hints is None else lengths.hinted(rng, drawn, hints), dtypes, numbers)

    def _index_symbols(self, outline: Outline) -> set[str]:
        """The symbols in the shapes of the index inputs."""
        spec = self.path.operator.spec
        form = spec.shapes[outline.form]
        return {
            term.text
            for name, tensor in spec.inputs.items()
            if tensor.index_into
            for term in terms_of(form[name])
        }

    def _other_dtype(self, rng: np.random.Generator, recipe: Recipe, allowed: Sequence[str]) -> str:
        if self.terms.hints is not None and rng.random() < 0.1:
            return _pick(rng, allowed)  # The kernel may claim none of the types that suit the recipe best.
        if recipe.size in ("far", "huge"):
            preferred = [dtype for dtype in allowed if dtype == "int64"]
        elif recipe.size == "large":
            preferred = [dtype for dtype in allowed if np.dtype(dtype).itemsize >= 4]
        else:
            preferred = [dtype for dtype in allowed if suits(recipe.bad_index or recipe.indices, dtype)]
        # Only an input of the values' own type can be overwritten.
        if recipe.request == "inplace" and self.dtype in allowed:
            return self.dtype
        return _pick(rng, preferred or allowed)

    def _suits(self, recipe: Recipe, plan: Plan) -> bool:
        tensors = lengths.tensors_of(plan)
        if recipe.size == "huge":
            return max(map(lengths.footprint, tensors)) <= _MOST_ELEMENTS_BESIDE_HUGE
        if recipe.size == "far":
            indexed = [
                tensor.index_into for tensor in plan.operator.spec.inputs.values() if tensor.index_into
            ]
            return any(plan.operator.evaluate(text, plan.names) >= recipe.length for text in indexed)
        if recipe.bad_index:
            # With nothing to compute, a kernel may return before it looks at an index.
            errors = [
                e
                for e in possible_errors(plan)
                if e.before_truncation or not recipe.bad_index.startswith("just")
            ]
            if not errors or not all(info.size for info in tensors):
                return False
        return max(info.size for info in tensors) <= max(_MOST_ELEMENTS, math.ceil(3 * recipe.length))

    def _destinations(
        self, rng: np.random.Generator, recipe: Recipe, plan: Plan, drawer: TensorDrawer
    ) -> dict[int, Destination] | None:
        """None if the call cannot take the recipe's request."""
        destinations: dict[int, Destination] = {}
        outputs = [(at, info) for at, info in enumerate(plan.outputs) if info]
        for at, info in outputs[:: rng.choice([1, -1])] if len(outputs) > 1 else outputs:
            taken = {to.over for to in destinations.values()}
            targets = [target for target in plan.inplace_targets(at) if target not in taken]
            allowed = [
                r for r in plan.requests(at) if r in self.terms.requests and (targets or r != "inplace")
            ]
            allowed += ["out"] if "write" in allowed and self.terms.takes_out else []
            request = recipe.request
            if request == "mixed" or (request not in allowed and (destinations or request == "write")):
                usable = [r for r in allowed if r != "null" or not recipe.bad_index]
                request = _pick(rng, usable) if usable else ""
            if request not in allowed:
                return None
            if request == "inplace":
                destinations[at] = Destination(request, over=targets[recipe.target % len(targets)])
            elif request != "write":
                destinations[at] = Destination("write" if request == "out" else request, drawer.prefill(info))
        return destinations

    def _layouts(self, recipe: Recipe, destinations: dict[int, Destination]) -> dict[str, str]:
        operator = self.path.operator
        outs = [operator.outputs[at] for at, to in destinations.items() if to.old is not None]
        if recipe.only is None:
            names = [*operator.inputs, *outs]
        else:
            names = list(operator.inputs[recipe.only : recipe.only + 1]) or outs
        return {} if recipe.layout == "contiguous" else dict.fromkeys(names, recipe.layout)
