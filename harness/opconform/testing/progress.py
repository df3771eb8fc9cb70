"""Telling someone who waits for `assert_conforms` how far it has come."""

import sys
import time
from dataclasses import dataclass, field

from opconform.cases.case import Case
from opconform.tensors.text import shape_text

_QUIET_S = 5.0


@dataclass
class Progress:
    """A short check prints nothing. A long one prints a line to standard error every few seconds."""

    kernel: str
    _start: float = field(default_factory=time.monotonic)
    _lines: int = 0
    _cases: int = 0

    def __call__(self, label: str, case: Case) -> None:
        self._cases += 1
        if (seconds := time.monotonic() - self._start) >= _QUIET_S * (self._lines + 1):
            self._lines = int(seconds // _QUIET_S)
            shapes = ", ".join(shape_text(info.shape) for info in case.plan.inputs)
            direction = "backward" if case.operator.is_backward else "forward"
            so_far = f"{self._cases:,} cases in {seconds:.0f} s"
            print(
                f"opconform: {self.kernel} · {so_far}, now {direction} in {case.plan.dtype} on {shapes}",
                file=sys.stderr,
                flush=True,
            )
