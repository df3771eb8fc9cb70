"""Cases for shapes that are fixed and large, where recipes that differ only in size would be alike."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest

from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe, seeded
from opconform.cases.drawing.values import ECHOING_REGIMES

_SEARCHED = 2
_PLAIN_VALUES = ("ordinary", "holes", "whole", "positive", "negative", "spread")
"""These hide no fault of a layout or of an earlier call, so one case can try both."""


def distinct_recipes(drawer: Drawer, recipes: Iterable[Recipe]) -> list[Recipe]:
    """Each kind of values once. The layouts and the earlier calls are shared out among those cases."""
    kinds: dict[Recipe, str] = {}
    layouts: dict[tuple[str, int | None, str | None], None] = {}
    histories: dict[tuple[str | None, int], None] = {}
    has_choices = len(drawer.path.outlines) > 1
    has_indices = any(one.index_into for one in drawer.path.operator.spec.inputs.values())
    has_one_input = len(drawer.path.operator.inputs) == 1
    claimed = list(filter(drawer.is_in_claim, recipes))
    searched = [one for one in claimed if one.label == "search"]
    for one in (one for one in claimed if one.label != "search"):
        is_arranged = one.layout != "contiguous" or one.twin
        if is_arranged:
            layouts[one.layout, one.only, one.twin] = None
        if one.primer or one.repeats > 1:
            histories[one.primer, one.repeats] = None
        kind = Recipe(
            "",
            one.outline if has_choices else None,
            one.attrs,
            values=one.values,
            gain=one.gain,
            constant=one.constant,
            twist=one.twist,
            only=None if is_arranged else one.only,
            indices=one.indices if has_indices else Recipe.indices,
            dtypes=one.dtypes,
            bad_index=one.bad_index,
        )
        if not (has_one_input and one.values in ECHOING_REGIMES):
            kinds.setdefault(kind, one.label)
    hosts = [
        kind for kind in kinds if kind == Recipe("", values=kind.values) and kind.values in _PLAIN_VALUES
    ]
    found = [replace(kind, label=label) for kind, label in kinds.items() if kind not in hosts]
    # Not every call has two inputs that can be one, and the values must not be lost with such a case.
    found += [Recipe("twins", twin=twin) for _, _, twin in layouts if twin]
    arranged = (one for one in layouts if not one[2])
    for at, (host, layout, history) in enumerate(zip_longest(hosts, arranged, histories)):
        recipe = replace(host or Recipe(""), label="layouts" if layout else "state" if history else "values")
        recipe = replace(recipe, layout=layout[0], only=layout[1]) if layout else recipe
        found.insert(2 * at, replace(recipe, primer=history[0], repeats=history[1]) if history else recipe)
    return [*seeded(found, "distinct"), *searched[:_SEARCHED]]
