"""What `assert_conforms` returns: what was checked, and how small an error would have been caught."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from opconform.judge.precision import Precision
from opconform.report.notebook import evidence_html
from opconform.report.text import counted, evidence_lines
from opconform.results.model import Check
from opconform.spec.operator import BACKWARD


@dataclass(frozen=True, repr=False)
class Evidence:
    """The fields hold for all dtypes together, so each is the weakest of its kind. It prints them apart."""

    kernel: str
    precision: str
    atol: float
    rtol: float
    cases: int
    largest_shapes: dict[str, tuple[int, ...]]
    """By input, in the case with the most elements."""
    share_judged: float
    """Of all output elements. The others could have had any value, as after an overflow."""
    smallest_error: float | None
    """A result that is scaled by 1 + this would have failed. None if no scaled result was caught."""
    survivors: tuple[str, ...]
    """Mutants of the reference that differ from it, and that would have passed."""
    unmade: int
    """Cases that no shapes fit."""
    over_budget: int
    """Cases that the budget of work had no room for."""
    backward: bool
    """Whether the backward pass was checked too."""
    notes: tuple[str, ...]
    """What else the pass does not cover."""
    _checks: tuple[Check, ...]

    @staticmethod
    def of(
        kernel: str, precision: Precision, checks: Sequence[Check], notes: Sequence[str] = ()
    ) -> "Evidence":
        errors = [check.smallest_error for check in checks]
        largest = max(
            (check.largest_shapes for check in checks if check.op == checks[0].op),
            key=lambda one: sum(map(math.prod, one.values())),
        )
        return Evidence(
            kernel,
            precision.name,
            precision.atol,
            precision.rtol,
            sum(check.cases for check in checks),
            {name: tuple(shape) for name, shape in largest.items()},
            1 - max(check.share_freed or 0 for check in checks),
            None if None in errors else max(error or 0 for error in errors),
            tuple(dict.fromkeys(mutant for check in checks for mutant in check.survivors)),
            sum(check.unmade for check in checks),
            sum(check.over_budget for check in checks),
            any(check.op.endswith(BACKWARD) for check in checks),
            tuple(notes),
            tuple(checks),
        )

    @property
    def emulated(self) -> bool:
        """Whether the kernel ran on the CPU in place of its device, as Triton's do without a GPU."""
        return any(check.emulated for check in self._checks)

    def _repr_html_(self) -> str:
        return evidence_html(repr(self).partition("\n")[0].removeprefix("PASS  "), self._checks)

    def __repr__(self) -> str:
        extra = [f"{name}={value:g}" for name, value in (("atol", self.atol), ("rtol", self.rtol)) if value]
        terms = f"precision {self.precision}" + f", with {' and '.join(extra)} allowed on top" * bool(extra)
        lines = [f"PASS  {self.kernel} · {terms}" + " · emulated, not run on a GPU" * self.emulated]
        for check in self._checks:
            storage = f"({', '.join(check.storage)}) " * (set(check.storage) != {"dense"})
            direction = ", backward" * check.op.endswith(BACKWARD)
            lines.append(f"  {storage}{check.dtype}{direction}: {counted(check.cases, 'case')}")
            lines += [f"    {line}" for line in evidence_lines(check)]
            lines += [f"    It {check.reason}."] if check.reason else []
            if check.coverage and set(check.coverage.layouts) == {"contiguous"}:
                lines.append("    Only contiguous inputs were checked.")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])
