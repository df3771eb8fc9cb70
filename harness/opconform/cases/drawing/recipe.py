"""A recipe: the few choices that say what kind of case to draw. NumPy expands it into tensors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from opconform.cases.drawing.constraints import stable_seed
from opconform.cases.outlines.outline import Outline


@dataclass(frozen=True)
class Recipe:
    label: str
    """The class of case, for the results."""
    outline: Outline | None = None
    """Tried first, before any other."""
    attrs: tuple[tuple[str, Any], ...] = ()
    size: str = "small"
    """small, square, ones, zero, medium, aligned, long, tiled (every axis long), large, huge (a sparse axis),
    lookup (many indices into a long axis), far (a few into a dense axis past 2²⁴) or rows (of one
    width)."""
    focus: int | None = None
    """Which axis is zero, long, large or huge. With None, all grow alike."""
    length: int = 0
    """Of that axis, or of every aligned one. For a large case, the elements of the largest tensor."""
    width: int = 0
    """Of the axes beside a long one. With 0 they are short."""
    values: str = "ordinary"
    gain: float = 0.0
    """The size that the inputs are scaled to give the arguments of saturating functions. With 0, as drawn."""
    constant: int | None = None
    """Which of the formula's constants the step that meets it is scaled to."""
    twist: str | None = None
    """sparse, sentinels, masked, inversely masked, fully masked, masked sentinels,
    one nan, or like the example."""
    pattern: str = "random"
    block: tuple[int, ...] = ()
    """The block shape of the tensors that have one. With `()` it is drawn."""
    only: int | None = None
    """The one input that gets the pattern, the layout, the index width or the one NaN. With None, all do."""
    indices: str = "mixed"
    dtypes: tuple[tuple[str, str], ...] = ()
    """Types other than that of the values."""
    index_width: str | None = None
    bad_index: str | None = None
    bad_place: float | None = None
    """From 0 for the first index to 1 for the last."""
    request: str = "write"
    """A write request, `out` for a write into a prefilled output, or `mixed`."""
    target: int = 0
    """Which of the inputs that may be overwritten is."""
    layout: str = "contiguous"
    twin: str | None = None
    """Whether one input is another too: the `same`, or `transposed`."""
    primer: str | None = None
    repeats: int = 1
    work: float = math.inf
    """What the case may cost. It is made smaller to fit, as far as its fixed lengths allow."""
    is_rung: bool = False
    """Whether its length is all that it is for, so that a case with another is of no use."""
    seed: int = 0


def seeded(recipes: Iterable[Recipe], salt: str) -> list[Recipe]:
    return [replace(recipe, seed=stable_seed(salt, number)) for number, recipe in enumerate(recipes)]
