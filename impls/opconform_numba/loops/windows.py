"""Copies between an array and a strided window of a larger one. They see only bits."""

from collections.abc import Sequence

import numpy as np

from opconform_numba.arrays import Array, Shape, Span, as_bits
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import move, prefetch
from opconform_numba.loops.movement import LOOKAHEAD
from opconform_numba.loops.tiles import write
from opconform_numba.threads import evenly, run


@loop
def _copy_window(
    start: int, stop: int, part: Span, whole: Span, corner: int, axes: Span, is_read: bool
) -> None:
    """`axes` holds a length and a stride for each axis of the window, the innermost first."""
    width, step = axes[0], axes[1]
    for row in range(start // width, (stop + width - 1) // width):
        first = max(start, row * width)
        count = min(stop, (row + 1) * width) - first
        place, rest = corner + (first - row * width) * step, row
        for axis in range(2, len(axes) - 2, 2):
            place += rest % axes[axis] * axes[axis + 1]
            rest //= axes[axis]
        place += rest * axes[len(axes) - 1]
        if step == 1 and len(axes) > 2:
            prefetch(whole, place + LOOKAHEAD * axes[3], count)
        if step == 1 and is_read:
            move(part, first, whole, place, count)
        elif step == 1:
            move(whole, place, part, first, count)
        elif is_read:
            for at in range(count):
                part[first + at] = whole[place + at * step]
        else:
            for at in range(count):
                whole[place + at * step] = part[first + at]


def _walk(shape: Shape, window: Sequence[range]) -> tuple[int, Array]:
    """The window's first element, and its axes with those that continue each other merged."""
    axes: list[tuple[int, int]] = []
    corner, stride = 0, 1
    for length, kept in zip(shape[::-1], window[::-1], strict=True):
        if axes and axes[-1][0] * axes[-1][1] == kept.step * stride:
            axes[-1] = axes[-1][0] * len(kept), axes[-1][1]
        elif len(kept) > 1:
            axes.append((len(kept), kept.step * stride))
        corner, stride = corner + kept.start * stride, stride * length
    return corner, np.array(axes or [(1, 1)], np.int64)


def read_window(part: Array, whole: Array, window: Sequence[range]) -> None:
    """`part[...] = whole[window]`, with one range for each axis."""
    write(_copy_window, as_bits(part), as_bits(whole), *_walk(whole.shape, window), True)


def write_window(part: Array, whole: Array, window: Sequence[range]) -> None:
    """`whole[window] = part`."""
    if part.size:
        edges = evenly(part.size, part.size)
        run(_copy_window, edges, as_bits(part), as_bits(whole), *_walk(whole.shape, window), False)
