"""Pooling over the last axes of an array."""

import math
from collections.abc import Sequence

import numpy as np

from opconform.definitions.indexing import summed_at
from opconform.definitions.padding import Pads, pad
from opconform.definitions.windows import Window
from opconform.tensors.containers import Array


def max_pool(x: Array, window: Window) -> Array:
    return np.max(_by_tap(x, window, _least(x)), 0)


def max_pool_positions(x: Array, window: Window) -> Array:
    """Where each maximum lies, as a flat position among the pooled axes."""
    rank, taps = len(window.shape), math.prod(window.shape)
    seen, places = window.over(x, _least(x)), window.over(_places(x.shape[-rank:]), -1)
    seen, places = (array.reshape(*array.shape[:-rank], taps) for array in (seen, places))
    chosen = np.take_along_axis(np.broadcast_to(places, seen.shape), np.argmax(seen, -1)[..., None], -1)[
        ..., 0
    ]
    # Padding wins only where all is −∞. The first element that is no padding is as large.
    return np.where(chosen < 0, np.where(places < 0, places.max(initial=0), places).min(-1), chosen)


def window_counts(lengths: Sequence[int], window: Window, counted: Pads | None = None) -> Array:
    """How many elements each position of the window holds. Of the padding, only `counted` counts."""
    counted = counted or window.unpadded().pads
    rest = [(a - c, b - d) for (a, b), (c, d) in zip(window.pads, counted, strict=True)]
    ones = pad(pad(np.ones(lengths, np.int64), counted, 1), rest)
    return window.unpadded().over(ones).sum(window.axes)


def sum_pool(x: Array, window: Window) -> Array:
    return np.sum(_by_tap(x, window, 0), 0)


def sum_pool_adjoint(gradient: Array, window: Window, lengths: Sequence[int]) -> Array:
    """Each element gets the sum over the windows that hold it."""
    leading, size = gradient.shape[: -len(lengths)], math.prod(lengths)
    places = window.over(_places(lengths), size).reshape(-1, math.prod(window.shape))
    total = summed_at(gradient.reshape(*leading, len(places), 1), (..., places), (*leading, size + 1))
    return total[..., :size].reshape(*leading, *lengths)


def adaptive_windows(lengths: Sequence[int], counts: Sequence[int]) -> tuple[Array, Array]:
    """The flat positions that each of `counts` windows holds, (*counts, taps), and which taps are its own."""
    places, own = np.zeros((), np.int64), np.ones((), bool)
    for axis, (length, count) in enumerate(zip(lengths, counts, strict=True)):
        starts, stops = np.arange(count) * length // count, -(-np.arange(1, count + 1) * length // count)
        along = starts[:, None] + np.arange((stops - starts).max(initial=0))
        others = [at for at in range(2 * len(counts)) if at % len(counts) != axis]
        places = places * length + np.expand_dims(np.minimum(along, stops[:, None] - 1), others)
        own = own & np.expand_dims(along < stops[:, None], others)
    shape = (*counts, math.prod(places.shape[len(counts) :]))
    return places.reshape(shape), own.reshape(shape)


def adaptive_average_pool(x: Array, counts: Sequence[int]) -> Array:
    places, own = adaptive_windows(x.shape[-len(counts) :], counts)
    seen = _flat(x, len(counts))[..., places]
    return np.sum(seen if own.all() else np.where(own, seen, 0), -1) / own.sum(-1)


def adaptive_average_pool_adjoint(gradient: Array, lengths: Sequence[int]) -> Array:
    leading, size = gradient.shape[: -len(lengths)], math.prod(lengths)
    places, own = adaptive_windows(lengths, gradient.shape[-len(lengths) :])
    shares = (gradient / own.sum(-1))[..., None]
    total = summed_at(shares, (..., np.where(own, places, size)), (*leading, size + 1))
    return total[..., :size].reshape(*leading, *lengths)


def adaptive_max_pool(x: Array, counts: Sequence[int]) -> Array:
    places, _ = adaptive_windows(x.shape[-len(counts) :], counts)
    return np.max(_flat(x, len(counts))[..., places], -1)


def adaptive_max_pool_positions(x: Array, counts: Sequence[int]) -> Array:
    places, own = adaptive_windows(x.shape[-len(counts) :], counts)
    seen = np.where(own, _flat(x, len(counts))[..., places], _least(x))
    return np.take_along_axis(np.broadcast_to(places, seen.shape), np.argmax(seen, -1)[..., None], -1)[..., 0]


def max_pool_adjoint(gradient: Array, positions: Array, shape: Sequence[int], rank: int) -> Array:
    """Each gradient goes to where its maximum lay, in an array of this shape with `rank` pooled axes."""
    planes, size = math.prod(shape[:-rank]), math.prod(shape[-rank:])
    offsets = (np.arange(planes) * size).reshape(*shape[:-rank], *[1] * rank)
    return summed_at(gradient, positions + offsets, (planes * size,)).reshape(*shape)


def _by_tap(x: Array, window: Window, fill: float) -> Array:
    """What each tap sees, along the first axis. NumPy reduces short last axes many times more slowly."""
    seen = np.moveaxis(window.over(x, fill), window.axes, range(len(window.shape)))
    return seen.reshape(math.prod(window.shape), *seen.shape[len(window.shape) :])


def _least(x: Array) -> float:
    return np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf


def _places(lengths: Sequence[int]) -> Array:
    return np.arange(math.prod(lengths)).reshape(lengths)


def _flat(x: Array, rank: int) -> Array:
    return x.reshape(*x.shape[:-rank], math.prod(x.shape[-rank:]))
