"""Taking parts of a tensor, and joining tensors."""

from itertools import cycle
from typing import TypeAlias

import numpy as np

from opconform import OperatorError
from opconform_reference.sparse import Array

Ints: TypeAlias = tuple[int, ...]

_LEAST, _GREATEST = -(2**63), 2**63 - 1


def _ranges(shape: Ints, starts: Ints, ends: Ints, axes: Ints | None, steps: Ints | None) -> list[range]:
    """The positions that are kept on each axis."""
    axes, steps = axes or tuple(range(len(starts))), steps or (1,) * len(starts)
    if not len(starts) == len(ends) == len(axes) == len(steps) <= len(shape) or 0 in steps:
        raise OperatorError(
            "starts, ends, axes and steps have one entry for each sliced axis, and no step is 0"
        )
    kept = [range(length) for length in shape]
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        length = shape[axis]
        start, end = (one + length if one < 0 else one for one in (start, end))
        if step > 0:
            kept[axis] = range(min(max(start, 0), length), min(max(end, 0), length), step)
        else:
            kept[axis] = range(min(max(start, 0), length - 1), min(max(end, -1), length - 1), step)
    return kept


def sliced_shape(shape: Ints, starts: Ints, ends: Ints, axes: Ints | None, steps: Ints | None) -> Ints:
    return tuple(map(len, _ranges(shape, starts, ends, axes, steps)))


def sliced(data: Array, *, starts: Ints, ends: Ints, axes: Ints | None, steps: Ints | None) -> Array:
    return data[np.ix_(*_ranges(data.shape, starts, ends, axes, steps))]


def sliced_axes(rank: int) -> list[Ints | None]:
    if not rank:
        return []
    pairs = [(0, -1), (rank - 1, 0), tuple(reversed(range(rank)))] if rank > 1 else []
    return [None, (0,), (-1,), (rank // 2,), *pairs]


def slice_steps(rank: int, axes: Ints | None) -> list[Ints | None]:
    count = len(axes) if axes else rank
    patterns = (1,), (2, 1), (-1,), (1, -1), (3, -2), (-3, 2), (100,)
    return [None, *((pattern * count)[:count] for pattern in patterns)]


def slice_bounds(shape: Ints, axes: Ints | None, steps: Ints | None, starts: Ints | None) -> list[Ints]:
    """Starts for cases, or the ends for these starts. Most leave something between, and some lie outside."""
    lengths = [shape[axis] for axis in axes or range(len(shape))]

    def places(n: int, is_high: bool) -> tuple[int, ...]:
        if is_high:
            return n, -1, n - 1, n - n // 3, n + 5, _GREATEST, n, n // 2, -n - 3
        return 0, 1, -n, n // 3, -n - 3, _LEAST, 0, -2, _GREATEST

    columns = []
    for at, (n, step) in enumerate(zip(lengths, cycle(steps or (1,)))):
        own = places(n, is_high=(starts is not None) == (step > 0))
        # Going backward from before the axis, only such an end leaves the element that NumPy would not take.
        columns.append((_LEAST,) * len(own) if starts and step < 0 and starts[at] < -n else own)
    return list(zip(*columns, strict=True))


def concatenate(*inputs: Array, axis: int) -> Array:
    return np.concatenate(inputs, axis)


def part_lengths(length: int, split: Ints | None, num_outputs: int | None) -> Ints:
    if split is None:
        count = num_outputs or 1
        each = -(-length // count)
        split = (*[each] * (count - 1), length - each * (count - 1))
    if sum(split) != length or min(split) < 0:
        raise OperatorError(f"an axis of length {length} has no parts of lengths {list(split)}")
    return split


def splits(length: int, parts: int) -> list[Ints | None]:
    """Ways to cut an axis. None leaves it to `num_outputs`, unless the last part would be empty or less."""
    cuts = [
        [length * at // parts for at in range(parts + 1)],
        [length * at**2 // parts**2 for at in range(parts + 1)],
    ]
    even, rising = (tuple(np.diff(one).tolist()) for one in cuts)
    return [even, rising, rising[::-1], None if -(-length // parts) * (parts - 1) < length else even]


def split_up(x: Array, *, axis: int, split: Ints | None, num_outputs: int | None) -> tuple[Array, ...]:
    ends = np.cumsum(part_lengths(x.shape[axis], split, num_outputs))
    return tuple(part.copy() for part in np.split(x, ends[:-1], axis))


def triangle(x: Array, *, k: int | None, upper: bool) -> Array:
    rows, columns = np.indices(x.shape[-2:], sparse=True)
    is_kept = columns - rows >= (k or 0) if upper else columns - rows <= (k or 0)
    return np.where(is_kept, x, np.zeros_like(x))


def reverse_sequences(x: Array, lengths: Array, *, time_axis: int) -> Array:
    by_time = np.moveaxis(x, time_axis, 0)
    if ((lengths < 0) | (lengths > len(by_time))).any():
        raise OperatorError(f"a sequence's length must lie from 0 to {len(by_time)}")
    times = np.arange(len(by_time))[:, None]
    sources = np.where(times < lengths, lengths - 1 - times, times)
    return np.moveaxis(by_time[sources, np.arange(len(lengths))], 0, time_axis)


def sequences_in_range(x: Array, lengths: Array, *, time_axis: int) -> tuple[Array, Array]:
    return x, lengths % (x.shape[time_axis] + 1)


def centred_shape(own: Ints, shape: Ints, axes: Ints | None) -> Ints:
    axes = tuple(range(len(own))) if axes is None else axes
    if len(axes) != len(shape) or min(shape, default=0) < 0:
        raise OperatorError("shape has one length, which is not negative, for each of the axes")
    wanted = {axis % len(own): length for axis, length in zip(axes, shape, strict=True)}
    return tuple(wanted.get(at, length) for at, length in enumerate(own))


def centred_shapes(own: Ints, axes: Ints | None) -> list[Ints]:
    lengths = [own[axis] for axis in axes or range(len(own))]
    changes = (0,), (-1,), (1,), (-2, 3), (2, -3)
    shapes = [tuple(max(n + by, 1) for n, by in zip(lengths, cycle(one))) for one in changes]
    return [*shapes, (0, *lengths[1:]) if lengths else ()]


def centre(x: Array, *, shape: Ints, axes: Ints | None) -> Array:
    result = np.zeros_like(x, shape=centred_shape(x.shape, shape, axes))
    shared = np.minimum(x.shape, result.shape).tolist()
    target, source = (
        tuple(
            slice((n - kept) // 2, (n - kept) // 2 + kept) for n, kept in zip(one.shape, shared, strict=True)
        )
        for one in (result, x)
    )
    result[target] = x[source]
    return result
