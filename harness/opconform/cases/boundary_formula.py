"""Cases that the formula itself calls for. They come first, since they show most faults of fused kernels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from opconform.cases.drawing import Drawer
from opconform.cases.lengths import focuses
from opconform.cases.recipe import Recipe, seeded
from opconform.cases.scaling import distinct_constants
from opconform.cases.shaping import WORKING_RANGE
from opconform.tensors.dtypes import is_float

LABEL = "formula"
_FLAT, _STEEP, _SATURATED = 0.25, 4.0, 16.0
_MOST_CONSTANTS = 8
# Past several short tiles, and past two tiles of 8,192.
_LONG = (389, 20_000)


def formula_recipes(drawer: Drawer) -> list[Recipe]:
    """Each kind of values on a case of middle size, after one small case that fails fast and reads well."""
    kinds = kinds_of_values(drawer)
    first = [replace(kinds[0], size="small")] if kinds else []
    return seeded([*first, *kinds], LABEL)


def long_formula_recipes(drawer: Drawer) -> list[Recipe]:
    """Tiles, buckets and accumulators overflow only on a long axis."""
    kinds = [
        kind
        for kind in kinds_of_values(drawer)
        if kind.constant is None and (kind.twist or kind.values != "ordinary" or kind.gain == _STEEP)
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
    plain = Recipe(LABEL, size="medium", gain=WORKING_RANGE)
    return [replace(plain, **changes) for changes in _changes(drawer)]


def _changes(drawer: Drawer) -> Iterator[dict[str, object]]:
    traits = drawer.traits
    if traits.has_sums:
        yield from ({"outline": outline} for outline, _ in traits.surveys)
        yield {"twist": "sparse"}
    if drawer.terms.scales:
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
    if traits.has_sums and ((outline := traits.having("maskable")) or has_mask):
        twists = ["masked", *["inversely masked"] * has_mask, "fully masked"]
        yield from ({"outline": outline, "twist": twist} for twist in twists)
    if outline := traits.having("orders"):
        yield from ({"outline": outline, "values": values, "gain": 0} for values in ("whole", "clustered"))
