"""Converting plain arrays between element types, with one rounding to the nearest."""

import numpy as np

from opconform.tensors.containers import Array
from opconform.tensors.dtypes import dtype_named, finfo, is_float, spacing

__all__ = ["converted", "finfo", "is_float", "rounds_differently_twice"]


def converted(x: Array, dtype: str, *, saturate: bool = False) -> Array:
    """Floats are truncated to integers, and integers wrap. With `saturate` a float stops at the largest one.

    The libraries' own conversions to narrow floats pass through float32, and so round twice.
    """
    target, x = dtype_named(dtype), x.astype(np.float64) if is_float(x.dtype) else x
    with np.errstate(all="ignore"):
        if not is_float(target):
            return x.astype(target)
        values = x.astype(np.longdouble)
        step = spacing(values, target)
        nearest = np.where(np.isfinite(values), np.rint(values / step) * step, values).astype(np.float64)
        largest = float(finfo(target).max)
        return np.asarray(np.clip(nearest, -largest, largest) if saturate else nearest).astype(target)


def rounds_differently_twice(x: Array, dtype: str) -> Array:
    """Where a conversion to this float gives another number if it passes through a wider float."""
    direct, differs = converted(x, dtype), np.zeros(x.shape, bool)
    for between in ("float32", "float64"):
        if dtype_named(between).itemsize > direct.itemsize:
            differs |= (converted(converted(x, between), dtype) != direct) & ~np.isnan(direct)
    return differs
