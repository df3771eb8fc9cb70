"""The arrays of one run of a graph, and how they pass from one of torch's types to another.

Floats are stand-ins, or else float64, whatever their type in torch. Integers and booleans are plain arrays,
unless rounding could decide them: then they are estimates too.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from opconform.definitions.estimates import plain
from opconform.judge.bounds.estimate import Estimate
from opconform.tensors.containers import Array, Shape
from opconform.tensors.dtypes import cast, finfo
from opconform.tracing import StandIn
from opconform.tracing.dry_run import Hollow


def is_real(dtype: str) -> bool:
    return "float" in dtype


@cache
def holds(dtype: str, other: str) -> bool:
    """Whether this floating type has all the numbers of another, as far as their precision and range go."""
    own, others = finfo(dtype), finfo(other)
    return bool(own.nmant >= others.nmant and own.maxexp >= others.maxexp)


def doubt(x: Any) -> Any:
    """Where rounding could give an integer or a boolean another value."""
    return x.tolerance() > 0 if isinstance(x, Estimate) else np.False_


class Numbers:
    def __init__(self, inputs: Sequence[Any]) -> None:
        self.like = next((x for x in inputs if isinstance(x, StandIn)), None)
        self.arithmetic = self.like.arithmetic.unstepped() if isinstance(self.like, Estimate) else None
        """It rounds no step by itself, since the graph says which type each step has."""
        if isinstance(self.like, Estimate) and self.arithmetic:
            self.like = self.like.under(self.arithmetic)
        self.is_undecided = False
        """Whether rounding could have sent the whole run another way."""

    def real(self, x: Any) -> Any:
        if isinstance(x, StandIn):
            return x.under(self.arithmetic) if isinstance(x, Estimate) and self.arithmetic else x
        return np.asarray(x, np.float64) if self.like is None else self.like.alike(np.asarray(x))

    def full(self, shape: Shape, value: Any, dtype: str) -> Any:
        return np.broadcast_to(self.scalar(value, dtype), shape)

    def scalar(self, number: Any, dtype: str) -> Any:
        """A Python number that torch converts to a tensor's type."""
        if not isinstance(number, int | float):
            return number
        if not is_real(dtype):
            return cast(np.asarray(number), dtype)
        is_exact = not np.isfinite(float(number)) or float(cast(np.float64(number), dtype)) == number
        return self.real(float(number)) if is_exact else self.rounded(self.real(float(number)), dtype)

    def rounded(self, x: Any, dtype: str) -> Any:
        """Mark that a kernel may round `x` to this type."""
        if isinstance(x, Estimate):
            return x.rounded_to(np.dtype(dtype))
        return x.made(x.shape) if isinstance(x, Hollow) and np.dtype(dtype).itemsize < 4 else x

    def converted(self, x: Any, own: str, wanted: str) -> Any:
        if own == wanted:
            return x
        if is_real(wanted):
            return x if is_real(own) and holds(wanted, own) else self.rounded(self.real(x), wanted)
        if wanted == "bool":
            return x != 0
        return x if isinstance(x, StandIn) and not is_real(own) else x.astype(wanted)

    def decided(self, x: Any, dtype: str = "int64") -> Array:
        """Integers or booleans that steer what follows, so that a doubt about one leaves everything open."""
        if not isinstance(x, StandIn):
            return x
        self.is_undecided |= bool(doubt(x).any())
        return plain(x).astype(dtype)
