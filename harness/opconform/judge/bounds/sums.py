"""Bounds for reductions and matrix products. A sum gets γ(k)·Σ|terms|, which holds in any order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opconform.judge.bounds.arithmetic import HEADROOM, TF32_UNIT
from opconform.judge.bounds.array import RULES, Bounded, History, after, rule, signed_like
from opconform.judge.bounds.elementwise import ends, radius_covering
from opconform.judge.bounds.estimate import Estimate, lifted
from opconform.tensors.containers import Array
from opconform.tracing import NoRule
from opconform.tracing.composites import count_along


def _finite_parts(x: Bounded) -> tuple[Array, Array | None, Array | None]:
    """Three arrays: magnitudes and radii, with 0 for what is not finite, and 1 for each free element."""
    magnitude = np.abs(x.value)
    if not np.isfinite(magnitude).all():
        magnitude = np.where(np.isfinite(magnitude), magnitude, 0)
    if not x.history.steps:
        return magnitude, None, None
    free = x.radius == np.inf
    if not free.any():
        return magnitude + x.radius, x.radius, None
    radius = np.where(free, 0, x.radius)
    return magnitude + radius, radius, free.astype(radius.dtype)


def _summed(
    value: Array, radius: Array, magnitude: Array, free: Any, terms: Any, operands: list[Bounded]
) -> Bounded:
    arithmetic = operands[0].arithmetic
    largest = float(np.max(magnitude, initial=0))
    if not np.isfinite(value).all():
        radius = np.where(np.isfinite(value), radius, 0)
    held, journal = arithmetic.accumulator, arithmetic.journal
    journal.sums += 1
    journal.longest_sum = max(journal.longest_sum, longest := int(np.max(terms, initial=1)))
    journal.rounds_narrowly |= arithmetic.narrow_sums
    if arithmetic.overflow_frees and not largest < float(held.max) / 2:
        free = free | ~(magnitude + radius < float(held.max))
    if np.any(free):
        radius = np.where(free, np.inf, radius)
    is_whole = all(x.history.whole is not None for x in operands) and largest <= 2.0 ** (held.nmant + 1)
    history = after(operands, longest, largest if is_whole else None)
    return signed_like(Bounded(value, radius, history, arithmetic), *operands)


def _linear(total: Callable[[Array], Array], x: Bounded, terms: Any) -> Bounded:
    """Bound a sum. Each element that `total` returns is the sum of `terms` elements of its argument."""
    x = x.as_operand()
    reach, radius, free = _finite_parts(x)
    magnitude = total(reach)
    if x.arithmetic.any_algorithm and np.isinf(x.value).any():
        x.arithmetic.journal.meets_extremes = True
    bound = magnitude * x.arithmetic.growth(terms - 1)
    if radius is not None:
        bound = bound + total(radius)
    if x.arithmetic.flush_to_zero:
        bound = bound + terms * x.arithmetic.underflow
    return _summed(total(x.value), bound, magnitude, free is not None and total(free) > 0, terms, [x])


@rule("bilinear")
def _bilinear(product: Callable[[Array, Array], Array], a: Bounded, b: Bounded, terms: Any) -> Bounded:
    a, b = _as_factor(a.as_operand()), _as_factor(b.as_operand())
    (a_reach, a_radius, a_free), (b_reach, b_radius, b_free) = _finite_parts(a), _finite_parts(b)
    magnitude, value = product(a_reach, b_reach), product(a.value, b.value)
    bound = magnitude * a.arithmetic.growth(terms) + 2 * terms * a.arithmetic.underflow
    free: Any = False
    if a_radius is not None:
        bound = bound + product(a_radius, b_reach)
    if b_radius is not None:
        bound = bound + product(a_reach, b_radius)
    if a_free is not None:
        free = free | (product(a_free, np.ones_like(b_reach)) > 0)
    if b_free is not None:
        free = free | (product(np.ones_like(a_reach), b_free) > 0)
    if (a_radius is not None or b_radius is not None) and np.isinf(value).any():
        free = free | _infinity_meets_doubt(product, a, b)
    if a.arithmetic.any_algorithm:
        journal = a.arithmetic.journal
        left, right = (float(np.fmax.reduce(np.abs(x.value), axis=None, initial=0)) for x in (a, b))
        headroom = max(HEADROOM, int(np.max(terms, initial=0)))
        journal.meets_extremes |= max(left, right, left * right) * headroom > a.arithmetic.largest
        if (is_nan := np.isnan(value)).any():
            journal.nan_in_product |= any((np.isnan(x.value) & (x.radius < np.inf)).any() for x in (a, b))
            free = free | (is_nan & ~_nan_meets_weight(product, a, b))
    return _summed(value, bound, magnitude, free, terms, [a, b])


def _as_factor(x: Bounded) -> Bounded:
    if not x.arithmetic.tf32 or (x.history.whole is not None and x.history.whole <= 1 / TF32_UNIT):
        return x
    x.arithmetic.journal.rounds_narrowly = True
    reach = np.where(np.isfinite(x.value), np.abs(x.value) + x.radius, 0)
    lost = reach * TF32_UNIT + np.minimum(reach, x.arithmetic.smallest_normal)
    return signed_like(Bounded(x.value, x.radius + lost, after([x]), x.arithmetic), x)


def _nan_meets_weight(product: Callable[[Array, Array], Array], a: Bounded, b: Bounded) -> Array:
    """Where a NaN is multiplied by something that is surely not zero, so that no algorithm can skip it."""
    wide = a.arithmetic.wide
    a_nan, b_nan = (np.isnan(x.value).astype(wide) for x in (a, b))
    a_weighs, b_weighs = ((~(np.abs(x.value) <= x.radius)).astype(wide) for x in (a, b))
    return product(a_nan, b_weighs) + product(a_weighs, b_nan) > 0


def _infinity_meets_doubt(product: Callable[[Array, Array], Array], a: Bounded, b: Bounded) -> Array:
    """Where an infinity is multiplied by something that may round to zero, or change its sign."""
    wide = a.arithmetic.wide
    a_doubt, b_doubt = (((x.radius > 0) & (x.radius >= np.abs(x.value))).astype(wide) for x in (a, b))
    a_infinite, b_infinite = (np.isinf(x.value).astype(wide) for x in (a, b))
    return product(a_doubt, b_infinite) + product(a_infinite, b_doubt) > 0


@rule(np.sum)
def _sum(x: Bounded, axis: Any = None, *, keepdims: bool = False) -> Bounded:
    return _linear(lambda array: np.sum(array, axis, keepdims=keepdims), x, count_along(x, axis))


@rule(np.cumsum)
def _cumsum(x: Bounded, axis: int | None = None) -> Bounded:
    return _linear(lambda array: np.cumsum(array, axis), x, np.cumsum(np.ones(x.shape, np.int64), axis))


def scattering(target: Any, key: Any) -> tuple[Callable[[Array], Array], Array]:
    """A function that sums terms as `np.add.at` does, and the number of terms for each target element."""
    if not isinstance(target, Estimate):
        raise NoRule("np.add.at on a plain array", "Make that array with np.zeros_like(x, shape=…)")
    # Where each term goes, as a flat position: one-dimensional add.at is many times faster.
    cells = np.arange(target.size).reshape(target.shape)[key]

    def scatter(array: Array) -> Array:
        total = np.zeros(target.size, array.dtype)
        np.add.at(total, cells.ravel(), np.broadcast_to(array, cells.shape).ravel())
        return total.reshape(target.shape)

    return scatter, np.bincount(cells.ravel(), minlength=target.size).reshape(target.shape)


@rule((np.add, "at"))
def _add_at(target: Bounded, key: Any, given: Any) -> None:
    scatter, terms = scattering(target, key)
    added = _linear(scatter, target.alike(given), terms)
    is_zero = (target.history.steps, target.history.terms, target.history.whole) == (0, 1, 0)
    target[...] = added if is_zero else target + added


@rule(np.matmul)
def _matmul(a: Bounded, b: Bounded) -> Any:
    return _bilinear(np.matmul, a, b, a.shape[-1])


@rule(np.dot)
def _dot(a: Any, b: Any) -> Any:
    a, b = lifted(a, b)
    return _bilinear(np.dot, a, b, a.shape[-1] if a.ndim and b.ndim else 1)


def _extreme(function: Callable[..., Array], x: Bounded, axis: Any = None, **options: Any) -> Bounded:
    """Bound a maximum or minimum along an axis. If one element is free, so is its slice's result."""
    value, *corners = (function(array, axis, **options) for array in (x.value, *ends(x)))
    any_free = np.any(x.radius == np.inf, axis, keepdims=options.get("keepdims", False))
    radius = np.where(any_free, np.inf, radius_covering(value, corners))
    return Bounded(value, radius, History.covering([x.history]), x.arithmetic)


RULES[np.max] = RULES[np.amax] = partial(_extreme, np.max)
RULES[np.min] = RULES[np.amin] = partial(_extreme, np.min)
