"""Comparing stored values with the oracle's: exactly, or within their bounds."""

from typing import Any

import numpy as np

from opconform.judge.bounds import Bounded
from opconform.judge.verdict import ErrorSummary
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import cast, finfo, is_float, is_narrow, shows_overflow, spacing

_CHUNK = 1 << 14


def mismatches(expected: Any, observed: Array, signed_zeros: bool) -> tuple[Array, ErrorSummary]:
    """The flat positions at which `observed` is wrong, and the accuracy of the rest."""
    observed = observed.reshape(-1)
    if not isinstance(expected, Bounded):
        return _unequal(expected.reshape(-1), observed, signed_zeros), ErrorSummary(elements=observed.size)
    value, allowance = expected.value.reshape(-1), expected.tolerance().reshape(-1)
    if not is_float(observed.dtype):  # Rounding decides which integer some elements become.
        free = allowance == np.inf
        refused = ~(free | (np.abs(observed - value) <= allowance))
        return np.flatnonzero(refused), ErrorSummary(elements=observed.size, freed=int(free.sum()))
    wrong, accuracy = [np.zeros(0, np.int64)], ErrorSummary()
    for start in range(0, observed.size, _CHUNK):
        chunk = slice(start, start + _CHUNK)
        with np.errstate(all="ignore"):
            accepted, part = _within(value[chunk], allowance[chunk], observed[chunk])
        accuracy.include(part)
        if not accepted.all():
            wrong.append(start + np.flatnonzero(~accepted))
    return np.concatenate(wrong), accuracy


def _unequal(expected: Array, observed: Array, signed_zeros: bool) -> Array:
    bits = f"u{observed.itemsize}"
    differing = np.flatnonzero(expected.astype(observed.dtype, copy=False).view(bits) != observed.view(bits))
    if not differing.size or not is_float(observed.dtype):
        return differing
    wanted, found = expected[differing], observed[differing]
    excused = np.isnan(wanted) & np.isnan(found)
    return differing[~(excused if signed_zeros else excused | (wanted == found))]


def _within(value: Array, allowance: Array, observed: Array) -> tuple[Array, ErrorSummary]:
    limits, found = finfo(observed.dtype), observed.astype(value.dtype)
    error = np.abs(found - value)
    if not error.any():
        return np.ones(error.shape, bool), ErrorSummary(
            elements=error.size, freed=int((allowance == np.inf).sum())
        )
    ulp, accepted, free = spacing(value, observed.dtype), error <= allowance, allowance == np.inf
    if is_narrow(observed.dtype):
        accepted = _within_once_rounded(value, allowance, observed, found)
        allowance = allowance + ulp / 2
    measured = accepted & (error < np.inf) & (allowance < np.inf)
    if not measured.all():
        error = np.where(measured, error, 0)
        reach = np.where(np.isnan(found), np.abs(value), np.sign(found) * value) + allowance
        overflowed = shows_overflow(observed) & (reach > float(limits.max))
        accepted = accepted | free | overflowed | (found == value) | (np.isnan(found) & np.isnan(value))
    # fmax ignores the NaN that 0 / 0 gives.
    ulps, share = (float(np.fmax.reduce(error / unit, initial=0)) for unit in (ulp, allowance))
    freed = np.count_nonzero(free)
    return accepted, ErrorSummary(ulps, min(share, 1.0), error.size, int(freed))


def _within_once_rounded(value: Array, allowance: Array, observed: Array, found: Array) -> Array:
    """A narrow result is computed in a wider type and rounded once, so its bound's ends are rounded too."""
    bits = f"u{observed.itemsize}"
    accepted = (cast(value, observed.dtype).view(bits) == observed.view(bits)) & np.isfinite(value)
    if len(rest := np.flatnonzero(~accepted)):
        ends = value[rest] - allowance[rest], value[rest] + allowance[rest]
        low, high = (_rounded(end, observed.dtype) for end in ends)
        accepted[rest] = (low <= found[rest]) & (found[rest] <= high)
    return accepted


def _rounded(end: Array, dtype: Any) -> Array:
    """Round one end of a bound. Overflow gives an infinity, even in a type that overflows to NaN."""
    nearest = cast(end, dtype).astype(end.dtype)
    return np.where(np.isnan(nearest), end * np.inf, nearest)


def accepted_range(expected: Any, dtype: str) -> tuple[Array, Array]:
    """For each element, the least and the greatest value of `dtype` that `mismatches` accepts."""
    if not isinstance(expected, Bounded):
        return cast(expected, dtype), cast(expected, dtype)
    value, allowance = expected.value, expected.tolerance()
    return -_greatest_accepted(-value, allowance, dtype), _greatest_accepted(value, allowance, dtype)


def _greatest_accepted(value: Array, allowance: Array, dtype: str) -> Array:
    end = np.where(allowance == np.inf, np.inf, value + allowance)
    nearest = cast(end, dtype)
    if not is_narrow(dtype):
        nearest = np.where(nearest > end, np.nextafter(nearest, nearest.dtype.type(-np.inf)), nearest)
    return np.where(end > float(finfo(dtype).max), np.inf, nearest.astype(np.float64))
