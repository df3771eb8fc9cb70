"""Boundary cases for inputs that are not values: indices and conditions, in each of their types."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, product
from typing import Any

from opconform.cases.drawing import indices
from opconform.cases.drawing.lengths import focuses
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.tensors.dtypes import counts_to

# Longer than a byte can count. In float16 the last position rounds down in one, and up in the other.
_LONG_AXES = (2050, 2052)


def choices(path: DispatchPath) -> list[tuple[tuple[str, Any], ...]]:
    """Each value of each attribute that picks a mode."""
    attributes = path.operator.spec.attributes.items()
    listed = [(name, kind) for name, kind in attributes if not kind.among and kind.type != "outputs"]
    return [
        ((name, choice),) for name, kind in listed for choice in (kind.choices and kind.draw) or kind.choices
    ] or [()]


def has_indices(path: DispatchPath) -> bool:
    return any(tensor.index_into for tensor in path.operator.spec.inputs.values())


def index_recipes(path: DispatchPath) -> Iterator[Recipe]:
    spec = path.operator.spec
    used = {tensor.dtype for tensor in spec.inputs.values()}
    variables = [(name, allowed) for name, allowed in spec.dtypes.items() if name in used]
    types: list[tuple[tuple[str, str], ...]] = [
        ((name, dtype),) for name, allowed in variables if name != "T" for dtype in allowed
    ]
    for dtypes, choice in product(types, choices(path)):
        yield Recipe("indices", attrs=choice, dtypes=dtypes, size="medium")
    if not has_indices(path):
        return
    for regime, choice in product(indices.REGIMES[1:], choices(path)):
        yield Recipe(
            "indices",
            attrs=choice,
            indices=regime,
            size="medium" if regime in ("far", "fractional") else "small",
        )
        if regime == "rising":
            yield Recipe("indices", attrs=choice, indices=regime, size="medium")
    for focus, choice in product(range(len(focuses(path))), choices(path)):
        yield Recipe(
            "indices",
            attrs=choice,
            indices="consecutive",
            size="long",
            focus=focus,
            length=17,
            pattern="full",
        )
    many = Recipe("indices", size="lookup", length=_LONG_AXES[0], values="whole")
    for dtypes, choice in product(types or [()], choices(path)):
        rounds = any(counts_to(dtype) in range(_LONG_AXES[0] // 2, _LONG_AXES[0]) for _, dtype in dtypes)
        for length in _LONG_AXES if rounds else _LONG_AXES[:1]:
            yield replace(many, attrs=choice, dtypes=dtypes, length=length)
    if path.operator.direction.errors:
        yield from _errors(path, types or [()], replace(many, label="errors", indices="inside"))


def _errors(path: DispatchPath, types: list[tuple[tuple[str, str], ...]], many: Recipe) -> Iterator[Recipe]:
    widths = ("int32", "int64") if set(path.storage) != {"dense"} else (None,)
    for bad, width in product(indices.BAD_INDICES, widths):
        yield Recipe("errors", bad_index=bad, indices="inside", index_width=width)
    yield Recipe("errors", bad_index="past the end", pattern="empty")
    yield Recipe("errors", bad_index="negative", pattern="full", request="out")
    places = cycle((0.0, 0.5, 1.0))
    for dtypes, bad in product(types, ("negative", "past the end")):
        yield replace(many, dtypes=dtypes, bad_index=bad, bad_place=next(places))
