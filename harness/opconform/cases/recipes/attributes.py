"""Boundary cases about the values of attributes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from opconform.cases.drawing.lengths import focuses
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.outlines.attribute_values import all_numbers, is_number, ordinary_numbers
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.outlines.outline import Outline, covering
from opconform.tensors.dtypes import is_float

_FAR_POSITIONS = range(64, 4096)
"""An attribute that names such a place means nothing on a short axis."""


def number_recipes(path: DispatchPath, dtype: str) -> Iterator[Recipe]:
    for name, kind in path.operator.spec.attributes.items():
        # A conversion is another kernel for each pair of types.
        for target in kind.choices if kind.type == "dtype" and kind.required else ():
            yield Recipe("numbers", attrs=((name, target),), size="medium", values="mixed")
        for value in all_numbers(kind, dtype) if is_number(kind) else ():
            # With integers, enough of them that every byte occurs.
            size, regime = (
                ("small", "edges" if kind.draw else "ordinary") if is_float(dtype) else ("medium", "mixed")
            )
            yield Recipe("numbers", attrs=((name, value),), size=size, values=regime)
            if kind.draw:
                yield Recipe(
                    "numbers", attrs=((name, value),), values="ordinary" if is_float(dtype) else "edges"
                )
            if is_float(dtype) and not 0 < abs(value) < 1e4:
                yield Recipe("numbers", attrs=((name, value),), values="special")
            if value in (0, 1):
                yield Recipe("numbers", attrs=((name, value),), request="mixed")


def overflow_recipes(path: DispatchPath) -> Iterator[Recipe]:
    """If no intermediate may overflow, try huge values with every drawn attribute value."""
    if path.operator.direction.accuracy.overflow != "avoided":
        return
    attributes = path.operator.spec.attributes.items()
    drawn = [((name, value),) for name, kind in attributes if is_number(kind) for value in kind.draw or ()]
    for outline in covering(path.favoured, 12):
        huge = Recipe("values", outline, values="huge")
        yield from [replace(huge, attrs=attrs) for attrs in drawn] or [huge]


def default_recipes(path: DispatchPath, dtype: str) -> Iterator[Recipe]:
    """Most calls leave most numbers at their defaults, and kernels have fast paths for that."""
    numbers = {name: kind for name, kind in path.operator.spec.attributes.items() if is_number(kind)}
    defaults = {name: kind.default for name, kind in numbers.items() if kind.default is not None}
    if len(numbers) < 2 or not defaults:
        return
    changes = [{name: value} for name, kind in numbers.items() for value in ordinary_numbers(kind, dtype)[:4]]
    for change in ({}, *changes):
        yield Recipe("numbers", attrs=tuple((defaults | change).items()))
    for regime in ("first step", "zeros", "holes"):
        yield Recipe("numbers", attrs=tuple(defaults.items()), values=regime, size="medium")


def position_recipes(path: DispatchPath) -> Iterator[Recipe]:
    """An axis long enough for each far position that an attribute names."""
    far = [outline for outline in path.favoured if _farthest(outline)]
    for outline, focus in product(covering(far, 0) if far else (), range(len(focuses(path)))):
        yield Recipe("attributes", outline, size="long", focus=focus, length=_farthest(outline) + 37)


def _farthest(outline: Outline) -> int:
    lists = (value for _, value in outline.attrs if isinstance(value, tuple))
    return max(
        (n for value in lists for one in value if isinstance(one, int) and (n := abs(one)) in _FAR_POSITIONS),
        default=0,
    )
