"""Operators that give a tensor's elements another shape or order, or that tell of its shape."""

import math
from itertools import permutations
from typing import TypeAlias

import numpy as np

from opconform import OperatorError
from opconform_reference.onnx.overflow import is_integer, is_outside, wide
from opconform_reference.sparse import Array

Ints: TypeAlias = tuple[int, ...]

_MOST_STEPS = 4096
_REACH, _STEPS_PER_UNIT = 200, 8


def reshaped_shape(own: Ints, shape: Ints, allowzero: bool) -> Ints:
    lengths = [own[at] if n == 0 and not allowzero and at < len(own) else n for at, n in enumerate(shape)]
    if lengths.count(-1) == 1 and (rest := -math.prod(lengths)) > 0:
        lengths[lengths.index(-1)] = math.prod(own) // rest
    copies_nothing = not allowzero and 0 in shape[len(own) :]
    if copies_nothing or min(lengths, default=0) < 0 or math.prod(lengths) != math.prod(own):
        raise OperatorError(f"a tensor of shape {list(own)} cannot take the shape {list(shape)}")
    return tuple(lengths)


def new_shapes(own: Ints) -> list[Ints]:
    """The shapes that cases ask for. With `allowzero`, a 0 in one no longer copies a length."""
    size = math.prod(own)
    plain = [
        (size,),
        own[::-1],
        (1, *own, 1),
        tuple(n for n in own if n != 1),
        (*own[:1], math.prod(own[1:])),
    ]
    return [*plain, (-1,), (-1, *own[-1:]), (0, -1), (*[0] * len(own), 1)]


def reshape(data: Array, *, shape: Ints, allowzero: bool) -> Array:
    return data.reshape(reshaped_shape(data.shape, shape, allowzero))


def flatten(x: Array, *, axis: int) -> Array:
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def squeezed_shape(own: Ints, axes: Ints | None) -> Ints:
    if axes is None:
        return tuple(length for length in own if length != 1)
    if any(own[axis] != 1 for axis in axes):
        raise OperatorError(f"the axes {list(axes)} of the shape {list(own)} are not all of length 1")
    return tuple(length for at, length in enumerate(own) if at not in axes and at - len(own) not in axes)


def unit_axes(own: Ints) -> list[Ints | None]:
    ones = tuple(at for at, length in enumerate(own) if length == 1)
    lists = ones, ones[:1], tuple(at - len(own) for at in ones[-1:]), ones[::-1]
    return [None, *(axes or None for axes in lists)]


def squeeze(data: Array, *, axes: Ints | None) -> Array:
    return data.reshape(squeezed_shape(data.shape, axes))


def unsqueezed_shape(own: Ints, axes: Ints) -> Ints:
    rank = len(own) + len(axes)
    places = {axis % rank for axis in axes if -rank <= axis < rank}
    if len(places) < len(axes):
        raise OperatorError(f"the axes {list(axes)} must differ, and lie from {-rank} to {rank - 1}")
    lengths = iter(own)
    return tuple(1 if at in places else next(lengths) for at in range(rank))


def unsqueeze(data: Array, *, axes: Ints) -> Array:
    return data.reshape(unsqueezed_shape(data.shape, axes))


def orders(rank: int) -> list[Ints | None]:
    """The permutations that cases use: all of up to four axes, and some of more."""
    return [None, *list(permutations(range(rank)))[:: 1 if rank < 5 else 7]] if rank else [None]


def transpose(data: Array, *, perm: Ints | None) -> Array:
    return np.transpose(data, perm)


def expansions(own: Ints) -> list[Ints]:
    filled = tuple(3 if length == 1 else length for length in own)
    return [own, filled, (2, *filled), (2, *[1] * len(own)), filled[1:], (1, 3, *own), (0, *own)]


def expand(x: Array, *, shape: Ints) -> Array:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, shape)).copy()


def repetitions(rank: int) -> list[Ints]:
    patterns = (1,), (2, 1, 1, 1, 1), (1, 3), (2,), (3, 1, 2), (1, 0)
    return [(pattern * rank)[:rank] for pattern in patterns]


def tile(x: Array, *, repeats: Ints) -> Array:
    return np.tile(x, repeats)


def depth_to_space(x: Array, *, blocksize: int, mode: str) -> Array:
    images, depth, height, width = x.shape
    channels = depth // blocksize**2
    if mode == "DCR":
        blocks = np.moveaxis(x.reshape(images, blocksize, blocksize, channels, height, width), 3, 1)
    else:
        blocks = x.reshape(images, channels, blocksize, blocksize, height, width)
    return np.moveaxis(blocks, (2, 3), (3, 5)).reshape(
        images, channels, height * blocksize, width * blocksize
    )


def space_to_depth(x: Array, *, blocksize: int, mode: str) -> Array:
    images, channels = x.shape[:2]
    height, width = (length // blocksize for length in x.shape[2:])
    blocks = np.moveaxis(x.reshape(images, channels, height, blocksize, width, blocksize), (3, 5), (2, 3))
    ordered = np.moveaxis(blocks, 1, 3) if mode == "DCR" else blocks
    return ordered.reshape(images, channels * blocksize**2, height, width)


def shape_of(data: Array, *, start: int, end: int | None) -> Array:
    return np.array(data.shape[start:end], np.int64)


def size_of(data: Array) -> Array:
    return np.array(data.size, np.int64)


def steps(start: Array, limit: Array, delta: Array) -> Array:
    if is_integer(start) and delta:
        return np.array(range(int(start), int(limit), int(delta)), start.dtype)
    first, last, step = (np.float64(one) for one in (start, limit, delta))
    if not np.isfinite(count := np.ceil((last - first) / step)):
        raise OperatorError("start, limit and delta must be finite, and delta must not be 0")
    return first + np.arange(max(count, 0)) * step


def few_exact_steps(start: Array, limit: Array, delta: Array) -> tuple[Array, Array, Array]:
    """Floats become small multiples of an eighth, so that no rounding decides how many steps there are."""
    ends = np.stack([start, limit, delta])
    if not is_integer(ends):
        finite = np.nan_to_num(ends.astype(np.float64), posinf=0, neginf=0)
        ends = np.trunc(np.fmod(finite, _REACH) * _STEPS_PER_UNIT) / _STEPS_PER_UNIT
    else:
        first, last, step = wide(ends)
        if (
            abs(last - first) > _MOST_STEPS * abs(step)
            or is_outside(np.array([last - first, last + step]), ends).any()
        ):
            ends = np.fmod(ends, _REACH)
    return ends[0], ends[1], ends[2] or 1
