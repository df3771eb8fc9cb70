"""Sums, extremes, scans, sorting and matrix products."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opconform.aten.numbers import is_real
from opconform.aten.rules import define, rule
from opconform.aten.step import Step
from opconform.definitions.indexing import gather
from opconform.definitions.padding import pad
from opconform.tensors.containers import Array
from opconform.tracing import NoRule, StandIn
from opconform.tracing.composites import count_along

Dims = int | Sequence[int] | None


def _axes(x: Array, dims: Dims) -> tuple[int, ...]:
    """To torch, no axes are all axes, and a tensor without axes has an axis 0."""
    if dims is None or dims == () or not x.ndim:
        return tuple(range(x.ndim))
    return tuple(dim % x.ndim for dim in ([dims] if isinstance(dims, int) else dims))


def _reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    def reduced(x: Array, dims: Dims = None, keepdim: bool = False, *, step: Step) -> Array:
        return np.reshape(function(x, _axes(x, dims)), step.shape)

    return reduced


define("computes", sum=_reduction(np.sum), mean=_reduction(np.mean), prod=_reduction(np.prod))
define(
    "selects",
    amax=_reduction(np.max),
    amin=_reduction(np.min),
    max=_reduction(np.max),
    min=_reduction(np.min),
)
define("moves", any=_reduction(np.any), all=_reduction(np.all))
rule("moves", "any.dims")(
    lambda x, dims, keepdim, *, step: x != 0 if dims == () else _reduction(np.any)(x, dims, step=step)
)


@rule("computes", "logsumexp")
def _logsumexp(x: Array, dims: Dims, keepdim: bool, *, step: Step) -> Array:
    """torch works it out step by step in the tensor's own type."""
    x, axes = step.masked(x), _axes(x, dims)
    largest = np.max(x, axes, keepdims=True, initial=-np.inf)
    shift = np.where(np.isinf(largest), 0, largest)
    total = step.rounded(np.sum(step.rounded(np.exp(step.rounded(x - shift))), axes, keepdims=True))
    return (step.rounded(np.log(total)) + shift).reshape(step.shape)


@rule("computes", "var", "var_mean")
def _var(x: Array, dims: Dims, *, correction: float | None, step: Step) -> tuple[Array, ...]:
    axes = _axes(x, dims)
    mean = np.mean(x, axes, keepdims=True)
    deviations = x - mean
    freedom = max(count_along(x, axes) - (1 if correction is None else correction), 0)
    results = np.sum(deviations * deviations, axes) / freedom, mean
    return tuple(result.reshape(step.shape) for result in results[: len(step.node.results)])


@rule("computes", "linalg_vector_norm")
def _norm(x: Array, order: float, dims: Dims, keepdim: bool, *, step: Step) -> Array:
    axes = _axes(x, dims)
    if order == 0:
        norm = np.sum(step.numbers.real(x != 0), axes)
    elif order == -math.inf:
        norm = np.min(abs(x), axes)
    elif order < 0:
        norm = np.sum(abs(x) ** order, axes) ** (1 / order)
    else:
        norm = np.linalg.vector_norm(x, axis=axes, ord=order)
    return norm.reshape(step.shape)


def _scan(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, dim: function(x, dim) if x.ndim else x


define("computes", cumsum=_scan(np.cumsum), cumprod=_scan(np.cumprod))


@rule("computes", "logcumsumexp")
def _logcumsumexp(x: Array, dim: int) -> Array:
    return np.logaddexp.accumulate(x, dim) if x.ndim else x


def _position(function: Callable[..., Array]) -> Callable[..., Array]:
    def position(x: Array, dim: int | None, keepdim: bool, *, step: Step) -> Array:
        return np.reshape(function(x, dim if x.ndim else None), step.shape)

    return position


def _extreme(value: Callable[..., Array], position: Callable[..., Array]) -> Callable[..., Any]:
    def extreme(x: Array, dim: int, keepdim: bool, *, step: Step) -> tuple[Array, Array]:
        places = _position(position)(x, dim, keepdim, step=step) if step.wants(1) else None
        return _reduction(value)(x, dim, step=step), places

    return extreme


define("moves", argmax=_position(np.argmax), argmin=_position(np.argmin))
rule("moves", "max.dim")(_extreme(np.max, np.argmax))
rule("moves", "min.dim")(_extreme(np.min, np.argmin))


def _ordered(x: Array, dim: int, descending: bool, step: Step) -> tuple[Array, Array]:
    """The values in order, as far as the result's length, and their positions."""
    if not x.ndim:
        return x, np.zeros((), np.int64)
    first = tuple(slice(length) for length in step.shape)
    if not step.wants(1):  # Sorted values need no choice among ties.
        return (np.flip(np.sort(x, dim), dim) if descending else np.sort(x, dim))[first], None
    keys = x if not descending else -x if is_real(step.dtype) or isinstance(x, StandIn) else ~x
    places = np.argsort(keys, dim, kind="stable")[first]
    return gather(x, places, dim), places


define(
    "moves",
    sort=lambda x, dim, descending, *, step: _ordered(x, dim, descending, step),
    topk=lambda x, count, dim, largest, is_sorted, *, step: _ordered(x, dim, largest, step),
)
rule("moves", "sort.stable")(lambda x, *, dim, descending, step: _ordered(x, dim, descending, step))
rule("computes", "mm", "bmm", "mv", "dot", "vdot", "_int_mm")(lambda a, b, *out_dtype: a @ b)


@rule("computes", "addmm", "baddbmm", "addmv")
def _added_product(bias: Array, a: Array, b: Array, *, beta: float, alpha: float, step: Step) -> Array:
    """Some of torch's paths round the product before they add to it."""
    product = a @ b if alpha == 1 else (a @ b) * alpha
    return (
        product if beta == 0 else step.rounded(product) + (bias if beta == 1 else step.rounded(bias * beta))
    )


@rule("layer", "histc")
def _histogram(x: Array, bins: int, low: float, high: float) -> Array:
    if low == high:
        raise NoRule("torch.histc without a range", "Give it `min` and `max`")
    x = x.reshape(-1, 1)
    reached = np.sum(np.logical_and(x >= low + np.arange(bins) * (high - low) / bins, x <= high), 0)
    return reached - pad(reached[1:], [(0, 1)])


@rule("computes", "_cdist_forward")
def _distances(a: Array, b: Array, order: float, mode: int | None, *, step: Step) -> Array:
    return _norm(a[..., :, None, :] - b[..., None, :, :], order, -1, False, step=step)


@rule("computes", "_pdist_forward")
def _pair_distances(x: Array, order: float, *, step: Step) -> Array:
    first, second = np.triu_indices(len(x), 1)
    return _norm(x[first] - x[second], order, -1, False, step=step)
