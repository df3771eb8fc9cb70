"""The values that cases give to the attributes of Resize. Each list has the plainest first.

Most resize the spatial axes alone, which are those after batch and channels, or both of a matrix.
"""

import math
from collections.abc import Sequence
from itertools import cycle

Ints = Sequence[int]
Floats = Sequence[float]
# float32 holds each exactly or rounds it up, so a length times it has the same floor in any precision.
_SCALES = ([2], [0.5], [3, 1.5], [0.6], [1.7, 0.25], [4, 1], [0.75, 1.25])


def axes(rank: int) -> list[tuple[int, ...] | None]:
    spatial = _spatial(rank)
    return [None, None, None, tuple(spatial), tuple(axis - rank for axis in reversed(spatial)), (rank - 1,)]


def _spatial(rank: int) -> range:
    return range(2 * (rank > 2), rank)


def _each(pattern: Floats, rank: int, axes: Ints | None, otherwise: float) -> list[float]:
    """The pattern's entries in turn, on the spatial ones of the axes."""
    entries = cycle(pattern)
    return [next(entries) if axis % rank in _spatial(rank) else otherwise for axis in axes or range(rank)]


def regions(rank: int, axes: Ints | None, transformation: str) -> list[tuple[float, ...] | None]:
    """One inside the tensor, one that reaches beyond it, and one that is flipped."""
    ends = ([0.25, 0.125], [0.75, 0.875]), ([-0.25, 0.5], [0.625, 1.5]), ([1], [0.25])
    crops = [(*_each(start, rank, axes, 0), *_each(end, rank, axes, 1)) for start, end in ends]
    return [crop if transformation == "tf_crop_and_resize" else None for crop in crops]


def scales(shape: Ints, axes: Ints | None, roi: Floats | None) -> list[tuple[float, ...] | None]:
    """None leaves it to `sizes`, as a crop must. No scale empties an axis."""
    lengths = [shape[axis] for axis in axes or range(len(shape))]
    listed = [_each(pattern, len(shape), axes, 1) for pattern in _SCALES]
    listed.append([2, *listed[0][1:]])
    choices = [tuple(s if s * n >= 1 else 1 for s, n in zip(one, lengths, strict=True)) for one in listed]
    return [*(None if roi else one for one in choices), *[None] * len(choices)]


def sizes(shape: Ints, axes: Ints | None, scales: Floats | None) -> list[tuple[int, ...] | None]:
    """The last two give 2n − 1, on which aligned corners meet ties, and a single element."""
    lengths = [shape[axis] for axis in axes or range(len(shape))]
    choices = [
        tuple(math.ceil(s * n) for s, n in zip(_each(pattern, len(shape), axes, 1), lengths, strict=True))
        for pattern in ([2], [0.5], [1.4, 0.7], [0.3, 2.6])
    ]
    doubled = choices[0]
    choices.append(tuple(new - (new > old) for new, old in zip(doubled, lengths, strict=True)))
    choices.append((*doubled[:-1], 1))
    return [None if scales else one for one in choices]
