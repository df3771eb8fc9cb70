"""From a failing case to a failure that a person can act on. A note names only a cause that was confirmed."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from opconform.cases.case import PRIMERS, SHUFFLED, Case
from opconform.cases.shrinking.explaining import Clue, explain
from opconform.cases.shrinking.shrinker import OutOfBudget, shrink
from opconform.check.examiner import Examiner
from opconform.judge.verdict import Verdict

SHRINK_S = 12.0
_MOST_TRIES = 1500
_CONFIRMATIONS = 3
_STEADY_RUNS = 6
_ROUNDS, _ROUNDS_IF_UNSTEADY = 2, 8
"""How often a changed case must pass, while the case itself fails in between."""
_EARLIER_CALLS = {"attributes": "other attributes", SHUFFLED: "the same values in another order"}
_PLAINLY = 2
"""A case shrunk to the very limit of typical error passes after any change, which explains nothing."""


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
        self._least_excess = min(verdict.excess or _PLAINLY, _PLAINLY)
        self._deadline = float("inf")
        self._tries = 0

    def diagnose(self, shrink_s: float = SHRINK_S) -> Diagnosis:
        if self._original.tiling and self._passes(replace(self._original, tiling=None)):
            times = self._original.tiling.times
            clue = Clue(f"Passes as shown, and fails when the rows are repeated {times:,} times.", "")
            return Diagnosis(self._original, self._verdict, [clue])
        original = replace(self._original, tiling=None) if self._original.tiling else self._original
        case = original if self._verdict.status == "timeout" else self._standing_alone(original)
        if case is None:
            clue = Clue(
                "It did not fail again in a new process: it depends on timing or on earlier calls.", ""
            )
            return Diagnosis(self._original, self._verdict, [clue])
        first_verdict = self._verdict
        self._allow(shrink_s)
        small = shrink(case, self._fails)
        self._allow(float("inf"))
        # Shrinking ran many calls in one process, and a kernel with a memory may have failed because of them.
        if self._verdict.status != "timeout" and small is not case and not self._fails_afresh(small):
            small, self._verdict = case, first_verdict
        verdict, clues = self._verdict, []
        if small.primer and self._fails_afresh(replace(small, primer=None)):
            small, verdict = replace(small, primer=None), self._verdict
        elif small.primer:
            self._examiner.restart()  # It may remember the call that has just passed.
            other = _EARLIER_CALLS.get(small.primer, "other values")
            clues.append(Clue(f"Passes as a first call, and fails after one with {other}.", ""))
        if small.repeats > 1 and self._fails_as_one_call(small):
            small, verdict = replace(small, repeats=1), self._verdict
        elif small.repeats > 1:
            clues.append(Clue(f"One call may pass. It fails within {small.repeats} calls in a row.", ""))
        self._allow(shrink_s / 3)
        with suppress(OutOfBudget):
            clues += self._looser_policy(case, small) + self._confirmed(small, verdict)
        return Diagnosis(
            small, verdict, clues + [Clue(f"{verdict.emulation}.", "")] * bool(verdict.emulation)
        )

    def _standing_alone(self, case: Case) -> Case | None:
        """The case with whatever it needs to fail in a new process, as it must for `replay`."""
        if case.repeats > 1:
            case = replace(case, repeats=max(case.repeats, 8))
        variants = [case, *(replace(case, primer=primer) for primer in PRIMERS), replace(case, repeats=50)]
        return next((variant for variant in variants if self._fails_afresh(variant)), None)

    def _fails_as_one_call(self, case: Case) -> bool:
        once = replace(case, repeats=1)
        return self._fails_afresh(once) and all(self._fails(once) for _ in range(7))

    def _looser_policy(self, case: Case, small: Case) -> list[Clue]:
        """Name the first precision under which both the original and the shrunk case pass."""
        if self._verdict.family != "value" or self._route is None:
            return []
        for policy in self._examiner.backend.precision.looser(case.plan.dtype):
            routed = ((one, self._examiner.route(one)) for one in dict.fromkeys([small, case]))
            if all(
                route and self._examiner.examine_under(policy, one, route).status == "pass"
                for one, route in routed
            ):
                sentence = f'This case passes with precision="{policy.name}", under which {policy.meaning}.'
                return [Clue(sentence, "")]
        return []

    def _confirmed(self, case: Case, verdict: Verdict) -> list[Clue]:
        """Find the changes that cure the case. A race passes now and then, so one pass proves nothing."""
        if verdict.status == "timeout":
            return explain(case, self._passes)
        runs = [self._examine(case) for _ in range(_STEADY_RUNS if verdict.status == "fail" else 1)]
        if (failed := sum(bool(run and run.failed) for run in runs)) < len(runs):
            return [Clue(f"It is not repeatable: it failed in {failed} of {len(runs)} more runs.", "")]
        is_steady = case.repeats == 1 and len({run and run.message for run in runs}) == 1
        rounds = (
            1 if verdict.status == "crash" and is_steady else _ROUNDS if is_steady else _ROUNDS_IF_UNSTEADY
        )

        def is_cure(changed: Case) -> bool:
            return all(self._passes(changed, verdict.excess) and self._fails(case) for _ in range(rounds))

        return explain(case, is_cure)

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
        if (verdict.excess or _PLAINLY) < self._least_excess * 0.999:
            return False
        # A kernel that has hung once is given less time, which is not the limit that the user set.
        self._verdict = self._verdict if verdict.status == "timeout" else verdict
        return True

    def _fails_afresh(self, case: Case) -> bool:
        self._examiner.restart()
        return any(self._fails(case) for _ in range(_CONFIRMATIONS if case.repeats > 1 else 1))

    def _passes(self, case: Case, excess: float | None = None) -> bool:
        """With `excess`, the test of typical error has failed, and must now pass with room to spare."""
        verdict = self._examine(case)
        if (
            verdict is None
            or verdict.status != "pass"
            or verdict.accuracy.freed == verdict.accuracy.elements > 0
        ):
            return False
        share = verdict.accuracy.share_of_typical
        return excess is None or (share is not None and share < 1 / _PLAINLY**2)
