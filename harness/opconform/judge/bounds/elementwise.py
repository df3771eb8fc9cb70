"""Bounds for ufuncs: basic operations, library functions and comparisons."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import product
from typing import Any

import numpy as np

from opconform.judge.bounds.arithmetic import HEADROOM
from opconform.judge.bounds.array import RULES, Bounded, History, after, rule, signed_like
from opconform.judge.bounds.chunks import in_chunks
from opconform.judge.bounds.estimate import LOGICAL, logical, undecided_comparison
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import finfo

# A kernel may apply the factors of a product in another order, and scale up what underflowed first.
_REGROUPED_UNDERFLOW = 2.0**12


def _register(shared_rule: Callable[..., Any], *ufuncs: Any) -> None:
    RULES.update({ufunc: partial(shared_rule, ufunc) for ufunc in ufuncs})


def _settled(
    value: Array, radius: Array, operands: Sequence[Bounded], history: History, free: Any = False
) -> Bounded:
    """Build a result. It is exact where it or an operand is not finite, unless an operand is free."""
    if (free is not False and np.any(free)) or not np.isfinite(radius).all():
        special = reduce(np.logical_or, [~np.isfinite(x.value) for x in operands], ~np.isfinite(value))
        radius = np.where(special, 0, radius)
        free = reduce(np.logical_or, [x.radius == np.inf for x in operands], free | np.isnan(radius))
        radius = np.where(free, np.inf, radius)
    return Bounded(value, radius, history, operands[0].arithmetic)


def _reach(x: Bounded) -> Array:
    return np.abs(x.value) + x.radius if x.history.steps else np.abs(x.value)


def _may_be_zero(x: Bounded) -> Any:
    """The elements whose bound includes zero, so that not even their sign is known."""
    return (x.radius > 0) & (x.radius >= np.abs(x.value)) if x.history.steps else False


def _underflow(a: Bounded, b: Bounded) -> Any:
    regrouped = a.history.steps or b.history.steps
    return a.arithmetic.underflow * (
        _REGROUPED_UNDERFLOW if regrouped and not a.arithmetic.flush_to_zero else 1
    )


@in_chunks
def _add(ufunc: np.ufunc, a: Bounded, b: Bounded) -> Bounded:
    a, b, arithmetic = a.as_operand(), b.as_operand(), a.arithmetic
    # A kernel may start one side's sum from the other side, as when it accumulates into `out`. So each side
    # is charged a rounding for every term of the other.
    unit = arithmetic.sum_unit
    radius = _reach(a) * (unit * b.history.terms) + _reach(b) * (unit * a.history.terms)
    inexact = a.history.steps or b.history.steps
    if inexact:
        radius = radius + a.radius + b.radius
    if arithmetic.flush_to_zero:
        radius = radius + arithmetic.underflow
    whole = None if a.history.whole is None or b.history.whole is None else a.history.whole + b.history.whole
    history = after((a, b), a.history.terms + b.history.terms - 1, whole)
    history.sign_is_exact = not inexact and not arithmetic.flush_to_zero
    value, free = ufunc(a.value, b.value), False
    if arithmetic.any_algorithm and (is_nan := np.isnan(value)).any():
        # An infinity here is a mask, which another right algorithm applies by leaving the element out.
        free = is_nan & (np.isinf(a.value) | np.isinf(b.value))
    result = _settled(value, radius, (a, b), history, free)
    return signed_like(result, a, b) if ufunc is np.add else result


_register(_add, np.add, np.subtract)


@rule(np.multiply)
def _multiply(a: Bounded, b: Bounded) -> Bounded:
    return signed_like(_product(a, b), *(() if a is b else (a, b)))


@in_chunks
def _product(a: Bounded, b: Bounded) -> Bounded:
    a, b = a.as_operand(), b.as_operand()
    value = a.value * b.value
    radius, free = np.abs(value) * a.arithmetic.unit + _underflow(a, b), False
    if a.history.steps or b.history.steps:
        radius = radius + (np.abs(a.value) * b.radius + _reach(b) * a.radius) * (1 + a.arithmetic.unit)
        if not np.isfinite(value).all():
            free = (np.isinf(a.value) & _may_be_zero(b)) | (np.isinf(b.value) & _may_be_zero(a))
    if a.arithmetic.any_algorithm:
        free = free | _open_products(a, b, value)
    whole = None if a.history.whole is None or b.history.whole is None else a.history.whole * b.history.whole
    return _settled(value, radius, (a, b), after((a, b), whole=whole), free)


def _open_products(a: Bounded, b: Bounded, value: Array) -> Any:
    """The products on which right kernels differ: zero times NaN, and those that overflow if regrouped."""
    limit, journal = a.arithmetic.largest / HEADROOM, a.arithmetic.journal
    if np.abs(value).max(initial=0) <= limit:
        return False
    free: Any = False
    for x, other in ((a, b), (b, a)):
        if journal.selects or journal.sums:
            free = free | (np.isnan(value) & (np.abs(x.value) <= x.radius))
        if x.history.steps and x.ndim and other.ndim:
            free = free | (np.abs(value) > limit) | np.isinf(other.value)
    return free


@rule(np.divide)
@in_chunks
def _divide(a: Bounded, b: Bounded) -> Bounded:
    a, b = a.as_operand(), b.as_operand()
    value, ulps = a.value / b.value, a.arithmetic.ulps["divide"]
    rounding = 2 * ulps * a.arithmetic.unit
    radius, free = np.abs(value) * rounding + _underflow(a, b) * max(ulps, 1), False
    if a.history.steps or b.history.steps:
        radius = radius + (a.radius + np.abs(value) * b.radius) / (np.abs(b.value) - b.radius) * (
            1 + rounding
        )
        free = _may_be_zero(b) | ((b.value == 0) & _may_be_zero(a))
    if b.history.steps and a.arithmetic.flush_to_zero:
        # A kernel may multiply by the reciprocal, as x * sigmoid(x) does, and that may be flushed.
        radius = radius + np.where(
            (np.abs(b.value) + b.radius) * a.arithmetic.underflow > 1, np.abs(value), 0
        )
    return signed_like(_settled(value, radius, (a, b), after((a, b)), free), a, b)


@rule(np.negative)
def _negative(x: Bounded) -> Bounded:
    return Bounded(-x.value, x.radius.copy(), replace(x.history, never_negative=False), x.arithmetic)


@rule(np.absolute)
def _absolute(x: Bounded) -> Bounded:
    history = replace(History.covering([x.history]), never_negative=True)
    return Bounded(np.abs(x.value), x.radius.copy(), history, x.arithmetic)


def ends(x: Bounded) -> tuple[Array, Array]:
    """The least and the greatest that each element may be."""
    low, high, free = x.value - x.radius, x.value + x.radius, x.radius == np.inf
    if x.history.never_negative and (below := low < 0).any():
        low = np.where(below & (x.value >= 0), 0, low)
    return (np.where(free, -np.inf, low), np.where(free, np.inf, high)) if free.any() else (low, high)


def radius_covering(value: Array, candidates: Sequence[Array]) -> Array:
    """The radius around `value` that holds every candidate. It is infinite where only some are NaN."""
    radius = np.zeros(np.shape(value), np.result_type(value))
    for candidate in candidates:
        radius = np.maximum(radius, np.abs(candidate - value))
    if not np.isnan(radius).any():
        return radius
    radius = np.zeros_like(radius)
    for candidate in candidates:
        agrees = (candidate == value) | (np.isnan(candidate) & np.isnan(value))
        radius = np.maximum(radius, np.where(agrees, 0, np.abs(candidate - value)))
    return np.where(np.isnan(radius), np.inf, radius)


def _at_corners(function: Callable[..., Array], operands: Sequence[Bounded]) -> tuple[Array, Array]:
    """The value and radius of a function that is monotonic in each operand, before it rounds."""
    value = np.asarray(function(*(x.value for x in operands)))
    if not any(x.history.steps for x in operands):
        return value, np.zeros(value.shape, value.dtype)
    corners = product(*(ends(x) if x.history.steps else (x.value,) for x in operands))
    radius = radius_covering(value, [function(*corner) for corner in corners])
    free = reduce(np.logical_or, [x.radius == np.inf for x in operands])
    return value, np.where(free, np.inf, radius) if free.any() else radius


def _rounded(name: str, value: Array, radius: Array, operands: Sequence[Bounded]) -> Bounded:
    arithmetic = operands[0].arithmetic
    error = arithmetic.ulps[name] * ((np.abs(value) + radius) * (2 * arithmetic.unit) + arithmetic.underflow)
    finite = np.isfinite(value)
    radius = radius + (error if finite.all() else np.where(finite, error, 0))
    return Bounded(value, radius, after(operands), arithmetic)


@in_chunks
def _monotonic(ufunc: np.ufunc, *operands: Bounded) -> Bounded:
    taken = [x.as_operand() for x in operands]
    result = _rounded(ufunc.__name__, *_at_corners(ufunc, taken), taken)
    result.history.never_negative = ufunc in (np.sqrt, np.exp, np.exp2, np.cosh, np.hypot)
    return result


_register(_monotonic, np.sqrt, np.cbrt, np.exp2, np.expm1, np.log, np.log2, np.log10, np.log1p)
_register(_monotonic, np.arcsin, np.arccos, np.arctan, np.sinh, np.tanh, np.arcsinh, np.arccosh, np.arctanh)
# Even functions rise away from 0, so the far end of a magnitude's interval covers what lies between.
RULES[np.cosh] = lambda x: _monotonic(np.cosh, abs(x))
RULES[np.hypot] = lambda a, b: _monotonic(np.hypot, abs(a), abs(b))


@rule(np.exp)
def _exp(x: Bounded) -> Bounded:
    """Many kernels compute exp2(x·log₂e), so under `any_algorithm` the argument may be rounded once."""
    return _monotonic(
        np.exp, _product(x, x.alike(1)) if x.arithmetic.any_algorithm and not x.history.steps else x
    )


@in_chunks
def _error_function(name: str, x: Bounded) -> Bounded:
    """Bound erf or erfc. SciPy computes them only in float64, so the oracle's own error is added."""
    function, x = getattr(importlib.import_module("scipy.special"), name), x.as_operand()
    value, radius = _at_corners(lambda array: function(array.astype(np.float64)).astype(array.dtype), [x])
    # In erfc's tail, the rounding of the squared argument is magnified.
    ulps = 4 + (np.minimum(x.value**2, 1000) if name == "erfc" else 0)
    own_error = np.abs(value) * ulps * np.finfo(np.float64).eps
    # Vectorized libraries compute erf as 1 − erfc, so its error is in ulps of 1, not of the result.
    cancelled = x.arithmetic.ulps[name] * x.arithmetic.unit * (1 - np.abs(value)) * (name == "erf")
    return _rounded(name, value, radius + np.where(np.isnan(value), 0, own_error + cancelled), [x])


