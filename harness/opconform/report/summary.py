"""What results come to: one verdict, what is broken, and where each backend stands."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

from opconform.report.cells import TONES, Cell, check_cell, is_ruled
from opconform.report.text import counted
from opconform.results.model import FAILING, BackendEntry, Check, Failure, KnownFailureEntry, Results
from opconform.results.outcome import shortfall
from opconform.results.shards import why_incomplete
from opconform.results.unchecked import unchecked


@dataclass(frozen=True)
class Standing:
    entry: BackendEntry
    tones: dict[str, int]
    """The checks that count for or against it, in the order of `TONES`."""
    cases: int
    known: list[KnownFailureEntry]
    """Those that still fail."""


def backends_of(results: Results) -> list[BackendEntry]:
    """A results file from another tool may name backends only in its rows."""
    listed = {entry.name: entry for entry in results.backends}
    groups = results.checks, results.not_run, results.benchmarks, results.failures, results.known_failures
    names = dict.fromkeys([*(row.backend for rows in groups for row in rows), *listed])
    return [listed.get(name) or BackendEntry(name=name) for name in names]


def standings(results: Results) -> list[Standing]:
    tones: dict[str, Counter[str]] = defaultdict(Counter)
    cases = Counter[str]()
    for unit in filter(is_ruled, (*results.checks, *results.not_run)):
        tones[unit.backend][check_cell(unit).tone] += 1
    for check in results.checks:
        cases[check.backend] += check.cases
    return [
        Standing(
            entry,
            {tone: tones[entry.name][tone] for tone in TONES if tones[entry.name][tone]},
            cases[entry.name],
            [known for known in results.known_failures if known.backend == entry.name and known.still_fails],
        )
        for entry in backends_of(results)
    ]


def all_failures(results: Results) -> list[Failure]:
    """With an entry too for each failing row that has none, such as a wrong result of a workload."""
    ids = {failure.id for failure in results.failures}
    orphans: dict[Hashable, Failure] = {}
    for row in results.rows():
        if row.status in FAILING and not (isinstance(row, Check) and row.failure in ids):
            request = "" if isinstance(row, Check) else f"workload {row.workload}"
            failure = Failure(
                id="",
                backend=row.backend,
                op=row.op,
                storage=row.storage,
                status=row.status,  # type: ignore[arg-type]
                kind="",
                request=request,
                message=row.reason or "The results give no reason.",
            )
            key = (row.backend, row.op, *row.storage, request, row.status, row.reason)
            dtypes = orphans.setdefault(key, failure).dtypes
            dtypes += [row.dtype] if row.dtype and row.dtype not in dtypes else []
    turns: dict[str, count[int]] = defaultdict(count)
    # Backends take turns, so that the first few speak for all.
    return sorted([*results.failures, *orphans.values()], key=lambda failure: next(turns[failure.backend]))


def strict_failure(results: Results) -> str | None:
    """Why `--strict` fails results, apart from their failures."""
    kinds = Counter(
        filter(None, (shortfall(check) for check in results.checks if check.status not in FAILING))
    )
    listed = ", ".join(f"{amount:,} {kind}" for kind, amount in kinds.items())
    return f"{counted(kinds.total(), 'check')} failed in strict mode: {listed}" if kinds else None


def verdict(results: Results, strict: bool = False) -> Cell:
    if failing := [row for row in results.rows() if row.status in FAILING]:
        checks = sum(isinstance(row, Check) for row in failing)
        amounts = {"check": checks, "workload": len(failing) - checks}
        what = " and ".join(counted(amount, noun) for noun, amount in amounts.items() if amount)
        return Cell("fail", f"{what} failed, from {counted(len(all_failures(results)), 'cause')}")
    if strict and (sentence := strict_failure(results)):
        return Cell("fail", sentence)
    if not results.complete or results.not_run:
        return Cell("none", "Incomplete: nothing failed, but not everything ran")
    passed = [check for check in results.checks if (check.status, check.served) == ("pass", "native")]
    if passed and unchecked(results):
        return Cell("none", "Nothing failed, but not everything was checked")
    if (known := sum(check.status == "known" for check in results.checks)) and not unchecked(results):
        return Cell("known", f"No new failure; {counted(known, 'check')} with known failures")
    if not results.checks and any(row.median_s for row in results.benchmarks):
        return Cell("none", "Timed, with no conformance check")
    if not passed:
        return Cell(
            "none", "No kernel passed a conformance check" if results.checks else "Nothing was checked"
        )
    if all(check.emulated for check in passed):
        return Cell("emulated", "Every kernel that was checked passed, under emulation")
    if any(check.conventions for check in passed):
        return Cell("convention", "Every kernel that was checked passed, some by convention")
    return Cell("pass", "Every kernel that was checked passed")


def incompleteness(results: Results) -> str:
    """Another shard's operator is listed whole, with no dtype."""
    amounts = Counter("check" if unit.dtype else "operator" for unit in results.not_run)
    missing = " and ".join(counted(amount, noun) for noun, amount in sorted(amounts.items()))
    return f"{why_incomplete(results.runs)}." + f" {missing} did not run." * bool(missing)


def gaps(results: Results) -> list[str]:
    """What the results do not cover, in sentences."""
    is_incomplete = not results.complete or bool(results.not_run)
    return [f"Incomplete: {incompleteness(results)}"] * is_incomplete + unchecked(results)
