"""From a failing case to a failure that a person can act on."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from opconform.cases.case import PRIMERS, Case
from opconform.cases.explaining import Clue, explain
from opconform.cases.shrinking import OutOfBudget, shrink
from opconform.check.examiner import Examiner
from opconform.judge.verdict import Verdict

_SHRINK_S = 12.0
_EXPLAIN_S = 4.0
_MOST_TRIES = 1500
_CONFIRMATIONS = 3


@dataclass(frozen=True)
class Diagnosis:
    case: Case
    verdict: Verdict
    clues: list[Clue]


class Diagnoser:
    """Every case that it tries goes to the same kernel, by the same rule, and is no known failure."""

    def __init__(
        self, examiner: Examiner, case: Case, verdict: Verdict, is_known: Callable[[Case], bool]
    ) -> None:
        self._examiner = examiner
        self._original = case
        self._route = examiner.route(case)
        self._is_known = is_known
        self._verdict = verdict
        self._deadline = float("inf")
        self._tries = 0

    def diagnose(self) -> Diagnosis:
        case = self._original if self._verdict.status != "fail" else self._standing_alone(self._original)
        if case is None:
            clue = Clue(
                "It did not fail again in a new process: it depends on timing or on earlier calls.", ""
            )
            return Diagnosis(self._original, self._verdict, [clue])
        first_verdict = self._verdict
        self._allow(_SHRINK_S)
        small = shrink(case, self._fails)
        self._allow(float("inf"))
        # Shrinking ran many calls in one process, and a kernel with a memory may have failed because of them.
        if self._verdict.status == "fail" and small is not case and not self._fails_afresh(small):
            small, self._verdict = case, first_verdict
        verdict, clues = self._verdict, []
        if small.primer and self._fails_afresh(replace(small, primer=None)):
            small, verdict = replace(small, primer=None), self._verdict
        elif small.primer:
            other = "attributes" if small.primer == "attributes" else "values"
            clues.append(Clue(f"Passes as a first call, and fails after one with other {other}.", ""))
        if small.repeats > 1 and all(self._fails(replace(small, repeats=1)) for _ in range(8)):
            small, verdict = replace(small, repeats=1), self._verdict
        self._allow(_EXPLAIN_S)
        return Diagnosis(small, verdict, clues + explain(small, self._passes))

    def _standing_alone(self, case: Case) -> Case | None:
        """The case with whatever it needs to fail in a new process, as it must for `replay`."""
        if case.repeats > 1:
            case = replace(case, repeats=max(case.repeats, 8))
        variants = [case, *(replace(case, primer=primer) for primer in PRIMERS), replace(case, repeats=50)]
        return next((variant for variant in variants if self._fails_afresh(variant)), None)

    def _allow(self, seconds: float) -> None:
        self._deadline, self._tries = time.monotonic() + seconds, 0

    def _examine(self, case: Case) -> Verdict | None:
        self._tries += 1
        if time.monotonic() > self._deadline or self._tries > _MOST_TRIES:
            raise OutOfBudget
        if case.flaw() or case.plan.rule is not self._original.plan.rule or self._is_known(case):
            return None
        route = self._examiner.route(case)
        if route is None or self._route is None or route.claim != self._route.claim:
            return None
        return self._examiner.examine(case, route)

    def _fails(self, case: Case) -> bool:
        verdict = self._examine(case)
        if verdict is None or not verdict.failed or verdict.family != self._verdict.family:
            return False
        # A kernel that has hung once is given less time, which is not the limit that the user set.
        self._verdict = self._verdict if verdict.status == "timeout" else verdict
        return True

    def _fails_afresh(self, case: Case) -> bool:
        self._examiner.restart()
        return any(self._fails(case) for _ in range(_CONFIRMATIONS if case.repeats > 1 else 1))

    def _passes(self, case: Case) -> bool:
        verdict = self._examine(case)
        return verdict is not None and verdict.status == "pass"
