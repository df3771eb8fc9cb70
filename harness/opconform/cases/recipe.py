"""A recipe: the few choices that say what kind of case to draw. NumPy expands it into tensors."""

from dataclasses import dataclass
from typing import Any

from opconform.cases.outline import Outline


@dataclass(frozen=True)
class Recipe:
    label: str
    """The class of case, for the results."""
    outline: Outline | None = None
    """Tried first, before any other."""
    attrs: tuple[tuple[str, Any], ...] = ()
    size: str = "small"
    """small, square, ones, zero, medium, long, large, far (a dense axis past 2²⁴) or huge (a sparse axis)."""
    focus: int | None = None
    """Which axis is zero, long or large. With None, all grow alike."""
    length: int = 0
    """Of the long, far or huge axis; for a large case, the elements of the largest tensor."""
    values: str = "ordinary"
    pattern: str = "random"
    only: int | None = None
    """The one input that gets the pattern or the layout. With None, all do."""
    indices: str = "mixed"
    dtypes: tuple[tuple[str, str], ...] = ()
    """Types other than that of the values."""
    bad_index: str | None = None
    request: str = "write"
    """A write request, `out` for a write into a prefilled output, or `mixed`."""
    target: int = 0
    """Which of the inputs that may be overwritten is."""
    layout: str = "contiguous"
    primer: str | None = None
    repeats: int = 1
    seed: int = 0
