"""NumPy's and SciPy's compound functions, written in terms of the basic operations that have rules."""

import importlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opconform.tensors.containers import Array
from opconform.tracing.stand_in import COMPOSITES, NoRule, StandIn, registrar

composite = registrar(COMPOSITES)


def axes_of(x: Array, axis: Any) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else tuple(normalize_axis_tuple(axis, x.ndim))


def count_along(x: Array, axis: Any) -> int:
    return math.prod(x.shape[one] for one in axes_of(x, axis))


def _move(function: Callable[..., Array], x: StandIn, *args: Any, **kwargs: Any) -> StandIn:
    return x.moved(lambda array: function(array, *args, **kwargs))


def _move_and_fill(function: Callable[..., Any], x: Array, *args: Any, fill: Any = 0, **kwargs: Any) -> Any:
    """Apply a rearranging function that also inserts `fill`, or that returns several arrays."""
    elements = np.concatenate([np.reshape(fill, 1), x.reshape(-1)])
    sources = function(np.arange(1, x.size + 1).reshape(x.shape), *args, **kwargs)
    return [elements[part] for part in sources] if isinstance(sources, list) else elements[sources]


_MOVES: tuple[Any, ...] = (
    *(np.reshape, np.ravel, np.squeeze, np.expand_dims, np.broadcast_to, np.atleast_1d, np.atleast_2d),
    *(np.transpose, np.matrix_transpose, np.swapaxes, np.moveaxis, np.flip, np.roll, np.diagonal),
    *(np.take, np.take_along_axis, np.repeat, np.tile, np.lib.stride_tricks.sliding_window_view),
)
_FILLS: tuple[Any, ...] = (np.tril, np.triu, np.diag, np.split, np.array_split)
COMPOSITES.update({function: partial(_move, function) for function in _MOVES})
COMPOSITES.update({function: partial(_move_and_fill, function) for function in _FILLS})