RULES.update({name: partial(_error_function, name) for name in ("erf", "erfc")})


@in_chunks
def _wave(ufunc: np.ufunc, x: Bounded) -> Bounded:
    """Sine and cosine have a slope of at most 1, so the argument's radius also bounds the result."""
    x = x.as_operand()
    return _rounded(ufunc.__name__, ufunc(x.value), x.radius, [x])


_register(_wave, np.sin, np.cos)


@rule(np.tan)
def _tan(x: Bounded) -> Bounded:
    x = x.as_operand()
    value, radius = _at_corners(np.tan, [x])
    may_cross_pole = (x.radius > 0) & (x.radius >= np.abs(np.cos(x.value)))
    return _rounded("tan", value, np.where(may_cross_pole, np.inf, radius), [x])


@rule(np.power)
def _power(base: Bounded, exponent: Bounded) -> Bounded:
    base, exponent = base.as_operand(), exponent.as_operand()
    value, radius = _at_corners(np.power, [base, exponent])
    may_cross_pole = _may_be_zero(base) & (exponent.value - exponent.radius <= 0)
    # With a negative base or −0, the result jumps at integer exponents, which the interval's ends miss.
    may_hit_whole = np.signbit(base.value) & (exponent.radius > 0)
    radius = np.where(may_cross_pole | may_hit_whole, np.inf, radius)
    is_even = not exponent.radius.any() and not (exponent.value % 2).any()
    return signed_like(_rounded("power", value, radius, [base, exponent]), *(() if is_even else (base,)))


