"""What is said of one candidate."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from opconform.report.text import failure_notes, failure_title
from opconform.results.model import Check, Failure

FORMAT = 1

_MOST_CHARACTERS = 50_000


@dataclass
class Line:
    candidate: str
    seed: int
    precision: str
    atol: float = 0.0
    rtol: float = 0.0
    verdict: str = "pass"
    stage: Literal["reference", "import", "claim", "check", "timing", "done"] = "import"
    message: str = ""
    counterexample: dict[str, Any] | None = None
    speedup: float | None = None
    interval: list[float] | None = None
    pace: str | None = None
    calls_reference: bool | None = None
    workloads: list[dict[str, Any]] = field(default_factory=list)
    passed: list[dict[str, Any]] = field(default_factory=list)
    cases: int = 0
    flush_to_zero: bool = False
    emulated: bool = False
    smallest_error: float | None = None
    survivors: list[str] = field(default_factory=list)
    check_s: float = 0.0
    sizes: dict[str, int] | None = None
    lowered_from: dict[str, int] | None = None
    shapes: dict[str, list[int]] | None = None
    left_to_torch: list[str] | None = None

    def end(self, verdict: str, message: str) -> None:
        self.verdict, self.message = verdict, message

    def enter_checks(self, checks: Sequence[Check]) -> None:
        self.cases = sum(check.cases for check in checks)
        self.passed = [
            check.model_dump(include={"op", "storage", "dtype", "claim"})
            for check in checks
            if check.status == "pass"
        ]
        self.emulated = any(check.emulated for check in checks)
        self.survivors = list(dict.fromkeys(mutant for check in checks for mutant in check.survivors))
        errors = [check.smallest_error or 0 for check in checks]
        is_known = len(self.passed) == len(checks) and all(errors)
        self.smallest_error = max(errors, default=None) if is_known else None

    def enter_failure(self, failure: Failure) -> None:
        lines = [
            failure_title(failure),
            failure.message,
            *(f"  {name}  {text}" for name, text in failure.tensors),
        ]
        self.end(failure.status, "\n".join([*lines, *failure_notes(failure)]))
        # A fault that needs a large case does not shrink.
        self.counterexample = failure.case if len(str(failure.case)) <= _MOST_CHARACTERS else None

    def as_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **vars(self)}
