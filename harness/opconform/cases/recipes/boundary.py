"""The small cases that every seed gets, so that the usual faults are never left to chance."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from opconform.cases.case import PRIMERS
from opconform.cases.drawing import patterns, values
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.lengths import focuses, geometries
from opconform.cases.drawing.recipe import Recipe, seeded
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.outlines.outline import covering
from opconform.cases.profile import Profile
from opconform.cases.recipes.attributes import (
    default_recipes,
    number_recipes,
    overflow_recipes,
    position_recipes,
)
from opconform.cases.recipes.indices import index_recipes
from opconform.cases.recipes.sizes import sized_recipes, summed_recipes
from opconform.spec.evaluation import value_positions
from opconform.tensors.dtypes import is_float, kind_of
from opconform.tensors.memory import LAYOUTS

_NUMERIC = ("numbers", "values", "non-finite", "accumulation", "requests", "blocks")
_MOST_DISTANT = 4


def boundary_recipes(drawer: Drawer, profile: Profile) -> list[Recipe]:
    path, dtype = drawer.path, drawer.dtype
    return [
        *seeded([*_values(dtype), *number_recipes(path, dtype), *overflow_recipes(path)], "numeric"),
        *_for_every_dtype(path, profile.outlines),
        *seeded([*default_recipes(path, dtype), *summed_recipes(path, dtype)], "rare"),
        *seeded(_far_offsets(path), "offsets"),
        *seeded(_blocks(path), "blocks"),
        *seeded(_result_types(path) if path.operator.spec.opset else (), "result types"),
        *seeded(_at_the_limits(path, dtype) if path.operator.spec.opset else (), "limits"),
    ]


@lru_cache(maxsize=2)
def _for_every_dtype(path: DispatchPath, outlines: int) -> list[Recipe]:
    recipes = [
        *(Recipe("attributes", outline) for outline in covering(path.favoured, outlines)),
        *_shapes(path),
        *_patterns(path),
        *_requests(path),
        *_layouts(path),
        *(Recipe("state", primer=one, size="medium" if one == "one value" else "small") for one in PRIMERS),
        *index_recipes(path),
        *sized_recipes(path),
        *position_recipes(path),
        *(Recipe("shapes", outline) for outline in covering(path.deep_outlines, 0)),
    ]
    return seeded(recipes, "boundary")


def share_of(recipes: Sequence[Recipe], turn: int, parts: int, keep_numeric: bool) -> list[Recipe]:
    """Every `parts`-th recipe. With `keep_numeric`, also all whose outcome depends on the dtype."""
    return [
        recipe
        for at, recipe in enumerate(recipes)
        if (at + turn) % parts == 0 or (keep_numeric and recipe.label in _NUMERIC)
    ]


def fallback_recipes() -> list[Recipe]:
    """One case is enough for a call that falls back, since the dense kernel has its own cases."""
    return [Recipe("fallback")]


def _values(dtype: str) -> Iterator[Recipe]:
    for regime in values.regimes(dtype):
        label = "non-finite" if regime in values.NON_FINITE_REGIMES and is_float(dtype) else "values"
        yield Recipe(label, values=regime, pattern="same" if regime in values.ECHOING_REGIMES else "random")
    # Rare values need many elements to meet each other, and rare roundings many to occur.
    for regime in ("ordinary", "whole", "holes", "mixed", "edges", *["tiny"] * is_float(dtype)):
        yield Recipe("values", values=regime, size="medium")
    # In a narrow tensor a single NaN, or a pair that cancels, decides a whole row.
    for regime in ("whole", *["nan", "tiny"] * is_float(dtype)):
        yield Recipe("values", values=regime, size="long", length=200, focus=0)
    for size in ("small", "square", "medium") if is_float(dtype) else ():
        yield Recipe("non-finite", values="one infinity", size=size)
    # Vectorized paths start at whole blocks.
    for regime in ("unbalanced", "special") if is_float(dtype) else ("mixed",):
        yield Recipe("values", values=regime, size="aligned", length=16)


def _result_types(path: DispatchPath) -> Iterator[Recipe]:
    """Where another input decides the result's type, each pair of types is a conversion of its own."""
    spec = path.operator.spec
    given = {one.dtype for one in spec.inputs.values()} - {"T"}
    for variable in sorted(given.intersection(spec.dtypes, (one.dtype for one in spec.outputs.values()))):
        settings = list({outline.attrs: outline for outline in covering(path.favoured, 0)}.values())
        for dtype, outline in product(spec.dtypes[variable], settings[:2]):
            yield Recipe(
                "numbers", outline, dtypes=((variable, dtype),), values="mixed", size="aligned", length=8
            )


