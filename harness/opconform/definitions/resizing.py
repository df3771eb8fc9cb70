"""Resizing one axis by interpolation. An image is resized one axis after the other."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import add

import numpy as np

from opconform.definitions.indexing import summed_at
from opconform.tensors.containers import Array

Taps = Sequence[tuple[Array, Array | None]]
"""Each has, for every new element, the position of an old one and its weight. None stands for 1."""


def linear_taps(cells: Array, fractions: Array) -> Taps:
    """For new elements that lie at `cells + fractions` among the old ones."""
    return [(cells, 1 - fractions), (cells + 1, fractions)]


def cubic_taps(cells: Array, fractions: Array, a: float = -0.75) -> Taps:
    """Keys's cubic convolution, whose parameter `a` is the slope at a distance of 1."""
    weights = _far(fractions + 1, a), _near(fractions, a), _near(1 - fractions, a), _far(2 - fractions, a)
    return [(cells + offset, weight) for offset, weight in enumerate(weights, -1)]


def cubic_weights(distances: Array, a: float) -> Array:
    """The weights of `cubic_taps` at any distances."""
    return np.where(distances <= 1, _near(distances, a), np.where(distances < 2, _far(distances, a), 0))


def _near(distance: Array, a: float) -> Array:
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1


def _far(distance: Array, a: float) -> Array:
    return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a


def resize(x: Array, axis: int, taps: Taps) -> Array:
    """A tap beyond an end takes the element at that end."""
    x = np.moveaxis(x, axis, -1)
    first, *others = (_weighted(x[..., np.clip(at, 0, x.shape[-1] - 1)], weight) for at, weight in taps)
    return np.moveaxis(sum(others, first), -1, axis)


def resize_adjoint(gradient: Array, axis: int, taps: Taps, length: int) -> Array:
    gradient = np.moveaxis(gradient, axis, -1)
    terms = np.concatenate([_weighted(gradient, weight) for _, weight in taps], -1)
    places = np.clip(np.concatenate([at for at, _ in taps]), 0, length - 1)
    return np.moveaxis(summed_at(terms, (..., places), (*gradient.shape[:-1], length)), -1, axis)


def sample(x: Array, rows: Taps, columns: Taps) -> Array:
    """Images at positions of their own, which are (batch, *any). What lies outside an image is 0."""
    pixels, parts = np.moveaxis(x, 1, 0), list[Array]()
    for (row, down), (column, across) in product(rows, columns):
        images = np.arange(len(x)).reshape(len(x), *[1] * (row.ndim - 1))
        inner = row.clip(0, x.shape[2] - 1), column.clip(0, x.shape[3] - 1)
        taken = np.where((row == inner[0]) & (column == inner[1]), pixels[:, images, *inner], 0)
        parts.append(_weighted(_weighted(taken, down), across))
    return np.moveaxis(reduce(add, parts), 0, 1)


def _weighted(x: Array, weight: Array | None) -> Array:
    return x if weight is None else x * weight
