"""Arithmetic on (value, radius) arrays, which derives an error bound from a plain NumPy formula."""

from opconform.judge.bounds import elementwise, rearranging, sums
from opconform.judge.bounds.arithmetic import LIBRARY_ULPS, Allowances, Arithmetic
from opconform.judge.bounds.array import Bounded
from opconform.tracing import NoRule

__all__ = [
    "LIBRARY_ULPS",
    "Allowances",
    "Arithmetic",
    "Bounded",
    "NoRule",
    "elementwise",
    "rearranging",
    "sums",
]
