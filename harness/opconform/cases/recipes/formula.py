"""Cases that the formula itself calls for. They come first, since they show most faults of fused kernels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.lengths import focuses
from opconform.cases.drawing.recipe import Recipe, seeded
from opconform.cases.drawing.scaling import distinct_constants
from opconform.cases.drawing.shaping import WORKING_RANGE
from opconform.spec.evaluation import value_positions
from opconform.tensors.dtypes import DTYPES, counts_to, is_float, kind_of

LABEL = "formula"
_FLAT, _STEEP, _SATURATED = 0.25, 5.0, 14.0
_MOST_CONSTANTS = 8
_MOST_NANS = 4
_WORK = 2e8
"""Enough for a few thousand results of a block at model widths, in which a bias shows."""
# Past several short tiles, and past two tiles of 8,192.
_LONG = (389, 20_000)


def formula_recipes(drawer: Drawer) -> list[Recipe]:
    """One small case that fails fast and reads well, then a medium one for each kind of values."""
    kinds = kinds_of_values(drawer)
    first = [replace(kinds[0], size="small")] if kinds else []
    return seeded([*first, *kinds], LABEL)


def long_formula_recipes(drawer: Drawer) -> list[Recipe]:
    """Tiles, buckets and accumulators overflow only on a long axis."""
    kinds = [
        kind
        for kind in kinds_of_values(drawer)
        if kind.constant is None
        and kind.size == "medium"
        and kind.gain != _SATURATED
        and (kind.twist or kind.values != "ordinary" or kind.gain == _STEEP)
    ]
    axes = range(len(focuses(drawer.path)))
    recipes = [
        replace(kind, label="long", size="long", focus=focus, length=length)
        for length, kind, focus in product(_LONG, kinds, axes)
    ]
    return seeded(recipes, "long formula")


def kinds_of_values(drawer: Drawer) -> list[Recipe]:
    if not is_float(drawer.dtype) or not drawer.traits.surveys:
        return []
    plain = Recipe(LABEL, size="medium", gain=WORKING_RANGE, work=_WORK)
    return [replace(plain, **changes) for changes in _changes(drawer)]


def _changes(drawer: Drawer) -> Iterator[dict[str, Any]]:
    traits = drawer.traits
    if traits.has_sums:
        yield from ({"outline": outline} for outline, _ in traits.surveys)
        yield from ({"twist": "sparse", "size": size} for size in ("medium", "small"))
    if drawer.constraints.scales:
        yield {"twist": "like the example"}
    if traits.has_sums and (outline := traits.having("saturating")):
        yield from ({"outline": outline, "gain": gain} for gain in (_FLAT, _STEEP))
        # Where one term of a softmax outweighs the rest, its sums are exact.
        yield {"outline": outline, "gain": _SATURATED, "twist": "sparse"}
    if traits.having("compared") or traits.has_sentinels:
        yield from ({"outline": outline, "twist": "sentinels"} for outline, _ in traits.surveys)
    seen: set[float] = set()
    for outline, survey in traits.surveys:
        numbers = [number for number, _ in distinct_constants(survey)][:_MOST_CONSTANTS]
        yield from ({"outline": outline, "constant": at} for at, n in enumerate(numbers) if n not in seen)
        seen.update(numbers)
    has_mask = any(one.values == "truth" for one in drawer.path.operator.spec.inputs.values())
    if (traits.has_sums or traits.having("orders")) and ((outline := traits.having("maskable")) or has_mask):
        twists = ["masked", *["inversely masked"] * has_mask, "fully masked"]
        twists += ["masked sentinels"] * traits.has_sentinels
        yield from ({"outline": outline, "twist": twist} for twist in twists)
    if traits.has_sums:  # With a NaN in every input, the result is NaN whatever the kernel does.
        forward = drawer.path.operator.forward
        for at in value_positions(forward)[:_MOST_NANS]:
            yield {"twist": "one nan", "only": at, "size": "small"}
    if outline := traits.having("orders"):
        regimes = "whole", "clustered", "negative"
        yield from ({"outline": outline, "values": values, "gain": 0} for values in regimes)
    inputs = drawer.path.operator.spec.inputs.values()
    if traits.has_sums and any(_holds_codes(one.dtype) for one in inputs):
        yield {"values": "high codes", "gain": 0}
        yield {"values": "all codes"}


def _holds_codes(dtype: str) -> bool:
    """Whether an input's stated type is one that quantised weights are kept in."""
    return dtype in DTYPES and kind_of(dtype) == "integer" and counts_to(dtype) < 2**8
