"""Boundary cases about size: long axes, large tensors, and huge shapes with little stored."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, product
from typing import Any

from opconform.cases.case import SHUFFLED
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.lengths import focuses, geometries, is_product, is_summed
from opconform.cases.drawing.recipe import Recipe, seeded
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.profile import Profile
from opconform.cases.recipes.indices import choices, has_indices
from opconform.tensors.dtypes import is_float, is_narrow

# Multiples of every usual block, and lengths one more and one less.
_LONG = (17, 64, 127, 257, 1024)
# Past 2048, where a float16 sum stalls, and past a tile of 4096.
_LONGEST = 4133
# Past what float32 can count; rows × columns past 2³¹ with 32-bit indices; past 2³².
_HUGE = (2**24 + 9, 2**31 - 5, 2**32 + 7)
_FAR = 2**24 + 7
# Past the largest float16, and past what 16 bits can count.
_UNCOUNTABLE = 2**16 + 37
# Just past a tile of 128.
_TILED = 131
# Over 6 MiB of float32, even if a tenth is not stored. Kernels write such results past the cache.
_PAST_THE_CACHE = 1_800_000
# From the first large size to the second, by less than a factor of 1.5.
_BETWEEN = (220_000, 320_000, 450_000, 630_000, 870_000)


def sized_recipes(path: DispatchPath) -> Iterator[Recipe]:
    requests, axes = cycle(("write", "mixed")), range(len(focuses(path)))
    for focus, length in product(axes, _LONG):
        outline = geometries(path)[0] if length in (127, 257) else None
        yield Recipe(
            "long", outline, size="long", focus=focus, length=length, pattern="thick", request=next(requests)
        )
    for focus, regime in product(axes, ("lone", "lone nan")):
        yield Recipe("long", geometries(path)[0], size="long", focus=focus, length=_LONGEST, values=regime)
    # Every dtype gets these, unless the operator only moves values.
    label = "long" if path.operator.direction.accuracy.exact else "accumulation"
    piled = Recipe(label, size="long", length=_LONGEST, values="positive", indices="same", pattern="full")
    for outline, focus in product(geometries(path), axes):
        if outline.has(focuses(path)[focus][0]):
            yield replace(piled, outline=outline, focus=focus)
            yield replace(piled, label="long", outline=outline, focus=focus, length=523, width=16)
            # Sums of whole numbers are exact in a narrower type too, so they hide its use.
            yield replace(piled, outline=outline, focus=focus, values="ordinary")
    sparse = [at for at, stype in enumerate(path.storage) if stype != "dense"]
    for focus in axes if sparse else ():
        yield from (Recipe("huge", size="huge", focus=focus, length=length) for length in _HUGE)
        for only in sparse if len(sparse) > 1 else ():
            yield Recipe("huge", size="huge", focus=focus, length=_HUGE[-1], only=only, index_width="int32")
    # A row far shorter than its partner is searched for, not merged.
    for focus, pattern in product(axes if len(sparse) > 1 else (), ("fewer", "more")):
        yield Recipe("patterns", size="long", focus=focus, length=523, pattern=pattern)


def summed_recipes(path: DispatchPath, dtype: str) -> Iterator[Recipe]:
    """Cases with more terms along a summed axis than a narrow sum or count can hold."""
    accuracy = path.operator.direction.accuracy
    for outline, (focus, axis) in product(geometries(path), enumerate(focuses(path))):
        if accuracy.exact or not is_summed(outline, axis):
            continue
        piled = Recipe("accumulation", outline, size="long", focus=focus, indices="same", pattern="full")
        if not is_float(dtype):
            # 49 is the first count whose reciprocal, times itself, is less than 1.
            yield from (replace(piled, length=length, values="level") for length in (49, _LONGEST))
        elif is_narrow(dtype):
            yield replace(piled, length=_UNCOUNTABLE, values="positive")
        if accuracy.overflow == "avoided":
            yield from (replace(piled, length=_LONGEST, values="vast", attrs=attrs) for attrs in _modes(path))


def _modes(path: DispatchPath) -> list[tuple[tuple[str, Any], ...]]:
    attributes = path.operator.spec.attributes.items()
    return [
        ((name, value),) for name, kind in attributes if kind.type == "int" for value in kind.draw or ()
    ] or [()]


def large_recipes(drawer: Drawer, profile: Profile, turn: int, is_narrowest: bool) -> list[Recipe]:
    """Large cases. The dtype whose `turn` is 0 gets all of them, and each other dtype gets one axis."""
    if not profile.large:
        return []
    path, axes = drawer.path, range(len(focuses(drawer.path)))
    large = Recipe(
        "large", size="large", length=profile.large[0], values="whole", pattern="thick", indices="inside"
    )
    recipes = [
        replace(large, values="ordinary", indices="mixed", primer=SHUFFLED),
        replace(large, focus=turn % len(axes) if axes else None, request="mixed"),
    ]
    if turn == 0:
        recipes += _large_variations(large, path, drawer.dtype)
        for length in profile.large[1:]:
            larger = replace(large, length=length, values="positive")
            # As many calls as a benchmark makes, for a kernel that changes its ways once it is warm.
            first, *others = geometries(path)
            recipes += [
                replace(larger, outline=first, repeats=6),
                *(replace(larger, outline=one) for one in others),
            ]
            # Only an `out` has guard bands, which show a write past its end.
            request = "out" if drawer.may_take("out") else "write"
            largest = replace(larger, length=max(length, _PAST_THE_CACHE), request=request)
            recipes += [replace(larger if focus else largest, focus=focus) for focus in axes]
        if set(path.storage) == {"dense"} and len(profile.large) > 1:
            recipes += [replace(large, length=length, values="ordinary") for length in _BETWEEN]
        # In a product of matrices, the cases above keep one axis short.
        tiled = replace(large, size="tiled", length=_TILED)
        recipes += [replace(tiled, outline=one) for one in geometries(path) if is_product(one)]
    if is_narrowest and has_indices(path):
        recipes.append(Recipe("large", size="far", length=_FAR))
    return seeded(recipes, "large")


def _large_variations(large: Recipe, path: DispatchPath, dtype: str) -> Iterator[Recipe]:
    """Repeat the other classes of case at a large size, since kernels switch code paths by size."""
    for outline, (focus, (symbol, _)) in product(geometries(path), enumerate(focuses(path))):
        if outline.has(symbol):
            yield replace(large, outline=outline, focus=focus, values="positive", repeats=3)
    yield from (replace(large, attrs=choice, indices="mixed") for choice in choices(path) if choice)
    yield from (replace(large, request=request) for request in ("add", "out", "null"))
    for target in range(len(path.operator.inplace(path.rule))):
        yield replace(large, request="inplace", target=target)
    yield replace(large, layout="sliced", request="mixed")
    yield replace(large, layout="transposed", outline=geometries(path)[0], primer="one value")
    yield replace(large, values="special" if is_float(dtype) else "huge", pattern="skewed")
    yield replace(large, values="holes", pattern="gaps")
    if path.operator.direction.errors:
        yield replace(large, bad_index="past the end")
