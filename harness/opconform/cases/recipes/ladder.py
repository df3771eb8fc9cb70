"""Lengths with no wide gaps, so that a fault between two thresholds cannot fall between two cases."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, cycle, takewhile

from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.lengths import focuses, geometries, is_summed
from opconform.cases.drawing.recipe import Recipe, seeded
from opconform.cases.outlines.outline import covering
from opconform.cases.profile import Profile

# A grid of 65,535 blocks of 16 rows ends below the first. Elsewhere the large cases go on from the second.
_TOP, _TOP_IF_SIMPLE = 2**20 + 1, 2**16 + 1
_MODERATE = 17
_PAST_A_TILE = 4133
_WITH_EVERY_ATTRIBUTE = 1061
_MOST_OUTLINES = 12


def rungs(top: int) -> list[int]:
    """Rising lengths: one past each power of two, and one and a half times each."""
    lengths = (n for power in count(3) for n in (2**power + 1, 3 * 2 ** (power - 1)))
    return list(takewhile(lambda length: length <= top, lengths))


def ladders(drawer: Drawer) -> Iterator[list[Recipe]]:
    """For each axis, rising lengths: first beside short axes, and then beside moderate ones."""
    path, traits = drawer.path, drawer.traits
    is_dense = set(path.storage) == {"dense"}
    for focus, axis in enumerate(focuses(path)):
        summing = [one for one in geometries(path) if one.has(axis[0]) and is_summed(one, axis)]
        goes_far = is_dense and bool(summing or traits.is_deep or drawer.constraints.is_budgeted)
        outlines = cycle(summing or [None])
        step = Recipe("ladder", size="long", focus=focus, pattern="thick", indices="inside", is_rung=True)
        # Whole numbers show one lost term. The highest rung has them.
        kinds = ["ordinary"] if traits.is_deep else ["whole", "ordinary"]
        lengths = rungs(_TOP if goes_far else _TOP_IF_SIMPLE)
        recipes = [
            replace(step, outline=next(outlines), length=length, values=kinds[at % len(kinds)])
            for at, length in enumerate(lengths)
        ]
        recipes += [replace(recipes[-1], outline=one) for one in summing if one is not recipes[-1].outline]
        yield seeded(recipes, f"ladder {focus}")
        if len(focuses(path)) > 1:
            wide = [replace(one, width=_MODERATE) for one in recipes[1:-7:3]]
            yield seeded(wide, f"wide ladder {focus}")


def least_recipes(drawer: Drawer, profile: Profile) -> list[Recipe]:
    """Whatever the budget, each axis is long once, beside axes of length 1, and one case is large."""
    long = Recipe("long", size="long", length=_PAST_A_TILE, width=1, indices="inside")
    recipes = [replace(long, focus=focus) for focus in range(len(focuses(drawer.path)))]
    recipes += [Recipe("large", size="large", length=size, indices="inside") for size in profile.large[-1:]]
    return seeded(recipes, "least") if drawer.is_budgeted else []


def long_attribute_recipes(drawer: Drawer) -> list[Recipe]:
    """A long axis meets every attribute value."""
    outlines = covering(drawer.path.favoured, 0)[:_MOST_OUTLINES]
    recipes = [
        Recipe("ladder", outline, size="long", focus=focus, length=_WITH_EVERY_ATTRIBUTE, pattern="thick")
        for outline in outlines
        for focus, (symbol, _) in enumerate(focuses(drawer.path))
        if outline.attrs and outline.has(symbol)
    ]
    return seeded(recipes, "long attributes")