@in_chunks
def _selecting(function: Callable[..., Array], *operands: Bounded) -> Bounded:
    """A monotonic function that makes no rounding error of its own."""
    history = History.covering(x.history for x in operands)
    if function is np.maximum:
        history.never_negative = any(x.history.never_negative for x in operands)
    return Bounded(*_at_corners(function, operands), history, operands[0].arithmetic)


_register(_selecting, np.maximum, np.minimum, np.fmax, np.fmin, np.floor, np.ceil, np.trunc, np.rint)


@rule(np.sign)
def _sign(x: Bounded) -> Bounded:
    if x.history.sign_is_exact:
        return Bounded.lift(np.sign(x.value).astype(x.arithmetic.compute), x.arithmetic)
    return _selecting(np.sign, x)


def _truth(plain: Array, undecided: Array, like: Bounded) -> Any:
    """A condition: plain booleans if rounding decides none of it, else numbers with a radius where it may."""
    if not undecided.any():
        return plain
    journal, doubt = like.arithmetic.journal, undecided.astype(like.arithmetic.wide)
    # After a sum, the bound leaves many more conditions open than rounding really does. The test of typical
    # error judges those, and needs the exact value as the centre.
    if journal.sums or journal.rounds_narrowly:
        return Bounded(plain + 0 * doubt, doubt, History(steps=1), like.arithmetic)
    return Bounded((plain | undecided) - doubt / 2, doubt / 2, History(steps=1), like.arithmetic)


