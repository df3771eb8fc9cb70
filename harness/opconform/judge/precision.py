"""Where a kernel may round, and what else it is allowed. The caller chooses this, never the kernel."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from opconform.errors import InputError, suggestion
from opconform.tensors.dtypes import is_narrow

POLICIES = {
    "strict": "a 16-bit result is rounded once, and wherever the reference says may_round",
    "stepwise": "each step may round to the 16-bit type",
    "tf32": "products may round their float32 operands to TF32",
    "narrow-sums": "each step may round to the 16-bit type, and sums may accumulate in it",
}
ORDINARY = 8.0
"""The largest magnitude in a case with ordinary values."""


@dataclass(frozen=True)
class Precision:
    stepwise: bool = False
    tf32: bool = False
    narrow_sums: bool = False
    atol: float = 0.0
    rtol: float = 0.0
    ordinary: float = ORDINARY
    """`atol` is meant for inputs up to this size. It grows with each input that is larger."""

    @staticmethod
    def named(name: str, atol: float = 0.0, rtol: float = 0.0) -> "Precision":
        """`name` is one of the policies, or several that are joined by a plus sign."""
        words = [word.strip() for word in str(name).split("+")]
        for word in words:
            if word not in POLICIES:
                raise InputError(f"unknown precision '{word}'.{suggestion(word, POLICIES)}")
        for keyword, allowance in (("atol", atol), ("rtol", rtol)):
            if not isinstance(allowance, int | float) or not 0 <= allowance < math.inf:
                raise InputError(f"{keyword} is a finite number that is not negative, not {allowance!r}")
        narrow_sums = "narrow-sums" in words
        return Precision("stepwise" in words or narrow_sums, "tf32" in words, narrow_sums, atol, rtol)

    @property
    def name(self) -> str:
        steps = "narrow-sums" if self.narrow_sums else "stepwise" if self.stepwise else None
        return "+".join(filter(None, [steps, "tf32" if self.tf32 else None])) or "strict"

    @property
    def meaning(self) -> str:
        return ", and ".join(POLICIES[word] for word in self.name.split("+"))

    @property
    def has_extra(self) -> bool:
        return bool(self.atol or self.rtol)

    def looser(self, dtype: str) -> Iterator["Precision"]:
        """The policies that allow more than this one in this dtype, the strictest first."""
        if not self.tf32 and dtype == "float32":
            yield replace(self, tf32=True)
        if not self.stepwise and is_narrow(dtype):
            yield replace(self, stepwise=True)
        if not self.narrow_sums and is_narrow(dtype):
            yield replace(self, stepwise=True, narrow_sums=True)
