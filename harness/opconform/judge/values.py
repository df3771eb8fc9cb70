"""Comparing stored values with the oracle's: exactly, or within their bounds."""

from typing import Any

import numpy as np

from opconform.judge.bounds import Bounded
from opconform.judge.verdict import Accuracy
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import cast, finfo, is_float

_CHUNK = 1 << 16


def mismatches(expected: Any, observed: Array, signed_zeros: bool) -> tuple[Array, Accuracy]:
    """The flat positions at which `observed` is wrong, and the accuracy of the rest."""
    observed = observed.reshape(-1)
    if not isinstance(expected, Bounded):
        return _unequal(expected.reshape(-1), observed, signed_zeros), Accuracy(elements=observed.size)
    value, allowance = expected.value.reshape(-1), expected.allowance().reshape(-1)
    wrong, accuracy = [np.zeros(0, np.int64)], Accuracy()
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


def _within(value: Array, allowance: Array, observed: Array) -> tuple[Array, Accuracy]:
    limits, found = finfo(observed.dtype), observed.astype(value.dtype)
    error = np.abs(found - value)
    if not error.any():
        return np.ones(error.shape, bool), Accuracy(
            elements=error.size, freed=int((allowance == np.inf).sum())
        )
    ulp = _ulp(value, limits)
    if observed.itemsize == 2:
        # Computed in float32 and rounded once: rounding is monotonic, so the ends may be rounded too.
        low, high = (
            cast(end, observed.dtype).astype(value.dtype) for end in (value - allowance, value + allowance)
        )
        accepted = (low <= found) & (found <= high)
        allowance = allowance + ulp / 2
    else:
        accepted = error <= allowance
    measured, free = accepted & (error < np.inf) & (allowance < np.inf), allowance == np.inf
    if not accepted.all():
        overflowed = np.isinf(found) & (np.sign(found) * value + allowance > float(limits.max))
        accepted = accepted | free | overflowed | (found == value) | (np.isnan(found) & np.isnan(value))
    ulps = np.max(error / ulp, where=measured, initial=0)
    share = np.max(error / allowance, where=measured & (error > 0), initial=0)
    return accepted, Accuracy(
        float(ulps), min(float(share), 1.0), error.size, int((free & np.isfinite(value)).sum())
    )


def accepted_range(expected: Any, dtype: str) -> tuple[Array, Array]:
    """For each element, the least and the greatest value of `dtype` that `mismatches` accepts."""
    if not isinstance(expected, Bounded):
        return cast(expected, dtype), cast(expected, dtype)
    value, allowance = expected.value, expected.allowance()
    return -_greatest_accepted(-value, allowance, dtype), _greatest_accepted(value, allowance, dtype)


def _greatest_accepted(value: Array, allowance: Array, dtype: str) -> Array:
    end = np.where(allowance == np.inf, np.inf, value + allowance)
    nearest = cast(end, dtype)
    if nearest.itemsize > 2:
        nearest = np.where(nearest > end, np.nextafter(nearest, nearest.dtype.type(-np.inf)), nearest)
    return np.where(end > float(finfo(dtype).max), np.inf, nearest.astype(np.float64))


def _ulp(value: Array, limits: Any) -> Array:
    """The spacing of the observed type at each value."""
    exponent = np.where(value == 0, limits.minexp, np.frexp(value)[1] - 1)
    return np.ldexp(value.dtype.type(1), np.maximum(exponent, limits.minexp) - limits.nmant)
