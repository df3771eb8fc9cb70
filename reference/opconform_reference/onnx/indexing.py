"""Gathering and scattering."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opconform import OperatorError
from opconform.definitions import indexing
from opconform_reference.onnx import overflow
from opconform_reference.onnx.overflow import is_integer, wide
from opconform_reference.sparse import Array

_COMBINING = {"mul": np.multiply, "max": np.maximum, "min": np.minimum}


def gather(data: Array, indices: Array, *, axis: int) -> Array:
    return data[(slice(None),) * (axis % data.ndim) + (indices, ...)].copy()


def gather_elements(data: Array, indices: Array, *, axis: int) -> Array:
    return indexing.gather(data, indices, axis)


def elements_fit(data: tuple[int, ...], indices: tuple[int, ...], axis: int) -> bool:
    """Whether the indices have the data's rank, and are no longer on any axis but this one."""
    pairs = enumerate(zip(data, indices, strict=False))
    return len(data) == len(indices) and all(
        own <= most or at == axis % len(data) for at, (most, own) in pairs
    )


def longest(lengths: tuple[int, ...]) -> int:
    """What bounds the components of an index tuple. Nothing can be indexed if any axis is empty."""
    return max(lengths, default=1) if all(lengths) else 0


def _tuple_key(data: Array, indices: Array, batch_dims: int) -> tuple[Array, ...]:
    lengths = np.array(data.shape[batch_dims:][: indices.shape[-1]], np.int64)
    if ((indices < -lengths) | (indices >= lengths)).any():
        raise OperatorError(f"an index is outside the axes of lengths {lengths.tolist()}")
    return *np.indices(indices.shape[:-1], sparse=True)[:batch_dims], *np.moveaxis(indices, -1, 0)


def gather_tuples(data: Array, indices: Array, *, batch_dims: int) -> Array:
    return data[_tuple_key(data, indices, batch_dims)].copy()


def tuples_in_range(data: Array, indices: Array, *, batch_dims: int = 0) -> tuple[Array, Array]:
    lengths = np.maximum(data.shape[batch_dims:][: indices.shape[-1]], 1).astype(np.int64)
    return data, indices % lengths - lengths * (indices < 0)


def _scattered(data: Array, key: Any, updates: Array, reduction: str) -> Array:
    if reduction == "none":
        return indexing.scatter(data, key, updates)
    if reduction in _COMBINING:
        return indexing.scatter_reduce(data, key, updates, _COMBINING[reduction])
    if reduction == "add":
        return indexing.scatter_add(data, key, updates)
    counts = 1 + indexing.counts_at(key, data.shape)
    if is_integer(data):  # The mean fits the type, though the sum may not.
        return (indexing.scatter_add(data.astype(object), key, updates.astype(object)) // counts).astype(
            data.dtype
        )
    return np.where(counts > 1, indexing.scatter_add(data, key, updates) / counts, data)


def _scatter_is_open(data: Array, key: Any, updates: Array, reduction: str) -> Array:
    def total(both: Array) -> Array:
        return indexing.scatter_add(
            both[: data.size].reshape(data.shape), key, both[data.size :].reshape(updates.shape)
        )

    terms = np.concatenate([data.ravel(), updates.ravel()])
    is_touched = indexing.counts_at(key, data.shape) > 0
    if reduction == "mul":
        return is_touched & overflow.product_may_overflow(total, terms)
    if reduction in ("max", "min"):
        return is_touched & overflow.has_nan(total, terms)
    return reduction == "add" and is_integer(data) and overflow.sum_may_overflow(total, wide(terms), data)


def _by_elements(
    step: Callable[..., Array], data: Array, indices: Array, updates: Array, *, axis: int, reduction: str
) -> Array:
    return step(data, indexing.along(indices, axis), updates, reduction)


