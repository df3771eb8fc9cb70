"""Drawing the lengths of a case's axes."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import cycle, islice

import numpy as np

from opconform.cases.drawing.recipe import Recipe
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.outlines.outline import Outline, Slot
from opconform.errors import OperatorError
from opconform.spec.evaluation import value_positions
from opconform.spec.expression import TensorInfo
from opconform.spec.plan import Plan

Focus = tuple[str, int]
"""A symbol, and its first (0) or last (-1) length."""

_MOST_GEOMETRIES = 4
_MOST_VARIANTS = 24
_MOST_WORK_PER_ELEMENT = 48
_PAST_16_BITS = 2**16 + 1001


@lru_cache(maxsize=4)
def focuses(path: DispatchPath) -> list[Focus]:
    """The axes that play different parts. Each gets its turn at being empty, long and large."""
    places: dict[str, set[int | None]] = {}
    for outline in path.outlines:
        if outline.form == path.outlines[0].form:
            for symbol, place in outline.slots:
                if path.operator.spec.lengths.get(symbol, (0, None))[1] is None:
                    places.setdefault(symbol, set()).add(place)
    if len(places) == 1 and 1 in next(iter(places.values())):
        return [(symbol, end) for symbol in places for end in (0, -1)]
    return [(symbol, -1) for symbol in places]


def has_few_axes(outline: Outline) -> bool:
    """Whether it has so few axes that a large case makes them long, as in real work."""
    symbols = [symbol for symbol, _ in outline.slots]
    return bool(symbols or not outline.operator.spec.rank_zero) and len(symbols) <= max(2, len(set(symbols)))


@lru_cache(maxsize=8)
def geometries(path: DispatchPath, with_variants: bool = False) -> list[Outline]:
    """Outlines in which the axes meet in different ways: a sum over rows, over columns, and so on.

    Those of a matrix come first. The variants differ also in what is kept, or in which gradient is asked for.
    In a spec that bounds its lengths, as a convolution's does, the first entry of `shapes` comes first.
    """
    found: dict[object, tuple[tuple[int, bool, int], Outline]] = {}
    for outline in list(filter(has_few_axes, path.favoured)) or path.favoured:
        with suppress(OperatorError):
            plan = outline.sample(list(islice(cycle((2, 3, 5, 7, 11, 13)), len(outline.slots))))
            forward = plan.forward or plan
            outputs = [info.shape if with_variants else info.size for info in forward.outputs if info]
            key = *(info.shape for info in forward.inputs), *outputs, with_variants and outline.wrt
            is_matrix = forward.inputs[value_positions(forward.operator)[0]].ndim == 2
            form = outline.form if outline.operator.spec.lengths else 0
            found.setdefault(key, ((form, not is_matrix, -len(outline.slots)), outline))
    ranked = sorted(found.values(), key=lambda entry: entry[0])
    if not with_variants and len(focuses(path)) <= 2:
        ranked = [entry for entry in ranked if entry[0] == ranked[0][0]]
    return [outline for _, outline in ranked[: _MOST_VARIANTS if with_variants else _MOST_GEOMETRIES]] or [
        path.favoured[0]
    ]


def is_summed(outline: Outline, focus: Focus) -> bool:
    """Whether an output stays the same size, and an input grows, when this axis does."""
    slot, count = slot_of(outline.slots, focus), len(outline.slots)
    with suppress(OperatorError):
        short, long = (outline.sample([n if at == slot else 2 for at in range(count)]) for n in (2, 5))
        pairs = zip(short.outputs, long.outputs, strict=True)
        return short.inputs != long.inputs and any(one and one == other for one, other in pairs)
    return False


def is_product(outline: Outline) -> bool:
    """Whether it has three axes, and no tensor with all of them."""
    with suppress(OperatorError):
        return len(outline.slots) == 3 and all(one.size < 5**3 for one in tensors_of(outline.sample([5] * 3)))
    return False


def slot_of(slots: Sequence[Slot], focus: Focus) -> int | None:
    found = [at for at, (symbol, _) in enumerate(slots) if symbol == focus[0]]
    return found[focus[1]] if found else None


def draw_lengths(rng: np.random.Generator, recipe: Recipe, count: int, focus: int | None) -> list[int]:
    """Draw a length for each slot. A large case is then grown from these."""
    lengths: list[int] = (rng.permutation(max(count, 5))[:count] + 2).tolist()
    match recipe.size:
        case "square":
            lengths = lengths[:1] * count
        case "ones":
            lengths = [1 if focus in (None, at) else length for at, length in enumerate(lengths)]
        case "medium":
            side = round(3000 ** (1 / max(count, 1.2)))
            lengths = rng.integers(side // 2 + 1, 3 * side // 2 + 1, count).tolist()
        case "aligned":
            lengths = [
                recipe.length if recipe.length ** (at + 1) <= 1 << 16 else 2 for at in reversed(range(count))
            ]
        case "long" | "large" | "huge" | "lookup":
            lengths = [2 + length % 2 for length in lengths]
            # The last two other axes are wide, and no more, or the case would be a large one.
            for at in (
                [at for at in range(count) if at != focus][-2 * (recipe.width > 1) :] if recipe.width else ()
            ):
                lengths[at] = recipe.width
        case "rows":
            lengths = [recipe.length, *[2] * (count - 2), recipe.width][:count]
        case "tiled":
            lengths = [recipe.length + 2 * length for length in lengths]
        case "far":
            lengths = [1] * count
    if focus is not None and recipe.size in ("zero", "long", "huge"):
        lengths[focus] = recipe.length
    return lengths


def tensors_of(plan: Plan) -> list[TensorInfo]:
    forward = [*plan.forward.inputs, *plan.forward.outputs] if plan.forward else []
    return [info for info in (*plan.inputs, *plan.outputs, *forward) if info]


def grown(
    lengths: Sequence[int], focus: int | None, elements: int, largest: Callable[[list[int]], int]
) -> list[int]:
    """Lengthen the focus, or all axes, until the largest tensor has just over `elements`."""
    growing = range(len(lengths)) if focus is None else [focus]

    def scaled(factor: float) -> list[int]:
        # Odd lengths leave a tail after any block, and split unevenly between threads.
        return [
            math.ceil(length * factor) | 1 if at in growing else length for at, length in enumerate(lengths)
        ]

    low, high = largest(scaled(8)), largest(scaled(64))
    degree = max(round(math.log(max(high, 1) / max(low, 1), 8)), 1)
    factor = 64 * (elements / max(high, 1)) ** (1 / degree)
    while largest(result := scaled(factor)) < elements and factor < elements:
        factor *= 1.02
    # The focus outgrows a 16-bit index too, unless that is far larger, as when it is both sides of a matrix.
    longer = [max(length, _PAST_16_BITS) if at == focus else length for at, length in enumerate(result)]
    if longer != result and largest(longer) <= 4 * elements:
        return longer
    # A product of matrices costs far more than its size, so one of its axes stays short.
    while focus is None and min(result) > 1 and math.prod(result) > _MOST_WORK_PER_ELEMENT * elements:
        shortest = result.index(min(result))
        result[shortest] = result[shortest] // 2 | 1
    return result
