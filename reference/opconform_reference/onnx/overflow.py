"""Where integer arithmetic or a long product leaves its type's range. The standard gives no result there."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from opconform_reference.sparse import Array

Total: TypeAlias = Callable[[Array], Array]
"""A function that adds up its argument's elements in the groups in which the operator combines them."""


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def wide(x: Array) -> Array:
    return x.astype(np.longdouble)


def is_outside(values: Array, like: Array) -> Array:
    """Where these wide values do not fit the integer type of `like`."""
    limits = np.iinfo(like.dtype)
    return (values <= np.longdouble(limits.min) - 1) | (values >= np.longdouble(limits.max) + 1)


def sum_may_overflow(total: Total, terms: Array, like: Array) -> Array:
    """Where adding the wide `terms` overflows the type of `like` in some order."""
    return is_outside(total(np.maximum(terms, 0)), like) | is_outside(total(np.minimum(terms, 0)), like)


def product_may_overflow(total: Total, factors: Array) -> Array:
    """Where multiplying overflows in some order, or for floats underflows."""
    exponents = np.log2(np.abs(factors.astype(np.float64)))
    exponents = np.where(np.isfinite(exponents), exponents, 0)
    rise, fall = total(np.maximum(exponents, 0)), total(np.minimum(exponents, 0))
    if is_integer(factors):
        return rise >= np.iinfo(factors.dtype).max.bit_length() - 1e-6
    limits = np.finfo(np.float64 if factors.dtype == np.float64 else np.float32)
    return (rise >= limits.maxexp - 1) | (fall <= limits.minexp + 1)


def has_nan(total: Total, x: Array) -> Array:
    return total(np.isnan(x).astype(np.int64)) > 0