def _compare(ufunc: np.ufunc, a: Bounded, b: Bounded) -> Any:
    plain = ufunc(a.value, b.value)
    if not (a.history.steps or b.history.steps) or None not in (a.history.whole, b.history.whole):
        return plain
    (a_low, a_high), (b_low, b_high) = ends(a), ends(b)
    undecided = undecided_comparison(a, b, (a_low <= b_high) & (b_low <= a_high) & (a.radius + b.radius > 0))
    return _truth(plain, undecided, a)


_register(_compare, np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)


def _classify(ufunc: np.ufunc, x: Bounded) -> Any:
    x = x.as_operand()
    plain, free = ufunc(x.value), x.radius == np.inf
    return _truth(plain, free, x)


_register(_classify, np.isnan, np.isinf, np.isfinite)


def _logical(ufunc: np.ufunc, *operands: Bounded) -> Any:
    return _truth(*logical(ufunc, operands), operands[0])


RULES.update({key: partial(_logical, ufunc) for key, ufunc in LOGICAL.items()})


@rule("may_round")
def _may_round(x: Bounded, dtype: np.dtype[Any]) -> Bounded:
    if dtype.itemsize >= x.arithmetic.compute.itemsize:
        return x
    limits, whole = finfo(dtype), x.history.whole
    if whole is not None and whole <= 2 ** (limits.nmant + 1):
        return x
    x.arithmetic.journal.rounds_narrowly = True
    return _narrowly_rounded(x, limits)


@in_chunks
def _narrowly_rounded(x: Bounded, limits: Any) -> Bounded:
    reach = _reach(x)
    # A value that underflows loses at most its own size.
    radius = x.radius + reach * (float(limits.eps) / 2) + np.minimum(reach, float(limits.smallest_subnormal))
    overflows = (reach > float(limits.max)) & np.isfinite(x.value)
    return signed_like(_settled(x.value, radius, [x], after([x], x.history.terms), overflows), x)
