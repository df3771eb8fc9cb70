"""The overall verdict, what the results leave out, and the totals of each backend."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from opconform.report.badges import VERDICT_KINDS, Badge, check_badge, combined_kind, counts_for_backend
from opconform.report.failures import FailureList
from opconform.report.matrix import Matrix
from opconform.report.text import counted
from opconform.results.model import FAILING, BackendEntry, Check, KnownFailureEntry, Results
from opconform.results.outcome import shortfall
from opconform.results.shards import why_incomplete
from opconform.results.unchecked import unchecked


@dataclass(frozen=True)
class BackendSummary:
    entry: BackendEntry
    operators: dict[str, int]
    """How many of the results' operators have each kind of verdict. Empty for a mere baseline."""
    checks: dict[str, int]
    """The same for the checks that count for or against it."""
    cases: int
    known: list[KnownFailureEntry]
    """Its known failures that still fail."""


def backends_of(results: Results) -> list[BackendEntry]:
    """A results file from another tool may name backends only in its rows."""
    listed = {entry.name: entry for entry in results.backends}
    groups = results.checks, results.not_run, results.benchmarks, results.failures, results.known_failures
    names = dict.fromkeys([*(row.backend for rows in groups for row in rows), *listed])
    return [listed.get(name) or BackendEntry(name=name) for name in names]


def backend_summaries(results: Results, matrix: Matrix) -> list[BackendSummary]:
    checks: dict[str, list[str]] = defaultdict(list)
    cases = Counter[str]()
    for unit in filter(counts_for_backend, (*results.checks, *results.not_run)):
        checks[unit.backend].append(check_badge(unit).kind)
    for check in results.checks:
        cases[check.backend] += check.cases
    return [
        BackendSummary(
            entry,
            _tally(
                combined_kind([matrix.badge(op, entry.name).kind for op in ops])
                for ops in matrix.directions.values()
                if entry.name in matrix.backends or not entry.available
            ),
            _tally(checks[entry.name]),
            cases[entry.name],
            [known for known in results.known_failures if known.backend == entry.name and known.still_fails],
        )
        for entry in backends_of(results)
    ]


def _tally(kinds: Iterable[str]) -> dict[str, int]:
    counts = Counter(kinds)
    return {kind: counts[kind] for kind in VERDICT_KINDS if counts[kind]}


def never_checked(matrix: Matrix) -> str:
    """A sentence on the operators that the results name, but that no backend was checked on."""
    total = len(matrix.directions)
    missing = sum(
        all("unchecked" in matrix.row_flags(op) for op in ops) for ops in matrix.directions.values()
    )
    return f"{missing:,} of {counted(total, 'operator')} had no conformance check." if missing else ""


def strict_failure(results: Results) -> str | None:
    """Why `--strict` fails results, apart from their failures."""
    kinds = Counter(
        filter(None, (shortfall(check) for check in results.checks if check.status not in FAILING))
    )
    listed = ", ".join(f"{amount:,} {kind}" for kind, amount in kinds.items())
    return f"{counted(kinds.total(), 'check')} failed in strict mode: {listed}" if kinds else None


def verdict(results: Results, strict: bool = False) -> Badge:
    if failing := [row for row in results.rows() if row.status in FAILING]:
        checks = sum(isinstance(row, Check) for row in failing)
        amounts = {"check": checks, "workload": len(failing) - checks}
        what = " and ".join(counted(amount, noun) for noun, amount in amounts.items() if amount)
        return Badge("fail", f"{what} failed, from {counted(len(FailureList(results).entries), 'cause')}")
    if strict and (sentence := strict_failure(results)):
        return Badge("fail", sentence)
    if not results.complete or results.not_run:
        return Badge("none", "Incomplete: nothing failed, but not everything ran")
    passed = [check for check in results.checks if (check.status, check.served) == ("pass", "native")]
    has_gaps = bool(unchecked(results))
    if passed and has_gaps:
        return Badge("none", "Nothing failed, but not everything was checked")
    if (known := sum(check.status == "known" for check in results.checks)) and not has_gaps:
        return Badge("known", f"No new failure; {counted(known, 'check')} with known failures")
    if not results.checks and any(row.median_s for row in results.benchmarks):
        return Badge("timed", "Timed, with no conformance check")
    if not passed:
        return Badge(
            "none", "No kernel passed a conformance check" if results.checks else "Nothing was checked"
        )
    if all(check.emulated for check in passed):
        return Badge("emulated", "Every kernel that was checked passed, under emulation")
    if results.benchmarks and Matrix(results).only_timed():
        return Badge("timed", "Nothing failed, but some kernels were only timed")
    if any(check.conventions for check in passed):
        return Badge("convention", "Every kernel that was checked passed, some by convention")
    return Badge("pass", "Every kernel that was checked passed")


def incompleteness(results: Results) -> str:
    """Why the results are incomplete, and how much did not run."""
    # An operator that belongs to another shard is listed once, with no dtype.
    amounts = Counter("check" if unit.dtype else "operator" for unit in results.not_run)
    missing = " and ".join(counted(amount, noun) for noun, amount in sorted(amounts.items()))
    return f"{why_incomplete(results.runs)}." + f" {missing} did not run." * bool(missing)


def gaps(results: Results) -> list[str]:
    """What the results do not cover, in sentences."""
    is_incomplete = not results.complete or bool(results.not_run)
    return [f"Incomplete: {incompleteness(results)}"] * is_incomplete + unchecked(results)
