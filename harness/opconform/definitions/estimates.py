"""Saying in a formula what right kernels may differ in. On plain arrays, each mark changes nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opconform.tensors.containers import Array
from opconform.tracing.dry_run import Hollow, nothing
from opconform.tracing.stand_in import StandIn, centre, either, freed

__all__ = ["any_of", "computed_in", "decided", "either", "freed", "plain", "rounded_to"]


def plain(x: Any) -> Array:
    """The values alone. A dry run has none, and gets zeros."""
    return nothing(x.shape, np.float32) if isinstance(x, Hollow) else np.asanyarray(centre(x))


def any_of(like: Any, own: Array, *others: Array) -> Array:
    """The plain array `own` as an array of the kind of `like`, with a bound that also holds the others."""
    if not isinstance(like, StandIn):
        return own
    return either(like.exactly(own), *map(like.exactly, others)) if others else like.exactly(own)


def decided(step: Callable[[Array], Array], x: Any) -> Array:
    """Apply a rising function of plain arrays, such as a rounding to integers, to all that `x` may be."""
    values, reach = plain(x), x.tolerance() if isinstance(x, StandIn) else 0
    own = step(values)
    return freed(any_of(x, own, step(values - reach), step(values + reach)), reach == np.inf)


def rounded_to(x: Any, dtype: str) -> Array:
    """Mark a point where a kernel may round `x` to this type."""
    return x.rounded_to(np.dtype(dtype)) if isinstance(x, StandIn) else x


def computed_in(
    dtype: str, formula: Callable[..., tuple[Array, ...]], x: Any, *others: Any
) -> tuple[Array, ...]:
    """Return `formula(x, *others)`, of which a kernel may round the arguments and every step to this type."""
    return x.computed_in(dtype, formula, *others) if isinstance(x, StandIn) else formula(x, *others)
