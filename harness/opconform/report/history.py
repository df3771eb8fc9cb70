"""Several results files merged into one, and what changed from each to the next."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from opconform.report.badges import check_badge
from opconform.report.run_labels import with_run_labels, workload_key
from opconform.report.text import counted
from opconform.report.workload_timings import is_timed, seconds
from opconform.results.changes import compare
from opconform.results.model import FAILING, Benchmark, Check, Results, Unit
from opconform.results.outcome import kernel_key, withhold_from_wrong_kernels, wrong_kernels
from opconform.results.ratios import Ratio, independent_ratio
from opconform.results.storage import merge, unit_key

ChangeKind = Literal["broke", "unproven", "lost", "fixed", "changed"]
CHANGE_WORDS: dict[ChangeKind, str] = {
    "broke": "broke",
    "unproven": "not shown to be fixed",
    "lost": "lost coverage",
    "fixed": "fixed",
    "changed": "changed",
}
"""The worst first."""
STEADY = "no clear change"

_THRESHOLD = 0.1


@dataclass(frozen=True)
class StatusChange:
    kind: ChangeKind
    """`unproven` is a later pass that may not have met the counterexample, so the failure stands."""
    backend: str
    op: str
    before: str
    after: str


@dataclass(frozen=True)
class TimingChange:
    rows: list[Benchmark]
    """The timings of one backend and workload on one host, the oldest first."""
    speedup: Ratio
    """The speed-up of the last timing over the one before it."""
    verdict: str
    """The verdict of `opconform compare`, which allows for the number of workloads and for drift."""


@dataclass(frozen=True)
class Changes:
    statuses: dict[StatusChange, int]
    """How many checks each change applies to, the worst change first."""
    timings: list[TimingChange]
    """The worst first."""

    def __bool__(self) -> bool:
        return bool(self.statuses or self.timings)

    @property
    def headline(self) -> str:
        checks = Counter[str]()
        for change, count in self.statuses.items():
            checks[CHANGE_WORDS[change.kind]] += count
        timings = Counter(change.verdict for change in self.timings)
        parts = [f"{counted(count, 'check')} {word}" for word, count in checks.items()]
        parts += [counted(timings[word], word) for word in ("slowdown", "speed-up") if timings[word]]
        return f"since the earlier runs: {', '.join(parts) or STEADY}"


NO_CHANGES = Changes({}, [])


def combine(parts: Sequence[Results]) -> tuple[Results, Changes]:
    """The files count in the order in which they were run, if all say when. Backends keep the order given."""
    places = list(dict.fromkeys(check.backend for part in parts for check in part.checks))
    if all(part.runs for part in parts):
        parts = sorted(parts, key=lambda part: max(run.started for run in part.runs))
    parts = _without_absent_rivals([with_run_labels(part) for part in parts])
    if sum(bool(part.benchmarks) for part in parts) > 1:
        parts = [_with_hosts(part, f"unnamed {number}") for number, part in enumerate(parts, 1)]
    latest = _StandingChecks()
    for part in parts:
        latest.add(part)
    results = merge([latest.standing(part) for part in parts])
    results.replaced_benchmarks = _replaced_rivals(parts, results.benchmarks)
    results.ceilings = list({(c.host, c.device, c.run): c for part in parts for c in part.ceilings}.values())
    withhold_from_wrong_kernels(results, results)
    results.checks.sort(key=lambda check: places.index(check.backend))
    loaded = {entry.name: entry for part in parts for entry in part.backends if entry.available}
    results.backends = [
        loaded.get(entry.name, entry) if entry.name in latest.ran and not entry.available else entry
        for entry in results.backends
    ]
    statuses = Counter(
        sorted(latest.changes.values(), key=lambda change: list(CHANGE_WORDS).index(change.kind))
    )
    return results, Changes(statuses, _timing_changes(parts))


def _with_hosts(part: Results, name: str) -> Results:
    """Two files that name no host may come from different hosts, so each gets a name of its own."""
    named = {
        field: [one if one.host else one.model_copy(update={"host": name}) for one in getattr(part, field)]
        for field in ("benchmarks", "replaced_benchmarks", "ceilings")
    }
    return part.model_copy(update=named)


def _without_absent_rivals(parts: Sequence[Results]) -> list[Results]:
    """That a backend did not load in one run takes nothing from its timing in another."""
    ran = {(row.backend, workload_key(row)) for part in parts for row in part.benchmarks if is_timed(row)}

    def is_kept(row: Benchmark) -> bool:
        return row.status != "unavailable" or (row.backend, workload_key(row)) not in ran

    return [part.model_copy(update={"benchmarks": list(filter(is_kept, part.benchmarks))}) for part in parts]


def _replaced_rivals(parts: Sequence[Results], standing: Sequence[Benchmark]) -> list[Benchmark]:
    """The timings that a later run replaced, but that shared their rounds with a row that still stands."""
    shown = {(row.run, workload_key(row)) for row in standing if row.status in ("pass", *FAILING)}
    rows = {
        (row.run, workload_key(row), row.backend): row
        for part in parts
        for row in (*part.benchmarks, *part.replaced_benchmarks)
        if is_timed(row) and (row.run, workload_key(row)) in shown
    }
    for row in standing:
        rows.pop((row.run, workload_key(row), row.backend), None)
    return list(rows.values())


class _StandingChecks:
    """It takes the files in order, and keeps for each unit the check that the report will show."""

    def __init__(self) -> None:
        self.changes: dict[Hashable, StatusChange] = {}
        self.ran: dict[str, set[str]] = defaultdict(set)
        """By backend: the operators for which it was available in some file."""
        self._latest: dict[Hashable, tuple[Check, Results]] = {}
        self._replaced: set[int] = set()

    def add(self, part: Results) -> None:
        pairs = list(self._repeated(part))
        # A failure has one counterexample for all its dtypes, so passing that clears them all.
        replayed = {
            (id(origin), before.failure)
            for _, before, origin, after in pairs
            if after.status == "pass" and after.coverage and "saved" in after.coverage.classes
        }
        for key, before, origin, after in pairs:
            is_retried = _is_retried(origin, part, (id(origin), before.failure) in replayed)
            if kind := _change_kind(before, after, is_retried):
                self.changes[key] = StatusChange(kind, before.backend, before.op, _word(before), _word(after))
            if before.status in FAILING and kind in ("unproven", "lost"):
                self._replaced.add(id(after))
            else:
                self._replaced.add(id(before))
                self._latest.pop(key, None)
        for check in part.checks:
            if id(check) not in self._replaced:
                self._latest[unit_key(check)] = check, part
            if check.status != "unavailable":
                self.ran[check.backend].add(check.op)

    def _repeated(self, part: Results) -> Iterator[tuple[Hashable, Check, Results, Check]]:
        """Each earlier check that `part` speaks of: its key, itself, its file, and the later check."""
        later = {unit_key(check): check for check in part.checks}
        # A backend that does not load has one row for a whole operator, and any real check answers it.
        for (backend, op), check in {(c.backend, c.op): c for c in part.checks if c.dtype}.items():
            later.setdefault(unit_key(Unit(backend=backend, op=op)), check)
        return ((key, *self._latest[key], check) for key, check in later.items() if key in self._latest)

    def standing(self, part: Results) -> Results:
        """The file without the checks that a later file replaced, or that were unavailable only here."""
        checks = [
            check
            for check in part.checks
            if id(check) not in self._replaced
            and not (check.status == "unavailable" and check.op in self.ran.get(check.backend, ()))
        ]
        gone = {check.failure for check in part.checks} - {check.failure for check in checks}
        failures = [failure for failure in part.failures if failure.id not in gone]
        redone = {(c.backend, c.op) for c in part.checks} - {(c.backend, c.op) for c in checks}
        known = [entry for entry in part.known_failures if (entry.backend, entry.op) not in redone]
        return part.model_copy(update={"checks": checks, "failures": failures, "known_failures": known})


def _is_retried(earlier: Results, later: Results, replayed: bool) -> bool:
    """Whether the later run met the case that failed, on the same kind of machine."""
    runs = [run for part in (earlier, later) for run in part.runs if run.command == "check"]
    if not (earlier.runs and later.runs) or len({(run.machine.cpu, run.machine.system) for run in runs}) != 1:
        return False
    return replayed or len({(run.seed, run.profile) for run in runs}) == 1


def _change_kind(before: Check, after: Check, is_retried: bool) -> ChangeKind | None:
    if after.status in FAILING:
        return None if before.status in FAILING else "broke"
    if "unavailable" in (before.status, after.status) and before.status not in FAILING:
        return None
    if before.status in FAILING and not before.dtype and after.dtype:
        return "fixed"
    if _word(before) == _word(after):
        return None
    if after.status not in ("pass", "known") or (before.served, after.served) == ("native", "fallback"):
        return "lost"
    if before.status in FAILING and after.status == "pass":
        return "fixed" if is_retried else "unproven"
    return "changed"


def _word(check: Check) -> str:
    return check_badge(check).label


def _timing_changes(parts: Sequence[Results]) -> list[TimingChange]:
    series: dict[Hashable, list[Benchmark]] = defaultdict(list)
    origins: dict[int, int] = {}
    for number, part in enumerate(parts):
        threads = {run.machine.host: run.threads for run in part.runs if run.command == "bench"}
        wrong = wrong_kernels(part)
        for row in part.benchmarks:
            if is_timed(row) and not row.sweep and kernel_key(row) not in wrong:
                rows = series[row.backend, row.device, workload_key(row), threads.get(row.host)]
                # A merged file repeats the rows of the files that went into it.
                is_new = all((one.median_s, one.samples_s) != (row.median_s, row.samples_s) for one in rows)
                rows += [row] * is_new
                origins[id(row)] = number

    @cache
    def verdicts(earlier: int, later: int) -> dict[int, str]:
        old, new = (Results(runs=parts[at].runs, benchmarks=parts[at].benchmarks) for at in (earlier, later))
        pairs = {row.backend: row.backend for row in new.benchmarks}
        return {id(change.row): change.kind for change in compare(old, new, pairs, _THRESHOLD).changes}

    changes = []
    for rows in (rows for rows in series.values() if len(rows) > 1):
        before, after = (row.samples_s or [seconds(row)] for row in rows[-2:])
        verdict = verdicts(origins[id(rows[-2])], origins[id(rows[-1])]).get(id(rows[-1]), STEADY)
        changes.append(TimingChange(rows, independent_ratio(before, after), verdict))
    return sorted(changes, key=lambda change: change.speedup.estimate)