def _by_tuples(
    step: Callable[..., Array], data: Array, indices: Array, updates: Array, *, reduction: str
) -> Array:
    # A leading axis of length 1 gives an empty tuple something to select.
    key = np.zeros(indices.shape[:-1], np.int64), *_tuple_key(data, indices, 0)
    result = step(data[None], key, updates, reduction)
    return result[0] if np.ndim(result) else result


scatter_elements = partial(_by_elements, _scattered)
scatter_elements_is_open = partial(_by_elements, _scatter_is_open)
scatter_tuples = partial(_by_tuples, _scattered)
scatter_tuples_is_open = partial(_by_tuples, _scatter_is_open)


def _distinct(places: Array, length: int, axis: int) -> Array:
    """Where places repeat along the axis, that run is spread out, in the same order."""
    count = places.shape[axis]
    if not places.size:
        return places
    if count > length:
        raise OperatorError(f"{count} updates cannot each have their own among {length} places")
    repeats = (np.diff(np.sort(places, axis), axis=axis) == 0).any(axis, keepdims=True)
    ranks = np.argsort(np.argsort(places, axis, kind="stable"), axis)
    return np.where(repeats, (ranks * (length // count) + np.take(places, [0], axis)) % length, places)


def distinct_elements(
    data: Array, indices: Array, updates: Array, *, axis: int, reduction: str
) -> tuple[Array, Array, Array]:
    if reduction == "none":
        length = data.shape[axis]
        indices = _distinct(indices % length, length, axis) - length * (indices < 0)
    return data, indices, updates


def distinct_tuples(
    data: Array, indices: Array, updates: Array, *, reduction: str
) -> tuple[Array, Array, Array]:
    _, indices = tuples_in_range(data, indices)
    if reduction == "none" and indices.size:
        lengths = data.shape[: indices.shape[-1]]
        tuples = indices.reshape(-1, len(lengths))
        cells = _distinct(np.ravel_multi_index(tuple(tuples.T), lengths, "wrap"), math.prod(lengths), 0)
        spread = np.stack(np.unravel_index(cells, lengths), axis=-1) - np.array(lengths) * (tuples < 0)
        indices = spread.reshape(indices.shape)
    return data, indices, updates


def reductions_for(dtype: str, has_room: bool) -> list[str]:
    """Without room for each update in a place of its own, they must be combined."""
    if dtype == "bool":
        return ["none"] * has_room
    return ["none" if has_room else "add", "add", "mul", "max", "min", "mean"]


def write_to_cache(cache: Array, update: Array, starts: Array | None, *, axis: int, mode: str) -> Array:
    result, length, count = cache.copy(), cache.shape[axis], update.shape[axis]
    starts = np.zeros(len(cache), np.int64) if starts is None else starts
    if mode == "linear" and ((starts < 0) | (starts > length - count)).any():
        raise OperatorError(f"an update of length {count} does not fit in the cache at its write index")
    places = (starts[:, None] % max(length, 1) + np.arange(count)) % max(length, 1)
    np.moveaxis(result, axis, 1)[np.arange(len(cache))[:, None], places] = np.moveaxis(update, axis, 1)
    return result


def starts_in_cache(
    cache: Array, update: Array, starts: Array | None, *, axis: int, mode: str
) -> tuple[Array, Array, Array | None]:
    if starts is None:
        return cache, update, starts
    return cache, update, starts % (cache.shape[axis] - update.shape[axis] + 1 if mode == "linear" else 2**31)


def one_hot(indices: Array, values: Array, *, depth: int, axis: int) -> Array:
    places = np.trunc(indices.astype(np.float64))[..., None]
    is_hot = np.where(places < 0, places + depth, places) == np.arange(depth)
    return np.moveaxis(np.where(is_hot, values[1], values[0]), -1, axis)


def compress(x: Array, condition: Array, *, axis: int | None) -> Array:
    return np.take(x, np.flatnonzero(condition), axis)


def nonzero(x: Array) -> Array:
    return np.argwhere(x.astype(np.float64) != 0).T
