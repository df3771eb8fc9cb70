"""Operators that compare the elements along an axis, or run along it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from opconform_reference.onnx import overflow
from opconform_reference.onnx.overflow import is_integer, wide
from opconform_reference.sparse import Array


def _comparable(x: Array) -> Array:
    return x if x.dtype.kind in "iub" else x.astype(np.float64)


def _position(
    find: Callable[..., Array], x: Array, *, axis: int, keepdims: bool, select_last_index: bool
) -> Array:
    if select_last_index:
        return x.shape[axis] - 1 - find(np.flip(_comparable(x), axis), axis, keepdims=keepdims)
    return find(_comparable(x), axis, keepdims=keepdims)


position_of_largest = partial(_position, np.argmax)
position_of_least = partial(_position, np.argmin)


def position_is_open(x: Array, *, axis: int, keepdims: bool) -> Array:
    return np.isnan(x).any(axis, keepdims=keepdims)


def top(x: Array, *, K: tuple[int], axis: int, largest: bool) -> tuple[Array, Array]:
    keys = _comparable(x)
    if largest:  # The complement reverses the order of integers, and cannot overflow.
        keys = ~keys if is_integer(x) else -keys
    positions = np.take(np.argsort(keys, axis, kind="stable"), np.arange(K[0]), axis)
    return np.take_along_axis(x, positions, axis), positions


def top_is_open(x: Array, *, K: tuple[int], sorted: bool) -> tuple[bool, bool]:
    return (not sorted and K[0] > 1,) * 2


def without_nan(x: Array) -> Array:
    return np.where(np.isnan(x), np.ones_like(x), x)


def unique(x: Array, *, axis: int | None, sorted: bool) -> tuple[Array, Array, Array, Array]:
    slices = x.reshape(-1) if axis is None else np.moveaxis(x, axis, 0)
    rows = _comparable(slices).reshape(len(slices), slices[:1].size)
    order = np.lexsort(rows.T[::-1]) if rows.size else np.arange(len(rows))
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    firsts, groups = order[is_new], (np.cumsum(is_new) - 1)[np.argsort(order)]
    if not sorted:
        firsts, groups = np.sort(firsts), np.argsort(np.argsort(firsts))[groups]
    return np.take(x, firsts, axis), firsts, groups, np.bincount(groups, minlength=len(firsts))


def _running(
    accumulate: Callable[[Array, int], Array],
    start: int,
    x: Array,
    *,
    axis: int,
    exclusive: bool,
    reverse: bool,
) -> Array:
    terms = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
    if exclusive:
        terms = np.concatenate([np.full_like(terms[:1], start), terms[:-1]])
    return np.moveaxis(accumulate(terms, 0)[:: -1 if reverse else 1], 0, axis)


running_sum = partial(_running, np.cumsum, 0)
running_product = partial(_running, np.cumprod, 1)


def running_sum_is_open(x: Array, *, axis: int, exclusive: bool, reverse: bool) -> Array:
    total = partial(running_sum, axis=axis, exclusive=exclusive, reverse=reverse)
    return is_integer(x) and overflow.sum_may_overflow(total, wide(x), x)


def running_product_is_open(x: Array, *, axis: int, exclusive: bool, reverse: bool) -> Array:
    return overflow.product_may_overflow(
        partial(running_sum, axis=axis, exclusive=exclusive, reverse=reverse), x
    )


def running_log_sum_exp(x: Array, *, axis: int) -> Array:
    return np.logaddexp.accumulate(x, axis)
