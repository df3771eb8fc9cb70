"""A map of errors as shapes and sentences. templates/tensors.html draws it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from opconform.results.model import AxisErrors, ErrorMap

SHADES = {1: "under a tenth", 2: "under half", 3: "most", 4: "all"}
"""How many of a block's elements are errors."""


@dataclass(frozen=True)
class Picture:
    """Each block is a unit square, even a last one that is cut short, so that a thin tail can be seen."""

    width: int
    height: int
    paths: dict[int, str]
    """By shade: the SVG path of its blocks."""


def axis_picture(errors: ErrorMap, axis: AxisErrors) -> Picture:
    others = size_of(errors) // axis.length
    return _picture([axis.counts], [others], _lengths(axis.length, axis.block, len(axis.counts)))


def plane_picture(errors: ErrorMap) -> Picture | None:
    plane = errors.plane
    if not (plane and plane.counts and all(0 <= axis < len(errors.axes) for axis in plane.axes)):
        return None
    down, across = (errors.axes[axis].length for axis in plane.axes)
    others = size_of(errors) // (down * across)
    heights = [others * length for length in _lengths(down, plane.block[0], len(plane.counts))]
    return _picture(plane.counts, heights, _lengths(across, plane.block[1], len(plane.counts[0])))


def size_of(errors: ErrorMap) -> int:
    return math.prod(axis.length for axis in errors.axes)


def indices_text(axis: AxisErrors) -> str:
    """Which indices of an axis have errors, as in `at 3, 96–99`."""
    if axis.affected == axis.length:
        return "at every index"
    listed = ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in axis.ranges)
    rest = axis.affected - sum(last + 1 - first for first, last in axis.ranges)
    return f"at {listed}" + f" and {rest:,} more" * (rest > 0)


def _lengths(length: int, block: int, blocks: int) -> list[int]:
    return [min(block, length - block * at) for at in range(blocks)]


def _picture(counts: Sequence[Sequence[int]], heights: Sequence[int], widths: Sequence[int]) -> Picture:
    paths: dict[int, str] = defaultdict(str)
    for y, (row, height) in enumerate(zip(counts, heights, strict=True)):
        x = 0
        for shade, run in groupby(_shade(n, height * width) for n, width in zip(row, widths, strict=False)):
            length = len(list(run))
            if shade:
                paths[shade] += f"M{x} {y}h{length}v1h-{length}z"
            x += length
    return Picture(len(widths), len(heights), dict(paths))


def _shade(errors: int, elements: int) -> int:
    return (
        0 if errors <= 0 else 1 + (10 * errors >= elements) + (2 * errors >= elements) + (errors >= elements)
    )
