"""The floating-point system that a kernel is taken to compute in."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import numpy as np

from opconform.judge.bounds.choices import Choices
from opconform.judge.precision import Precision
from opconform.tensors.dtypes import compute_dtype, dtype_named, finfo, is_narrow

TF32_UNIT = 2.0**-10
"""TF32's relative error. It is a whole ulp, because hardware truncates an unconverted float32."""
HEADROOM = 64
"""A kernel that groups a product differently may have intermediates this many times as large."""

# The library functions have OpenCL's full-profile limits, which mainstream CPU and GPU libraries meet.
LIBRARY_ULPS = {
    "divide": 0.5,
    "sqrt": 3,
    "cbrt": 4,  # OpenCL allows 2, which glibc exceeds in float64.
    "exp": 3,
    "exp2": 3,
    "expm1": 3,
    "log": 3,
    "log2": 3,
    "log10": 3,
    "log1p": 2,
    "sin": 4,
    "cos": 4,
    "tan": 5,
    "arcsin": 4,
    "arccos": 4,
    "arctan": 5,
    "sinh": 4,
    "cosh": 4,
    "tanh": 5,
    "arcsinh": 4,
    "arccosh": 4,
    "arctanh": 5,
    "hypot": 4,
    "power": 16,
    "erf": 16,
    "erfc": 16,
}


@dataclass(frozen=True)
class Allowances:
    """What a backend declares about its own arithmetic, and the precision that the caller asks for."""

    flush_to_zero: bool = False
    ulps: tuple[tuple[str, float], ...] = ()
    precision: Precision = field(default_factory=Precision)


@dataclass
class Journal:
    """Facts about one whole run of a reference, such as how many sums it had."""

    choices: Choices = field(default_factory=Choices)
    sums: int = 0
    longest_sum: int = 0
    rounds_narrowly: bool = False
    selects: bool = False
    """Whether it masked, padded or routed values. A right kernel may multiply by zero to do that."""
    nan_in_product: bool = False
    meets_extremes: bool = False
    """Whether a sum met an infinity or came near overflow, where a right kernel may give NaN."""

    @property
    def nan_may_spread(self) -> bool:
        return self.meets_extremes or (self.nan_in_product and self.selects)


class Arithmetic:
    journal: Journal

    def __init__(
        self, dtype: str, allowances: Allowances, overflow_frees: bool, wide: Any, any_algorithm: bool
    ) -> None:
        self.stored = np.dtype(dtype)
        self.compute = compute_dtype(dtype)
        self.wide = np.dtype(wide)
        self.flush_to_zero = allowances.flush_to_zero
        self.overflow_frees = overflow_frees
        self.any_algorithm = any_algorithm
        """Whether NaN and the infinities are demanded only where every right algorithm gives them."""
        self.ulps = LIBRARY_ULPS | {name: max(ulps, LIBRARY_ULPS[name]) for name, ulps in allowances.ulps}
        self.precision = precision = allowances.precision
        self.stepwise = precision.stepwise and is_narrow(dtype)
        self.tf32 = precision.tf32 and self.compute == np.float32
        self.narrow_sums = precision.narrow_sums and self.stepwise
        self._set_limits()

    def _set_limits(self) -> None:
        limits, number = np.finfo(self.compute), self.wide.type
        # The oracle rounds too: once in the value, and once in taking the difference from it.
        self.unit = number(limits.eps) / 2 + number(np.finfo(self.wide).eps)
        self.smallest_normal = number(limits.smallest_normal)
        self.underflow = number(limits.smallest_normal if self.flush_to_zero else limits.smallest_subnormal)
        self.largest = number(limits.max)
        self.largest_whole = 2.0 ** (limits.nmant + 1)
        self.accumulator = finfo(self.stored) if self.narrow_sums else limits
        self.sum_unit = number(self.accumulator.eps) / 2 if self.narrow_sums else self.unit

    @staticmethod
    def of(
        dtype: str,
        allowances: Allowances,
        overflow_frees: bool = True,
        fast: bool = False,
        any_algorithm: bool = False,
    ) -> "Arithmetic":
        """With `fast`, float64 is judged in float64, which is looser but faster than long double."""
        wide = np.longdouble if compute_dtype(dtype) == np.float64 and not fast else np.float64
        return _shared(dtype, allowances, overflow_frees, wide, any_algorithm).for_a_run(Choices())

    def for_a_run(self, choices: Choices) -> "Arithmetic":
        own = copy(self)
        own.journal = Journal(choices)
        return own

    def unstepped(self) -> Self:
        """A copy without stepwise rounding, for a reference that marks its own roundings.

        This copy, and those that the next two methods make, write to the same journal.
        """
        own = copy(self)
        own.stepwise = False
        return own

    def storing(self, dtype: str) -> Self:
        own = copy(self)
        own.stored = dtype_named(dtype)
        return own

    def for_a_step(self, dtype: str, adds_in_place: bool) -> Self | None:
        """A copy for one step whose result has another dtype. None if that changes nothing."""
        compute = min(self.compute, compute_dtype(dtype), key=lambda one: one.itemsize)
        in_place = adds_in_place and self.precision.stepwise
        narrow_sums = is_narrow(dtype) and (in_place or self.precision.narrow_sums)
        if compute == self.compute and not (narrow_sums or self.narrow_sums):
            return None
        own = self.storing(dtype)
        own.compute, own.narrow_sums = compute, narrow_sums
        own._set_limits()
        return own

    def stepping_in(self, dtype: str) -> Self:
        """A copy in which every step may be rounded to this dtype, but sums accumulate as usual."""
        own = self.for_a_step(dtype, adds_in_place=False) or self.storing(dtype)
        own.stepwise = is_narrow(dtype)
        return own

    def step(self) -> Callable[[], None]:
        """Begin a step that is computed in chunks. Call the returned function before each chunk."""
        return lambda: None

    def growth(self, roundings: Any) -> Any:
        """γ(k): the relative error that k roundings of a sum can reach."""
        return np.expm1(np.maximum(roundings, 0) * self.sum_unit)


_shared = cache(Arithmetic)
