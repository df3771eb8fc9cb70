"""Padding, which also crops."""

from collections.abc import Sequence

import numpy as np

from opconform import OperatorError
from opconform.definitions import padding
from opconform_reference.sparse import Array

Ints = Sequence[int]
_PATTERNS = (
    *([(1, 1)], [(0, 2), (0, 0)], [(2, 0), (1, 3)]),
    *([(-1, 2), (1, -1)], [(-1, -1), (0, 0)], [(7, 5), (0, 0), (0, 0)]),
)
"""Each gives the pads of the axes in turn, from the last."""


def _pairs(rank: int, pads: Ints, axes: Ints | None) -> list[tuple[int, int]]:
    """What each axis gets before and after it."""
    axes = chosen_axes(rank, axes)
    if len(pads) != 2 * len(axes):
        raise OperatorError(f"pads must be {2 * len(axes)} integers, not {list(pads)}")
    given = dict(zip(axes, zip(pads[: len(axes)], pads[len(axes) :], strict=True), strict=True))
    return [given.get(axis, (0, 0)) for axis in range(rank)]


def chosen_axes(rank: int, axes: Ints | None) -> Ints:
    if axes is None:
        return range(rank)
    if not all(-rank <= axis < rank for axis in axes) or len({axis % rank for axis in axes}) < len(axes):
        raise OperatorError(f"axes must be distinct axes of a tensor that has {rank}, not {list(axes)}")
    return [axis % rank for axis in axes]


def pad(x: Array, value: Array | None, pads: Ints, axes: Ints | None, mode: str) -> Array:
    pairs = _pairs(x.ndim, pads, axes)
    if mode == "constant":
        return padding.pad(x, pairs, 0 if value is None else value.reshape(()))
    cropped = padding.pad(x, [(min(before, 0), min(after, 0)) for before, after in pairs])
    return padding.pad_from_itself(cropped, np.maximum(pairs, 0).tolist(), mode)


def padded_shape(shape: Ints, pads: Ints, axes: Ints | None, mode: str) -> tuple[int, ...]:
    lengths = []
    for n, (before, after) in zip(shape, _pairs(len(shape), pads, axes), strict=True):
        if n + before + after < 0:
            raise OperatorError(f"pads remove more than an axis of length {n} has")
        if mode != "constant" and max(before, after) > 0 and n + min(before, 0) + min(after, 0) < 1:
            raise OperatorError(f"the mode {mode} cannot pad an axis of which nothing is left")
        lengths.append(n + before + after)
    return tuple(lengths)


def axis_choices(rank: int) -> list[tuple[int, ...] | None]:
    return [None, None, (-1,), (0,), tuple(range(rank))[::-2]] if rank else [None] * 5


def pad_choices(shape: Ints, axes: Ints | None, mode: str) -> list[tuple[int, ...]]:
    """The pads that cases use. Some crop, and the last reach further than a short axis is long."""
    lengths = [shape[axis] for axis in axes or range(len(shape))]
    choices = []
    for pattern in _PATTERNS:
        pairs = [_allowed(pattern[at % len(pattern)], n, mode) for at, n in enumerate(lengths[::-1])][::-1]
        choices.append((*(before for before, _ in pairs), *(after for _, after in pairs)))
    return choices


def _allowed(pair: tuple[int, int], length: int, mode: str) -> tuple[int, int]:
    if length + sum(min(count, 0) for count in pair) > 0:
        return pair
    return (max(pair[0], 0), max(pair[1], 0)) if length or mode == "constant" else (0, 0)