@composite(np.pad)
def _pad(x: Array, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Array:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise NoRule(f"np.pad(mode={mode!r})")
    return _move_and_fill(np.pad, x, pad_width, mode, fill=constant_values)


@composite(np.clip)
def _clip(x: Array, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Array:
    for limit, clipped in ((a_min, np.maximum), (min, np.maximum), (a_max, np.minimum), (max, np.minimum)):
        x = x if limit is None else clipped(x, limit)
    return x


@composite(np.mean)
def _mean(x: Array, axis: Any = None, *, keepdims: bool = False) -> Array:
    return np.sum(x, axis, keepdims=keepdims) / count_along(x, axis)


@composite(np.average)
def _average(x: Array, axis: Any = None, weights: Array = None, *, keepdims: bool = False) -> Array:
    if weights is None:
        return np.mean(x, axis, keepdims=keepdims)
    if weights.shape != x.shape:
        weights = np.moveaxis(weights.reshape(-1, *[1] * (x.ndim - 1)), 0, axis)
    return np.sum(x * weights, axis, keepdims=keepdims) / np.sum(weights, axis, keepdims=keepdims)


def _sum_of_squares(x: Array, axis: Any, keepdims: bool) -> Array:
    total: Array = np.sum(x * x, axis, keepdims=keepdims)
    return total


@composite(np.var)
def _var(x: Array, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Array:
    deviations = x - np.mean(x, axis, keepdims=True)
    return _sum_of_squares(deviations, axis, keepdims) / max(count_along(x, axis) - ddof, 0)


@composite(np.linalg.vector_norm)
def _vector_norm(x: Array, *, axis: Any = None, keepdims: bool = False, ord: float = 2) -> Array:
    if ord == 2:
        return np.sqrt(_sum_of_squares(x, axis, keepdims))
    if ord == math.inf:
        return np.max(abs(x), axis, keepdims=keepdims, initial=0)
    if ord == 1:
        return np.sum(abs(x), axis, keepdims=keepdims)
    if not 0 < ord < math.inf:
        raise NoRule(f"a norm of order {ord}")
    return np.sum(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


@composite(np.linalg.norm)
def _norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    if ord not in (None, "fro") and len(axes_of(x, axis)) != 1:
        raise NoRule(f"a matrix norm of order {ord}")
    return _vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord in (None, "fro") else ord)


@composite(np.prod)
def _prod(x: Array, axis: Any = None, *, keepdims: bool = False) -> Array:
    axes = axes_of(x, axis)
    kept = [length for at, length in enumerate(x.shape) if at not in axes]
    factors = np.moveaxis(x, axes, range(len(axes))).reshape(count_along(x, axis), *kept)
    if not len(factors):
        factors = np.ones_like(x, shape=(1, *kept))
    while half := len(factors) // 2:
        factors = np.concatenate([factors[:half] * factors[half : 2 * half], factors[2 * half :]])
    return np.expand_dims(factors[0], axes) if keepdims else factors[0]


def _scan(ufunc: np.ufunc, x: Array, axis: int | None = 0) -> Array:
    """Accumulate along an axis by doubling the reach, so that n elements take only log₂ n steps."""
    x, reach = np.moveaxis(x.reshape(-1) if axis is None else x, axis or 0, 0), 1
    while reach < len(x):
        x, reach = np.concatenate([x[:reach], ufunc(x[:-reach], x[reach:])]), 2 * reach
    return np.moveaxis(x, 0, axis or 0)


_SCANNED = (np.multiply, np.maximum, np.minimum, np.logaddexp)
COMPOSITES.update({(one, "accumulate"): partial(_scan, one) for one in _SCANNED})
COMPOSITES[np.cumprod] = lambda x, axis=None: _scan(np.multiply, x, axis)


def _finite_or_zero(x: Array) -> Array:
    return np.where(np.isfinite(x), x, 0)


@composite(np.logaddexp)
def _logaddexp(a: Array, b: Array) -> Array:
    larger = np.maximum(a, b)
    return larger + np.log1p(np.exp(np.minimum(a, b) - _finite_or_zero(larger)))


@composite((np.logaddexp, "reduce"))
def _logsumexp(x: Array, axis: Any = 0, keepdims: bool = False) -> Array:
    shift = _finite_or_zero(np.max(x, axis, keepdims=True, initial=-np.inf))
    total = shift + np.log(np.sum(np.exp(x - shift), axis, keepdims=True))
    return total if keepdims else np.squeeze(total, axes_of(x, axis))


@composite(np.diff)
def _diff(x: Array, n: int = 1, axis: int = -1) -> Array:
    x = np.moveaxis(x, axis, 0)
    for _ in range(n):
        x = x[1:] - x[:-1]
    return np.moveaxis(x, 0, axis)


@composite(np.sort)
def _sort(x: Array, axis: int = -1, kind: Any = None, *, stable: Any = None) -> Array:
    return np.take_along_axis(x, np.argsort(x, axis), axis)


@composite(np.put_along_axis)
def _put_along_axis(target: Array, indices: Array, values: Any, axis: int) -> None:
    if not isinstance(target, StandIn):
        raise NoRule("np.put_along_axis on a plain array", "Make that array with np.zeros_like(x, shape=…)")
    key = list(np.indices(indices.shape, sparse=True))
    key[axis] = indices
    target[tuple(key)] = values


@composite("ndtr")
def _ndtr(x: Array) -> Array:
    return (1 + importlib.import_module("scipy.special").erf(x / math.sqrt(2))) / 2


def _reduce(function: Callable[..., Array], x: Array, axis: Any = 0, **options: Any) -> Array:
    return function(x, axis, **options)


_REDUCTIONS: dict[Any, Any] = {np.add: np.sum, np.multiply: np.prod, np.maximum: np.max, np.minimum: np.min}
COMPOSITES.update({(ufunc, "reduce"): partial(_reduce, whole) for ufunc, whole in _REDUCTIONS.items()})

COMPOSITES.update(
    {
        np.shape: lambda x: x.shape,
        np.ndim: lambda x: x.ndim,
        np.size: lambda x, axis=None: count_along(x, axis),
        np.result_type: lambda *given: np.result_type(
            *(x.dtype if isinstance(x, StandIn) else x for x in given)
        ),
        np.copy: lambda x: x.copy(),
        np.astype: lambda x, dtype, copy=True: x.astype(dtype),
        np.ones_like: lambda x, shape=None: np.full_like(x, 1, shape=shape),
        np.stack: lambda arrays, axis=0: np.concatenate([np.expand_dims(x, axis) for x in arrays], axis),
        np.hstack: lambda arrays: np.concatenate(arrays, min(arrays[0].ndim - 1, 1)),
        np.vstack: lambda arrays: np.concatenate([np.atleast_2d(x) for x in arrays]),
        np.any: lambda x, axis=None, keepdims=False: np.sum(x != 0, axis, keepdims=keepdims) > 0,
        np.all: lambda x, axis=None, keepdims=False: np.sum(x == 0, axis, keepdims=keepdims) == 0,
        np.trace: lambda x, offset=0, axis1=0, axis2=1: np.diagonal(x, offset, axis1, axis2).sum(-1),
        np.std: lambda *args, **options: np.sqrt(_var(*args, **options)),
        np.round: lambda x, decimals=0: (
            np.rint(x * 10.0**decimals) / 10.0**decimals if decimals else np.rint(x)
        ),
        (np.add, "accumulate"): partial(_reduce, np.cumsum),
        np.partition: lambda x, kth, axis=-1: np.sort(x, axis),
        np.positive: lambda x: x.copy(),
        np.square: lambda x: x * x,
        np.reciprocal: lambda x: 1 / x,
        np.fabs: np.absolute,
        np.float_power: np.power,
        np.degrees: lambda x: x * (180 / np.pi),
        np.rad2deg: np.degrees,
        np.radians: lambda x: x * (np.pi / 180),
        np.deg2rad: np.radians,
        "expit": lambda x: 1 / (1 + np.exp(-x)),
        "log_expit": lambda x: -np.logaddexp(0, -x),
        "logit": lambda x: np.log(x / (1 - x)),
        "xlogy": lambda x, y: np.where((x == 0) & ~np.isnan(y), 0, x * np.log(y)),
    }
)


@composite(np.full_like)
def _full_like(x: Array, fill_value: Any, *, shape: Any = None) -> Array:
    filled = np.zeros_like(x, shape=shape)
    filled[...] = fill_value
    return filled
