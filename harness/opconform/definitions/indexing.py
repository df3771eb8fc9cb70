"""Gathering and scattering."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.tensors.containers import Array
from opconform.tracing.stand_in import freed


def along(indices: Array, axis: int) -> tuple[Array, ...]:
    """The key that takes `indices` on one axis, and each index's own position on the others."""
    key = list(np.indices(indices.shape, sparse=True))
    key[axis] = indices
    return tuple(key)


def gather(x: Array, indices: Array, axis: int) -> Array:
    return x[along(indices, axis)]


def summed_at(terms: Array, key: Any, shape: Sequence[int]) -> Array:
    """Zeros, with the terms added to the elements that `key` selects."""
    total = np.zeros_like(terms, shape=tuple(shape))
    np.add.at(total, key, terms)
    return total


def counts_at(key: Any, shape: Sequence[int]) -> Array:
    """How often `key` selects each element."""
    return summed_at(np.ones((), np.int64), key, shape)


def scatter(x: Array, key: Any, updates: Array) -> Array:
    """`x`, with the updates in the elements that `key` selects. One that gets several may keep any."""
    result = x.copy()
    result[key] = updates
    return freed(result, counts_at(key, x.shape) > 1) if np.size(updates) > 1 else result


def scatter_add(x: Array, key: Any, updates: Array) -> Array:
    result = x.copy()
    np.add.at(result, key, updates)
    return result


def scatter_reduce(x: Array, key: Any, updates: Array, combine: np.ufunc) -> Array:
    """`x`, with each update combined into the element that `key` selects, as by `np.maximum`."""
    cells = np.arange(x.size).reshape(x.shape)[key]
    order = np.argsort(cells, axis=None, kind="stable")
    cells, terms = cells.reshape(-1)[order], np.broadcast_to(updates, cells.shape).reshape(-1)[order]
    # Doubling takes few steps however many updates an element gets. The last of each run then holds them all.
    reach = 1
    while (joined := np.flatnonzero(cells[reach:] == cells[:-reach])).size:
        combined, terms = combine(terms[joined], terms[joined + reach]), terms.copy()
        terms[joined + reach] = combined
        reach *= 2
    last = np.flatnonzero(np.diff(cells, append=-1))
    result = x.reshape(-1).copy()
    result[cells[last]] = combine(result[cells[last]], terms[last])
    return result.reshape(x.shape)
