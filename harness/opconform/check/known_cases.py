"""The cases that lie inside a known failure. They run too, so that a fault of another kind still shows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from opconform.backend.claims import Route
from opconform.cases.case import Case
from opconform.check.examiner import Examiner, as_served
from opconform.judge.verdict import Verdict
from opconform.known.entries import KnownFailure


def still_failing(
    entries: Sequence[KnownFailure], kinds_of_failure: Callable[[list[Case]], list[str | None]]
) -> list[KnownFailure]:
    """The entries whose counterexamples fail now, each with the kind of that failure."""
    kinds = kinds_of_failure([entry.counterexample for entry in entries]) if entries else []
    return [entry.showing(kind) for entry, kind in zip(entries, kinds, strict=True) if kind]


@dataclass
class KnownCases:
    """Runs one job's cases that known failures cover, apart from its other cases."""

    entries: Sequence[KnownFailure]
    examiner: Examiner
    most_losses: int
    _losses: Counter[str] = field(default_factory=Counter)
    """By entry: how many processes its cases have cost."""

    def covering(self, case: Case, route: Route | None) -> list[KnownFailure]:
        """The entries that cover the call which the kernel gets. After a fallback that is a dense one."""
        served = as_served(case, route) if self.entries else case
        return [entry for entry in self.entries if entry.covers(served)]

    def begin_dtype(self) -> None:
        """Each dtype's cases run until one more process is lost, however many were lost before."""
        for place, count in self._losses.items():
            self._losses[place] = min(count, self.most_losses - 1)

    def examine(self, case: Case, route: Route, entries: Sequence[KnownFailure]) -> Verdict | None:
        """None if the case is not run. A failure of another kind counts only if a new process shows it."""
        if any(self._losses[entry.place] >= self.most_losses for entry in entries):
            return None
        apart = self.examiner.apart
        verdict = apart.examine(case, route)
        if verdict.failed and not excusing(entries, verdict):
            apart.restart()
            verdict = apart.examine_again(case, route)
        if not apart.has_process:
            self._losses.update(entry.place for entry in excusing(entries, verdict))
        return verdict


def excusing(entries: Sequence[KnownFailure], verdict: Verdict) -> list[KnownFailure]:
    return [entry for entry in entries if verdict.failed and verdict.family in entry.kinds]


def why_not_excused(entries: Sequence[KnownFailure], kind: str) -> list[str]:
    return [
        f"The known failure at {entry.place} covers this case, but `{kind}` is not among its `kinds`."
        for entry in entries[:1]
    ]
