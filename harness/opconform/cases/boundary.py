"""The cases that every seed gets, so that the usual faults are never left to chance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, product
from typing import Any

import numpy as np

from opconform.backend.staging import LAYOUTS, STRIDED
from opconform.cases import indices, patterns, values
from opconform.cases.attribute_values import all_numbers, is_number
from opconform.cases.case import PRIMERS
from opconform.cases.drawing import Drawer
from opconform.cases.lengths import focuses, geometries
from opconform.cases.outline import Outline, Path, covering
from opconform.cases.profile import Profile
from opconform.cases.recipe import Recipe
from opconform.cases.terms import stable_seed
from opconform.tensors.dtypes import is_float

# Multiples of every usual block, and lengths just past one.
LONG_LENGTHS = (17, 64, 131, 1024)
# Past 2048, where a float16 sum stalls, and past a tile of 4096.
LONGEST = 4133
# Past what float32 can count; rows × columns past 2³¹ with 32-bit indices; past 2³².
HUGE_LENGTHS = (2**24 + 9, 2**31 - 5, 2**32 + 7)
FAR_LENGTH = 2**24 + 7


def boundary_recipes(drawer: Drawer, profile: Profile) -> list[Recipe]:
    path = drawer.path
    recipes = [
        *(Recipe("attributes", outline) for outline in _covering(path, profile.outlines)),
        *_numbers(drawer),
        *_shapes(drawer),
        *_values(drawer),
        *_patterns(path),
        *_indices(path),
        *_errors(path),
        *_requests(drawer),
        *_layouts(drawer),
        *(
            Recipe("state", primer=primer, size=size)
            for primer, size in zip(PRIMERS, ("small", "medium", "small"), strict=True)
        ),
        *_long(drawer),
        *_huge(drawer),
    ]
    return _seeded(recipes, "boundary")


def share_of(recipes: Sequence[Recipe], turn: int, parts: int, keep_numeric: bool) -> list[Recipe]:
    """Every `parts`-th recipe. With `keep_numeric`, also all whose outcome depends on the dtype."""

    def is_numeric(recipe: Recipe) -> bool:
        pins_number = recipe.label == "attributes" and bool(recipe.attrs)
        return pins_number or recipe.label in ("values", "non-finite", "accumulation", "requests")

    return [r for at, r in enumerate(recipes) if (at + turn) % parts == 0 or (keep_numeric and is_numeric(r))]


def fallback_recipes() -> list[Recipe]:
    """For calls that the harness serves with the dense kernel, which has its own cases."""
    return _seeded([Recipe("fallback"), Recipe("fallback", values="whole", pattern="gaps")], "fallback")


def large_recipes(drawer: Drawer, profile: Profile, turn: int, is_narrowest: bool) -> list[Recipe]:
    """The dtype whose `turn` is 0 has every axis large in every way. The others share the axes out."""
    if not profile.large:
        return []
    path, axes = drawer.path, range(len(focuses(drawer.path)))
    large = Recipe(
        "large", size="large", length=profile.large[0], values="whole", pattern="thick", indices="inside"
    )
    recipes = [
        replace(large, values="ordinary", indices="mixed"),
        replace(large, focus=turn % len(axes), request="mixed"),
    ]
    if turn == 0:
        recipes += _large_variations(large, path, drawer.dtype)
        for length in profile.large[1:]:
            larger = replace(large, length=length, values="positive")
            # As many calls as a benchmark makes, for a kernel that changes its ways once it is warm.
            recipes += [replace(larger, outline=outline, repeats=6) for outline in geometries(path)]
            recipes += [replace(larger, focus=focus) for focus in axes]
    if is_narrowest and any(tensor.index_into for tensor in path.operator.spec.inputs.values()):
        recipes += [Recipe("large", size="far", length=FAR_LENGTH, focus=focus) for focus in axes]
    return _seeded(recipes, "large")


def _large_variations(large: Recipe, path: Path, dtype: str) -> Iterator[Recipe]:
    """A path that is taken only above a threshold must meet each of the other classes of case too."""
    for outline, focus in product(geometries(path), range(len(focuses(path)))):
        yield replace(large, outline=outline, focus=focus, values="positive", repeats=4)
    yield from (replace(large, attrs=choice, indices="mixed") for choice in _choices(path) if choice)
    yield from (replace(large, request=request) for request in ("add", "out", "null"))
    yield from (
        replace(large, request="inplace", target=at) for at in range(len(path.operator.inplace(path.rule)))
    )
    yield replace(large, layout="sliced", request="mixed")
    yield replace(large, layout="transposed", outline=geometries(path)[0], primer="one value")
    yield replace(large, values="special" if is_float(dtype) else "huge", pattern="skewed")
    yield replace(large, values="holes", pattern="gaps")
    if path.operator.direction.errors:
        yield replace(large, bad_index="past the end")


def _seeded(recipes: Sequence[Recipe], salt: str) -> list[Recipe]:
    return [replace(recipe, seed=stable_seed(salt, number)) for number, recipe in enumerate(recipes)]


@lru_cache(maxsize=4)
def _covering(path: Path, most: int) -> list[Outline]:
    return covering(path.outlines, most)


def _choices(path: Path) -> list[tuple[tuple[str, Any], ...]]:
    """Each value of each attribute that picks a mode."""
    attributes = path.operator.spec.attributes.items()
    return [((name, choice),) for name, kind in attributes for choice in kind.choices] or [()]


def _numbers(drawer: Drawer) -> Iterator[Recipe]:
    for name, kind in drawer.path.operator.spec.attributes.items():
        for value in all_numbers(kind, drawer.dtype) if is_number(kind) else ():
            yield Recipe("attributes", attrs=((name, value),))
            if not is_float(drawer.dtype) or not 0 < abs(value) < 1e4:
                yield Recipe("attributes", attrs=((name, value),), values="special")


def _shapes(drawer: Drawer) -> Iterator[Recipe]:
    yield Recipe("shapes", size="ones")
    # Where lengths are equal, one axis can be taken for another without any error.
    by_form = {outline.form: outline for outline in drawer.path.outlines if len(outline.slots) <= 3}
    for outline in dict.fromkeys(
        [*geometries(drawer.path), *by_form.values(), *_covering(drawer.path, 4)[:4]]
    ):
        yield Recipe("shapes", outline, size="square")
    for focus in range(len(focuses(drawer.path))):
        yield Recipe("shapes", size="ones", focus=focus)
        yield Recipe("empty", size="zero", focus=focus)
        yield Recipe("empty", size="zero", focus=focus, request="out")
    yield Recipe("empty", size="zero", focus=1, request="add")


def _values(drawer: Drawer) -> Iterator[Recipe]:
    for regime in values.regimes(drawer.dtype):
        label = "non-finite" if regime in values.NON_FINITE_REGIMES and is_float(drawer.dtype) else "values"
        yield Recipe(label, values=regime, pattern="same" if regime in ("equal", "opposite") else "random")
    # Rare values need many elements to meet each other, and rare roundings many to occur.
    for regime in (
        "ordinary",
        "whole",
        "holes",
        "special",
        "huge",
        *(["tiny"] if is_float(drawer.dtype) else []),
    ):
        yield Recipe("values", values=regime, size="medium")
    # In a narrow tensor a single NaN, or a pair that cancels, decides a whole row.
    for regime in ("whole", *(["nan", "tiny"] if is_float(drawer.dtype) else [])):
        yield Recipe("values", values=regime, size="long", length=200, focus=0)


def _patterns(path: Path) -> Iterator[Recipe]:
    sparse = [at for at, stype in enumerate(path.storage) if stype != "dense"]
    if not sparse:
        return
    for pattern in patterns.PATTERNS[1 : None if len(sparse) > 1 else -2]:
        yield Recipe("empty" if pattern == "empty" else "patterns", pattern=pattern)
    for request in ("out", "add", "inplace"):
        yield Recipe("empty", pattern="empty", request=request)
        yield Recipe("patterns", pattern="gaps", request=request)
    for only, pattern in product(sparse, ("empty", "full") if len(sparse) > 1 else ()):
        yield Recipe("patterns", pattern=pattern, only=only)
    yield from (Recipe("patterns", pattern=pattern, size="medium") for pattern in ("gaps", "skewed", "thin"))
    yield from (Recipe("patterns", pattern=pattern, values="special") for pattern in ("empty", "gaps"))


def _indices(path: Path) -> Iterator[Recipe]:
    spec = path.operator.spec
    choices = _choices(path)
    if any(tensor.index_into for tensor in spec.inputs.values()):
        for regime, choice in product(indices.REGIMES[1:], choices):
            yield Recipe(
                "indices",
                attrs=choice,
                indices=regime,
                size="medium" if regime in ("far", "fractional") else "small",
            )
    for variable, allowed in spec.dtypes.items():
        for dtype, choice in product(allowed if variable != "T" else (), choices):
            yield Recipe("indices", attrs=choice, dtypes=((variable, dtype),), size="medium")
        # An axis longer than a narrow index type can count.
        for dtype, focus in product(allowed if variable != "T" else (), range(4)):
            if np.dtype(dtype).itemsize == 1 and any(tensor.index_into for tensor in spec.inputs.values()):
                yield Recipe("indices", dtypes=((variable, dtype),), size="long", length=300, focus=focus)


def _errors(path: Path) -> Iterator[Recipe]:
    if path.operator.direction.errors:
        yield from (Recipe("errors", bad_index=bad, indices="inside") for bad in indices.BAD_INDICES)
        yield Recipe("errors", bad_index="past the end", pattern="empty")
        yield Recipe("errors", bad_index="negative", pattern="full", request="out")


def _requests(drawer: Drawer) -> Iterator[Recipe]:
    operator = drawer.path.operator
    for request in ("out", "add", "null"):
        yield Recipe("requests", request=request)
        yield Recipe(
            "requests", request=request, values="special" if request == "out" else "whole", size="square"
        )
    for target in range(len(operator.inplace(drawer.path.rule))):
        yield Recipe("requests", request="inplace", target=target)
        yield Recipe("requests", request="inplace", target=target, size="medium", values="holes")
        yield Recipe("requests", request="inplace", target=target, size="medium", pattern="same")
    if len(operator.backward.differentiable if operator.is_backward else operator.outputs) > 1:
        yield from [Recipe("requests", request="mixed")] * 6


def _layouts(drawer: Drawer) -> Iterator[Recipe]:
    count = len(drawer.path.operator.inputs)
    for layout in LAYOUTS[1:]:
        yield Recipe("layouts", layout=layout, size="medium" if layout == "offset" else "small")
        yield Recipe("layouts", layout=layout, request="out", only=count)
    yield Recipe("layouts", layout="transposed", size="square")
    for only, layout in product(range(count) if count > 1 else (), ("transposed", "sliced")):
        yield Recipe("layouts", layout=layout, only=only)
    for request, layout in product(("add", "inplace"), STRIDED[:2]):
        yield Recipe("layouts", layout=layout, request=request)


def _long(drawer: Drawer) -> Iterator[Recipe]:
    requests, axes = cycle(("write", "mixed", "write")), range(len(focuses(drawer.path)))
    for focus, length in product(axes, LONG_LENGTHS):
        yield Recipe("long", size="long", focus=focus, length=length, pattern="thick", request=next(requests))
    for focus in axes:
        yield Recipe(
            "long", geometries(drawer.path)[0], size="long", focus=focus, length=LONGEST, values="lone"
        )
    longest = Recipe(
        "accumulation", size="long", length=LONGEST, values="positive", indices="same", pattern="full"
    )
    yield from (
        replace(longest, outline=outline, focus=focus)
        for outline, focus in product(geometries(drawer.path), axes)
    )


def _huge(drawer: Drawer) -> Iterator[Recipe]:
    if any(stype != "dense" for stype in drawer.path.storage):
        for focus, length in product(range(len(focuses(drawer.path))), HUGE_LENGTHS):
            yield Recipe("huge", size="huge", focus=focus, length=length)