def _at_the_limits(path: DispatchPath, dtype: str) -> Iterator[Recipe]:
    """Integers that a float cannot tell apart, and long products that a spec need not leave open."""
    operator, accuracy = path.operator, path.operator.direction.accuracy
    if kind_of(dtype) == "integer" and len(value_positions(operator)) > 1:
        yield Recipe("values", geometries(path)[0], size="medium", values="huge and near")
    if accuracy.open and not accuracy.exact:
        for outline, focus in product(geometries(path), range(len(focuses(path)))):
            yield Recipe("accumulation", outline, size="long", focus=focus, length=1061, values="units")


def _shapes(path: DispatchPath) -> Iterator[Recipe]:
    yield Recipe("shapes", size="ones")
    # Where lengths are equal, one axis can be taken for another without any error.
    yield from (Recipe("shapes", outline, size="square") for outline in geometries(path, with_variants=True))
    for focus, request in product(range(len(focuses(path))), ("write", "out", "add")):
        yield Recipe("shapes", geometries(path)[0], size="ones", focus=focus, request=request)
        yield Recipe("empty", size="zero", focus=focus, request=request)
    for length, request in zip((4, 8, 32, 32), ("write", "inplace", "add", "write"), strict=True):
        yield Recipe("shapes", size="aligned", length=length, request=request)


def _patterns(path: DispatchPath) -> Iterator[Recipe]:
    sparse = [at for at, stype in enumerate(path.storage) if stype != "dense"]
    if not sparse:
        return
    for pattern in patterns.PATTERNS[1:]:
        if len(sparse) > 1 or pattern not in patterns.RELATIVE_PATTERNS:
            yield Recipe("empty" if pattern == "empty" else "patterns", pattern=pattern)
            yield Recipe("patterns", pattern=pattern, size="medium")
    for outline, pattern in product(geometries(path), ("diagonal", "one per row")):
        yield Recipe("patterns", outline, pattern=pattern, size="aligned", length=4)
    for request, pattern in product(("out", "add", "inplace"), ("empty", "gaps", "full")):
        yield Recipe("patterns", pattern=pattern, request=request)
    for only, pattern in product(sparse, ("empty", "full") if len(sparse) > 1 else ()):
        yield Recipe("patterns", pattern=pattern, only=only)
    yield from (Recipe("patterns", pattern=pattern, values="special") for pattern in ("empty", "gaps"))


def _blocks(path: DispatchPath) -> Iterator[Recipe]:
    blocked = [outline for outline in geometries(path) if outline.blocked]
    for outline, block in product(blocked, patterns.BLOCKS):
        yield Recipe("blocks", outline, block=block, values="holes")


def _requests(path: DispatchPath) -> Iterator[Recipe]:
    operator = path.operator
    for request in ("out", "add", "null"):
        yield Recipe("requests", request=request)
        yield Recipe(
            "requests", request=request, values="special" if request == "out" else "whole", size="square"
        )
    for target in range(len(operator.inplace(path.rule))):
        yield Recipe("requests", request="inplace", target=target, size="medium", values="holes")
        yield Recipe("requests", request="inplace", target=target, pattern="same")
    if len(operator.backward.differentiable if operator.is_backward else operator.outputs) > 1:
        yield from [Recipe("several requests", request="mixed")] * 12


def _layouts(path: DispatchPath) -> Iterator[Recipe]:
    count = len(path.operator.inputs)
    for layout in (one for one in LAYOUTS[1:] if one != "distant"):
        yield Recipe("layouts", layout=layout, size="medium" if layout == "offset" else "small")
        yield Recipe("layouts", layout=layout, request="out", only=count)
    for outline in geometries(path):
        yield Recipe("layouts", outline, layout="transposed", size="square")
    for only, layout in product(range(count), ("transposed", "sliced", "broadcast")):
        yield Recipe("layouts", geometries(path)[0], layout=layout, only=only)
    for request, layout in product(("add", "inplace"), ("transposed", "sliced", "reversed")):
        yield Recipe("layouts", layout=layout, request=request)
    for outline, twin in product(geometries(path), ("same", "transposed") if count > 1 else ()):
        yield Recipe("twins", outline, size="square", twin=twin)


def _far_offsets(path: DispatchPath) -> Iterator[Recipe]:
    """Give each dense input far-apart rows in turn, since a kernel may copy some and index others."""
    dense = [at for at, stype in enumerate(path.storage) if stype == "dense"]
    for only in dense[:_MOST_DISTANT]:
        yield Recipe("offsets", geometries(path)[0], size="aligned", length=8, layout="distant", only=only)
