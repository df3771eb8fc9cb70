"""Samples of error for ufuncs: basic operations, library functions and branches."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opconform.judge.bounds.arithmetic import LIBRARY_ULPS
from opconform.judge.bounds.chunks import in_chunks
from opconform.judge.bounds.estimate import LOGICAL, logical, undecided_comparison
from opconform.judge.noise.array import LEAST_ERROR, REACH, RULES, Noisy, narrowed, rule, stepped
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import finfo, spacing
from opconform.tracing.integers import COMPARISONS

ROUNDING = 0.58
"""The standard deviation of one rounding's relative error, in unit roundoffs, where it is largest."""
TRUNCATION = 0.72
"""The mean relative error of one truncation, in unit roundoffs."""
_JUMP = 0.25
"""The standard deviation of a branch that may go either way, as a fraction of the jump."""
_SECANT_REACH = 3
_LEAST_SECANT = 2.0**-26


def _register(shared_rule: Callable[..., Any], *ufuncs: Any) -> None:
    RULES.update({ufunc: partial(shared_rule, ufunc) for ufunc in ufuncs})


def _relative(x: Noisy, value: Array, units: float) -> Array:
    return narrowed(np.abs(value) * (units * x.arithmetic.unit) + LEAST_ERROR)


@in_chunks
def _add(ufunc: np.ufunc, a: Noisy, b: Noisy) -> Noisy:
    # The error follows the operands, not the result, so that regrouping passes.
    own, drift = (np.abs(a.value) + np.abs(b.value)) * (ROUNDING * a.arithmetic.unit), None
    if a.additions or b.additions:  # A kernel may start its accumulator with the other side.
        drift = (a.value * b.additions + b.value * a.additions) * (TRUNCATION * a.arithmetic.sum_unit / 2)
        own = own + np.abs(drift) / 2
    result = stepped(ufunc(a.value, b.value), [(None, a), (None if ufunc is np.add else -1, b)], own, drift)
    result.additions = a.additions + b.additions
    return result


_register(_add, np.add, np.subtract)


@rule(np.multiply)
@in_chunks
def _multiply(a: Noisy, b: Noisy) -> Noisy:
    value = a.value * b.value
    own = _relative(a, value, ROUNDING)
    if a.errors and b.errors:  # The second-order term, which dominates if both are near zero.
        own = own + a.deviation() * b.deviation()
    return stepped(value, [(b.value, a), (a.value, b)], own)


@rule(np.divide)
@in_chunks
def _divide(a: Noisy, b: Noisy) -> Noisy:
    value = a.value / b.value
    own = _relative(a, value, ROUNDING + a.arithmetic.ulps["divide"])
    result = stepped(value, [(1 / b.value, a), (-value / b.value, b)], own)
    return result.freed(b.tolerance() > np.abs(b.value)) if b.errors else result


@rule(np.negative)
def _negative(x: Noisy) -> Noisy:
    return Noisy(-x.value, [-error for error in x.errors], x.arithmetic, x.additions)


@rule(np.absolute)
@in_chunks
def _absolute(x: Noisy) -> Noisy:
    own = np.where(np.abs(x.value) > x.tolerance(), 0, x.deviation()) if x.errors else None
    return stepped(np.abs(x.value), [(np.copysign(1, x.value), x)], own)


def _slope(function: Callable[[Array], Array], x: Noisy, value: Array) -> Array:
    """The steeper of two secants that span the errors. It is NaN if they leave the function's domain."""
    deviation = x.deviation()
    step = np.maximum(deviation * _SECANT_REACH, np.abs(x.value) * _LEAST_SECANT)
    up, down = function(x.value + step) - value, value - function(x.value - step)
    slope = np.where(np.abs(up) > np.abs(down), up, down + 0 * up) / step
    return np.where((deviation == 0) | np.isinf(x.value), 0, slope)


