"""The floating-point system that a kernel is taken to compute in."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from opconform.tensors.dtypes import compute_dtype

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
    """What a backend declares about its own arithmetic."""

    flush_to_zero: bool = False
    ulps: tuple[tuple[str, float], ...] = ()


class Arithmetic:
    def __init__(self, dtype: str, allowances: Allowances, overflow_frees: bool, wide: Any) -> None:
        self.stored = np.dtype(dtype)
        self.compute = compute_dtype(dtype)
        self.wide = np.dtype(wide)
        self.flush_to_zero = allowances.flush_to_zero
        self.overflow_frees = overflow_frees
        self.ulps = LIBRARY_ULPS | {name: max(ulps, LIBRARY_ULPS[name]) for name, ulps in allowances.ulps}
        limits, number = np.finfo(self.compute), self.wide.type
        # The oracle rounds too: once in the value, and once in taking the difference from it.
        self.unit = number(limits.eps) / 2 + number(np.finfo(self.wide).eps)
        self.smallest_normal = number(limits.smallest_normal)
        self.underflow = number(limits.smallest_normal if self.flush_to_zero else limits.smallest_subnormal)
        self.largest = number(limits.max)
        self.largest_whole = 2.0 ** (limits.nmant + 1)

    @staticmethod
    @cache
    def of(
        dtype: str, allowances: Allowances, overflow_frees: bool = True, fast: bool = False
    ) -> "Arithmetic":
        """`fast` gives up the extended type, which has no vector unit, for a looser float64 bound."""
        extended = dtype == "float64" and not fast
        return Arithmetic(dtype, allowances, overflow_frees, np.longdouble if extended else np.float64)

    def growth(self, roundings: Any) -> Any:
        """γ(k): the relative error that k roundings in a row can reach."""
        return np.expm1(np.maximum(roundings, 0) * self.unit)
