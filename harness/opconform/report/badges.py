"""The verdicts that a report shows, each as a badge. Only a whole pass of native kernels is green."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from opconform.report.text import counted
from opconform.results.model import FAILING, Benchmark, Check, Unit


@dataclass(frozen=True)
class VerdictKind:
    sign: str
    """It tells the kinds apart for a reader who cannot see their colours."""
    word: str
    meaning: str


VERDICT_KINDS = {
    "pass": VerdictKind("✓", "pass", "native kernels passed every case"),
    "partial": VerdictKind(
        "◐",
        "narrowed pass",
        "passed, but on only some of the calls; “3 of 8” counts the checks that had a kernel",
    ),
    "convention": VerdictKind("§", "by convention", "passed, given a difference that the backend declares"),
    "emulated": VerdictKind("≈", "emulated", "passed, but not on its device"),
    "fallback": VerdictKind("↘", "fallback", "the dense kernel stood in for a sparse one"),
    "known": VerdictKind("!", "known", "a failure that the backend lists as known"),
    "fail": VerdictKind(
        "✕", "failing", "a wrong result (fail), a crash or a timeout, in a check or a workload"
    ),
    "timed": VerdictKind("○", "only timed", "right on the workloads that were timed, but never checked"),
    "none": VerdictKind(
        "–",
        "not run",
        "no kernel (unsupported), no such library or device (unavailable), "
        "a run that stopped (incomplete), or not selected",
    ),
}
_WORST_FIRST = ("fail", "known", "emulated", "convention", "partial", "pass", "fallback", "timed", "none")


@dataclass(frozen=True)
class Badge:
    kind: str
    """A key of `VERDICT_KINDS`."""
    label: str
    note: str = ""

    @property
    def sign(self) -> str:
        return VERDICT_KINDS[self.kind].sign


NOT_RUN = Badge("none", "not run")


def counts_for_backend(unit: Unit) -> bool:
    """A call that the spec lets fall back counts only if it is wrong, or if a native kernel served it."""
    # A file from another tool may not say which calls those are.
    if unit.rule is not None or "rule" not in unit.model_fields_set:
        return True
    return isinstance(unit, Check) and (unit.served == "native" or unit.status not in ("pass", "unsupported"))


def check_badge(unit: Unit) -> Badge:
    if not isinstance(unit, Check):
        return NOT_RUN
    if unit.status != "pass":
        kind = "fail" if unit.status in FAILING else "known" if unit.status == "known" else "none"
        return Badge(kind, unit.status)
    if unit.served != "native":
        return Badge("fallback", "fallback")
    if unit.emulated:
        return Badge("emulated", "emulated")
    if unit.conventions:
        return Badge("convention", "convention")
    return Badge("partial", "narrowed") if unit.declined or unit.claim else Badge("pass", "pass")


def operator_badge(units: Sequence[Unit], workloads: Sequence[Benchmark] = ()) -> Badge:
    """For one backend on the forward or the backward pass of one operator."""
    checks = [unit for unit in units if isinstance(unit, Check)]
    statuses = Counter[str](check.status for check in checks)
    rows: list[Check | Benchmark] = [*checks, *workloads]
    if failing := [row for row in rows if row.status in FAILING]:
        parts = [f"{statuses[status]} {status}" for status in FAILING if statuses[status]]
        failed = sum(row.status in FAILING for row in workloads)
        parts += [f"{counted(failed, 'workload')} failed"] * bool(failed)
        return Badge("fail", ", ".join(parts), failing[0].reason or "")
    if set(statuses) <= {"unsupported", "unavailable"} and any(row.status == "pass" for row in workloads):
        return Badge("timed", "only timed")
    if not checks:
        return Badge("none", workloads[0].status, workloads[0].reason or "") if workloads else NOT_RUN
    if missing := len(units) - len(checks):
        return Badge("none", "incomplete", f"{counted(missing, 'check')} did not run")
    for kind, status in (("none", "unavailable"), ("known", "known")):
        if statuses[status]:
            reason = next(check.reason for check in checks if check.status == status)
            return Badge(kind, f"{statuses[status]} known" if kind == "known" else status, reason or "")
    return _passing_badge(checks)


def combined_kind(kinds: Collection[str]) -> str:
    """For the forward and the backward pass together. If only one of them passed, the pass is narrowed."""
    worst = next(kind for kind in _WORST_FIRST if kind in kinds)
    return "partial" if worst == "pass" and len(set(kinds)) > 1 else worst


def _passing_badge(checks: Sequence[Check]) -> Badge:
    kinds = Counter(check_badge(check).kind for check in checks if counts_for_backend(check))
    native = kinds.total() - kinds["fallback"] - kinds["none"]
    if not native:
        ran = any(check.status == "pass" for check in checks)
        return Badge("fallback", "fallback only") if ran else Badge("none", "unsupported")
    kind = next((kind for kind in ("emulated", "convention", "partial") if kinds[kind]), "pass")
    if native < kinds.total():
        label = f"{native} of {kinds.total()}" + " emulated" * (kind == "emulated")
        return Badge("partial" if kind == "pass" else kind, label, "The rest has no native kernel.")
    return Badge(kind, VERDICT_KINDS[kind].word)