@in_chunks
def _library(name: str, *operands: Noisy) -> Noisy:
    function = getattr(np if hasattr(np, name) else importlib.import_module("scipy.special"), name)
    values = [x.value for x in operands]
    value = function(*values)

    def in_operand(at: int, changed: Array) -> Array:
        return function(*values[:at], changed, *values[at + 1 :])

    parts = [
        (_slope(partial(in_operand, at), x, value) if x.errors else None, x) for at, x in enumerate(operands)
    ]
    # A library function errs the same way on nearby arguments, hence the drift. erf's error is in ulps of 1.
    own = _relative(
        operands[0], np.ones_like(value) if name == "erf" else value, operands[0].arithmetic.ulps[name]
    )
    if name == "exp":  # As exp2(x·log₂e), it rounds its argument.
        own = own + _relative(operands[0], value * np.maximum(values[0], -1e3), ROUNDING)
    return stepped(value, parts, own, np.copysign(own / 2, value))


RULES.update({getattr(np, name, name): partial(_library, name) for name in LIBRARY_ULPS if name != "divide"})


@in_chunks
def _larger(ufunc: np.ufunc, a: Noisy, b: Noisy) -> Noisy:
    """A maximum or minimum. Near a tie it gets both sides' errors, as new noise that cannot cancel later."""
    value, deviation = ufunc(a.value, b.value), a.deviation() + b.deviation()
    is_first = (a.value == value) | np.isnan(a.value)
    own = np.where(np.abs(a.value - b.value) > REACH * deviation, 0, deviation)
    return stepped(value, [(is_first, a), (~is_first, b)], own if a.errors or b.errors else None)


_register(_larger, np.maximum, np.minimum, np.fmax, np.fmin)


@in_chunks
def _staircase(ufunc: np.ufunc, x: Noisy) -> Noisy:
    reach = x.tolerance()
    jump = np.abs(ufunc(x.value + reach) - ufunc(x.value - reach))
    return stepped(ufunc(x.value), [(0, x)], jump * _JUMP if x.errors else None)


_register(_staircase, np.floor, np.ceil, np.trunc, np.rint, np.sign)


def _truth(plain: Array, undecided: Array, like: Noisy) -> Any:
    """A condition: plain booleans if rounding decides none of it, else 0 or 1 with errors where it may."""
    if not np.any(undecided):
        return plain
    return stepped(np.asarray(plain, np.float64), [(None, like.alike(0))], undecided * _JUMP)


def _compare(ufunc: np.ufunc, a: Noisy, b: Noisy) -> Any:
    reach = a.tolerance() + b.tolerance()
    overlaps = (reach > 0) & (np.abs(a.value - b.value) <= reach)
    return _truth(ufunc(a.value, b.value), undecided_comparison(a, b, overlaps), a)


_register(_compare, *COMPARISONS)
_register(
    lambda ufunc, x: _truth(ufunc(x.value), x.tolerance() == np.inf, x), np.isnan, np.isinf, np.isfinite
)


def _logical(ufunc: np.ufunc, *operands: Noisy) -> Any:
    return _truth(*logical(ufunc, operands), operands[0])


RULES.update({key: partial(_logical, ufunc) for key, ufunc in LOGICAL.items()})


@rule("may_round")
def rounded_to(x: Noisy, dtype: np.dtype[Any]) -> Noisy:
    arithmetic = x.arithmetic
    if dtype.itemsize >= arithmetic.compute.itemsize or not arithmetic.samples:
        return x
    if not x.errors and (np.rint(x.value).astype(dtype) == x.value).all():  # Masks and small integers.
        return x
    return _dithered(x, dtype)


@in_chunks
def _dithered(x: Noisy, dtype: np.dtype[Any]) -> Noisy:
    """Round to a narrow type. Each sample has a random grid, so equal values err equally, as in a kernel."""
    arithmetic = x.arithmetic
    finite = np.where(np.isfinite(x.value), x.value, 0)
    ulp = spacing(finite, dtype)
    ulps, ulp = narrowed(finite / ulp), narrowed(np.where(finite == 0, 0, np.maximum(ulp, LEAST_ERROR)))
    errors = []
    for at, error in enumerate(x.samples()):
        # Nearly equal values may round in opposite directions, so every second grid is fine enough for that.
        stretch = 64 if at % 2 else 1
        on_grid = ulps * (1 + stretch * arithmetic.random.random()) + arithmetic.random.random()
        errors.append((np.rint(on_grid) - on_grid) * ulp + error)
    return Noisy(x.value, errors, arithmetic, x.additions).freed(np.abs(finite) > float(finfo(dtype).max) / 2)
