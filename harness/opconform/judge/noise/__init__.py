"""Arithmetic on values with a few samples of rounding error each, which shows how large errors typically are.

Each step adds noise of the size that a right kernel's rounding has, and carries on the samples of its
operands to first order. So errors that one cause gives to many elements stay related, as in a real kernel.
"""

from opconform.judge.noise import elementwise, rearranging, sums
from opconform.judge.noise.array import Noisy, NoisyArithmetic

__all__ = ["Noisy", "NoisyArithmetic", "elementwise", "rearranging", "sums"]
