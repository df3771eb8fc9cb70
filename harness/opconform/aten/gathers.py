"""Operators that read or write at positions that a tensor gives."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opconform.aten.graph import Value
from opconform.aten.numbers import doubt, is_real
from opconform.aten.rules import define, rule
from opconform.aten.step import Step
from opconform.definitions import indexing
from opconform.definitions.estimates import plain
from opconform.definitions.padding import pad
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import integer_range
from opconform.tracing import NoRule, StandIn
from opconform.tracing.stand_in import freed

_COMBINED: dict[str, np.ufunc] = {
    "prod": np.multiply,
    "multiply": np.multiply,
    "amax": np.maximum,
    "amin": np.minimum,
}


def _taken(take: Callable[..., Array], x: Array, indices: Sequence[Array | None], step: Step) -> Array:
    """What is taken at a position that rounding decides may be anything."""
    own: list[Array] = [plain(at).astype(np.int64) if isinstance(at, StandIn) else at for at in indices]
    if not any(doubt(at).any() for at in indices):
        return take(x, *own)

    def with_doubts_at(place: int) -> list[Array | None]:
        pairs = zip(indices, own, strict=True)
        return [np.where(doubt(at), place, places) if isinstance(at, StandIn) else at for at, places in pairs]

    positions = np.arange(x.size).reshape(x.shape)
    is_open = take(positions, *with_doubts_at(0)) != take(positions, *with_doubts_at(-1))
    try:
        taken = take(x, *own)
    except IndexError:  # A test of its range may have been open too.
        taken = take(x, *with_doubts_at(0))
    return freed(step.numbers.real(taken), is_open)


def _key(*indices: Array | None) -> tuple[Any, ...]:
    return tuple(slice(None) if at is None else np.asarray(at) for at in indices)


def _gather(x: Array, places: Array, dim: int) -> Array:
    return indexing.gather(np.atleast_1d(x), np.atleast_1d(places), dim).reshape(places.shape)


def _index_select(x: Array, places: Array, dim: int) -> Array:
    return np.take(x, places.reshape(-1), dim) if x.ndim else x


rule("moves", "index", "_unsafe_index")(
    lambda x, indices, *, step: _taken(lambda x, *at: x[_key(*at)], x, indices, step)
)
define(
    "moves",
    gather=lambda x, dim, at, *, step: _taken(lambda x, at: _gather(x, at, dim), x, [at], step),
    index_select=lambda x, dim, at, *, step: _taken(lambda x, at: _index_select(x, at, dim), x, [at], step),
    embedding=lambda table, at, *_, step: _taken(lambda x, at: x[_key(at)], table, [at], step),
)


def _target(x: Array, updates: Array, step: Step) -> Array:
    """Integers can take updates that rounding decides only as an estimate."""
    return step.numbers.real(x) if isinstance(updates, StandIn) else x


def _put_key(step: Step, indices: Sequence[Array | None]) -> tuple[Any, ...]:
    dtypes = [at.result.dtype if isinstance(at, Value) else "" for at in step.node.args[1]]
    return _key(*map(step.numbers.decided, indices, dtypes))


@rule("moves", "index_put")
def _index_put(x: Array, indices: Sequence[Array], updates: Array, *, step: Step) -> Array:
    mask = step.node.args[1][0]
    if len(indices) == 1 and mask.result.dtype == "bool" and updates.size == 1:
        trailing = [1] * (x.ndim - len(mask.result.shape))
        return np.where(np.reshape(indices[0], (*mask.result.shape, *trailing)), updates.reshape(()), x)
    return indexing.scatter(_target(x, updates, step), _put_key(step, indices), updates)


@rule("accumulates", "index_add_at")
def _index_add_at(x: Array, indices: Sequence[Array | None], updates: Array, *, step: Step) -> Array:
    """It is `index_put` with `accumulate`."""
    return indexing.scatter_add(_target(x, updates, step), _put_key(step, indices), updates)


def _scattering(x: Array, dim: int, places: Array, source: Any, step: Step) -> tuple[Array, Any, Array]:
    """The target, the key and the updates. The source may be a number, or larger than its indices."""
    places, source = np.atleast_1d(step.numbers.decided(places)), step.scalar(source)
    updates = source[tuple(map(slice, places.shape))] if source.ndim else source
    return np.atleast_1d(_target(x, updates, step)), indexing.along(np.asarray(places), dim), updates


@rule("moves", "scatter.src", "scatter.value")
def _scatter(x: Array, dim: int, places: Array, source: Any, *, step: Step) -> Array:
    return indexing.scatter(*_scattering(x, dim, places, source, step)).reshape(x.shape)


@rule("accumulates", "scatter_add", "scatter_reduce", "scatter.reduce", "scatter.value_reduce")
def _scatter_reduce(
    x: Array,
    dim: int,
    places: Array,
    source: Any,
    how: str = "sum",
    *,
    reduce: str | None = None,
    include_self: bool = True,
    step: Step,
) -> Array:
    target, key, updates = _scattering(x, dim, places, source, step)
    how, counts = reduce or how, indexing.counts_at(key, target.shape)
    if not include_self:
        least, greatest = (-np.inf, np.inf) if is_real(step.dtype) else integer_range(step.dtype)
        target = np.where(counts > 0, {"prod": 1, "amax": least, "amin": greatest}.get(how, 0), target)
    if how in _COMBINED:
        return indexing.scatter_reduce(target, key, updates, _COMBINED[how]).reshape(x.shape)
    total = indexing.scatter_add(target, key, updates)
    if how == "mean":
        divisor = np.maximum(counts + include_self, 1)
        total = total / divisor if is_real(step.dtype) else total // divisor
    return total.reshape(x.shape)


@rule("moves", "masked_scatter")
def _masked_scatter(x: Array, mask: Array, source: Array, *, step: Step) -> Array:
    mask = np.broadcast_to(step.numbers.decided(mask, "bool"), x.shape)
    return indexing.scatter(_target(x, source, step), mask, source.reshape(-1)[np.arange(mask.sum())])


@rule("moves", "masked_scatter_backward")
def _masked_scatter_backward(gradient: Array, mask: Array, shape: Sequence[int], *, step: Step) -> Array:
    taken = gradient[np.broadcast_to(step.numbers.decided(mask, "bool"), gradient.shape)]
    return pad(taken, [(0, math.prod(shape) - taken.size)]).reshape(step.shape)


@rule("accumulates", "embedding_dense_backward")
def _embedding_backward(
    gradient: Array, places: Array, rows: int, padding: int, by_count: bool, *, step: Step
) -> Array:
    places = np.asarray(step.numbers.decided(places))
    if by_count:
        gradient = gradient / indexing.counts_at(places, (rows,))[places][..., None]
    kept = np.where(places == padding, rows, places)
    return indexing.summed_at(gradient, kept, (rows + 1, step.shape[1]))[:rows]


@rule("accumulates", "_embedding_bag", "_embedding_bag_forward_only")
def _embedding_bag(
    table: Array,
    places: Array,
    offsets: Array,
    by_count: bool,
    mode: int,
    is_sparse: bool,
    weights: Array | None,
    has_end: bool,
    padding: int,
    *,
    step: Step,
) -> Array:
    """The modes are the sum, the mean and the maximum of each bag."""
    if not step.wants_all and any(map(step.wants, (1, 2, 3))):
        raise NoRule("the gradient of embedding_bag", place=f"It is called {step.node.source.line}")
    places, offsets = np.asarray(step.numbers.decided(places)), step.numbers.decided(offsets)
    bags = np.searchsorted(offsets, np.arange(len(places)), "right") - 1
    kept = np.flatnonzero((places != padding) & (bags < step.shape[0]))
    rows = table[places[kept]] if weights is None else table[places[kept]] * weights[kept][:, None]
    counts = indexing.counts_at(bags[kept], step.shape[:1])[:, None]
    if mode == 2:
        return np.where(
            counts > 0, indexing.scatter_reduce(step.full(-np.inf), bags[kept], rows, np.maximum), 0
        )
    total = indexing.summed_at(rows, bags[kept], step.shape)
    return total / np.maximum(counts, 1) if mode else total


@rule("moves", "searchsorted.Tensor")
def _searchsorted(
    boundaries: Array, x: Array, *, right: bool, side: str | None, sorter: Array | None
) -> Array:
    if sorter is not None:
        boundaries = indexing.gather(boundaries, sorter, -1)
    rows = boundaries[..., None, :] if boundaries.ndim > 1 else boundaries
    # A NaN sorts last.
    beyond = rows > x[..., None] if right or side == "right" else rows >= x[..., None]
    return boundaries.shape[-1] - np.sum(beyond, -1)


rule("moves", "bucketize.Tensor")(
    lambda x, boundaries, *, right: _searchsorted(boundaries, x, right=right, side=None, sorter=None)
)
