"""What broke or slowed between two sets of results."""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from opconform.results.model import FAILING, Benchmark, Check, Failure, Results
from opconform.results.ratios import Ratio, independent_ratio, paired_ratio

RISK = 0.05
"""Of calling any one of all the workloads slower when none is."""

Kind = Literal[
    "new failure",
    "different failure",
    "lost coverage",
    "slowdown",
    "unsettled",
    "speed-up",
    "fixed",
    "new coverage",
]
REGRESSIONS: tuple[Kind, ...] = ("new failure", "different failure", "lost coverage", "slowdown")


@dataclass(frozen=True)
class Change:
    kind: Kind
    row: Check | Benchmark
    detail: str


@dataclass
class Comparison:
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    checks: int = 0
    timings: int = 0
    """How many of each were in both."""
    incomparable: int = 0
    """Timings that were in both, and say nothing of each other."""

    @property
    def has_regressed(self) -> bool:
        return any(change.kind in REGRESSIONS for change in self.changes)


def compare(old: Results, new: Results, pairs: Mapping[str, str], threshold: float) -> Comparison:
    """`pairs` gives each backend's name in `new`, by its name in `old`. Both may be one interleaved run."""
    comparison = Comparison(warnings=list(_machine_warnings(old, new)))
    failures = [{failure.id: failure for failure in one.failures} for one in (old, new)]
    timed = []
    for before, after in _matched(old, new, pairs):
        if isinstance(before or after, Check):
            comparison.checks += bool(before and after and after.cases)  # type: ignore[union-attr]
        if change := _verdict_change(before, after, failures):
            comparison.changes.append(change)
        elif (
            isinstance(before, Benchmark)
            and isinstance(after, Benchmark)
            and before.median_s
            and after.median_s
            and not (before.reason or after.reason)  # The speed of a kernel that failed elsewhere is no news.
        ):
            if obstacle := _incomparable(before, after, old, new):
                comparison.incomparable += 1
                comparison.warnings += [obstacle] * (obstacle not in comparison.warnings)
            else:
                timed.append((before, after))
    comparison.timings = len(timed)
    for before, after in timed:
        if change := _speed_change(before, after, old, new, threshold, RISK / len(timed)):
            comparison.changes.append(change)
    return comparison


Row = Check | Benchmark | None


def _matched(old: Results, new: Results, pairs: Mapping[str, str]) -> Iterator[tuple[Row, Row]]:
    for was, now in pairs.items():
        before, after = (
            {_key(row): row for row in one.rows() if row.backend == name}
            for one, name in ((old, was), (new, now))
        )
        for key in before | after:
            yield before.get(key), after.get(key)


def _key(row: Check | Benchmark) -> Hashable:
    if isinstance(row, Check):
        return "check", row.op, tuple(row.storage), row.dtype, row.rule, row.arity, row.variant
    return "bench", row.op, row.workload


def _verdict_change(before: Row, after: Row, failures: list[dict[str, Failure]]) -> Change | None:
    was, now = (row.status if row else "absent" for row in (before, after))
    if after and now in FAILING:
        if not before or was not in FAILING:
            return Change("new failure", after, f"{now}, was {was}: {after.reason}")
        if _cause(before, failures[0]) != _cause(after, failures[1]):
            return Change("different failure", after, f"{now}: {after.reason}; was {was}: {before.reason}")
        return None
    if not before or was in ("unsupported", "unavailable"):
        return (
            Change("new coverage", after, f"{now}, was {was}") if after and now in ("pass", "known") else None
        )
    if not after or now in ("unsupported", "unavailable"):
        # A backend that did not import has one row for each operator, which no later row matches.
        is_stand_in = isinstance(before, Check) and not before.dtype
        return None if is_stand_in else Change("lost coverage", after or before, f"{now}, was {was}")
    if was == "pass" and now == "known":
        return Change("new failure", after, f"known, was pass: {after.reason}")
    if (
        isinstance(before, Check)
        and isinstance(after, Check)
        and was == "pass"
        and (loss := _loss(before, after))
    ):
        return Change("lost coverage", after, loss)
    if isinstance(before, Benchmark) and isinstance(after, Benchmark) and not after.repeats(before):
        return None
    return Change("fixed", after, f"pass, was {was}") if now == "pass" != was else None


def _cause(row: Check | Benchmark, failures: dict[str, Failure]) -> Hashable:
    """What stays the same for one fault from seed to seed."""
    failure = failures.get(row.failure or "") if isinstance(row, Check) else None
    if failure is None:
        return row.status
    raised = failure.message.partition(":")[0] if failure.kind == "exception" else ""
    return (
        row.status,
        failure.family,
        raised,
        failure.request,
        re.sub(r"[-+]?[\d.]+(e[-+]?\d+)?", "", failure.condition),
    )


def _loss(before: Check, after: Check) -> str | None:
    """In words, how a pass covers less than the earlier pass did."""
    if (before.served, after.served) == ("native", "fallback"):
        return "served by the dense fallback, was native"
    if after.emulated and not before.emulated:
        return "emulated, was run on its device"
    if after.served != before.served:
        return None
    if added := sorted(set(after.conventions) - set(before.conventions)):
        return f"relies on a new convention: {added[0]}"
    if after.declined and not before.declined:
        return after.reason or "declines cases"
    if narrowed := [
        term for term in _terms(after) if term not in _terms(before) and not term.endswith(" only")
    ]:
        return f"claims less: {'; '.join(narrowed)}"
    if (
        before.coverage
        and after.coverage
        and (gone := set(before.coverage.requests) - set(after.coverage.requests))
    ):
        return f"no case has the request {', '.join(sorted(gone))} any more"
    return f"{after.cases:,} cases, was {before.cases:,}" if after.cases < before.cases / 2 else None


def _terms(check: Check) -> list[str]:
    return re.split(r"; | \| ", check.claim) if check.claim else []


def _incomparable(before: Benchmark, after: Benchmark, old: Results, new: Results) -> str | None:
    if before.host != after.host:
        return "Timings from different hosts are not compared."
    if (before.inputs, before.dtype, before.device) != (after.inputs, after.dtype, after.device):
        return "Workloads whose inputs or devices differ are not compared."
    if len({run.threads for one in (old, new) for run in one.runs if run.threads}) > 1:
        return "Timings with different numbers of threads are not compared."
    return None


def _speed_change(
    before: Benchmark, after: Benchmark, old: Results, new: Results, threshold: float, risk: float
) -> Change | None:
    was, now = (row.samples_s or [row.median_s or 0] for row in (before, after))
    ratios = [paired_ratio(now, was, risk) if old is new else independent_ratio(now, was, risk)]
    # Between two runs the whole machine may have changed its pace. Another backend then changed with it.
    first, second = _rivals(before, old), _rivals(after, new)
    yardstick = next((name for name in first if name in second and old is not new), None)
    if yardstick:
        ratios.append(
            independent_ratio(_relative(after, second[yardstick]), _relative(before, first[yardstick]), risk)
        )
    limit, estimate = 1 + threshold, ratios[0].estimate
    if 1 / limit <= estimate <= limit:
        return None
    detail = f"takes {estimate:.2f}× as long" + "".join(
        f" ({low:.2f}–{high:.2f})" for low, high in filter(None, [ratios[0].interval])
    )
    if ratios[0].interval is None:  # With so few samples, they must not even come close.
        is_clear = min(now) > max(was) * limit or min(was) > max(now) * limit
    else:
        is_clear = all(_is_past(ratio, limit, estimate > 1) for ratio in ratios)
    if is_clear:
        return Change("slowdown" if estimate > 1 else "speed-up", after, detail)
    moved = (
        _is_past(ratios[0], limit, True)
        and f", but {ratios[-1].estimate:.2f}× against {yardstick} in the same runs"
    )
    return Change("unsettled", after, detail + (moved or ", which may be noise")) if estimate > 1 else None


def _is_past(ratio: Ratio, limit: float, upward: bool) -> bool:
    low, high = ratio.interval or (1, 1)
    return low > 1 and ratio.estimate > limit if upward else high < 1 and ratio.estimate < 1 / limit


def _rivals(row: Benchmark, results: Results) -> dict[str, Benchmark]:
    """The other backends of the same rounds, the baseline first."""
    return {
        other.backend: other
        for other in results.benchmarks
        if other is not row
        and (other.workload, other.op, other.host) == (row.workload, row.op, row.host)
        and len(other.samples_s) == len(row.samples_s) > 0
    }


def _relative(row: Benchmark, other: Benchmark) -> list[float]:
    return [own / max(theirs, 1e-12) for own, theirs in zip(row.samples_s, other.samples_s, strict=True)]


def _machine_warnings(old: Results, new: Results) -> Iterator[str]:
    if not (old.runs and new.runs):
        return
    was, now = (one.runs[-1].machine for one in (old, new))
    if (was.host, was.cpu, was.cores, was.system) != (now.host, now.cpu, now.cores, now.system):
        first, second = (f"{one.host} ({one.cpu}, {one.cores} cores)" for one in (was, now))
        yield f"The machines differ: {first}, and {second}."
    if moved := [
        f"{name} {was.versions[name]} → {version}"
        for name, version in now.versions.items()
        if was.versions.get(name, version) != version
    ]:
        yield f"Versions differ: {', '.join(moved)}."


def pair_backends(old: Results, new: Results) -> dict[str, str]:
    """Pair backends by name. If one went and one came, they are taken for each other."""
    before, after = (list(dict.fromkeys(row.backend for row in one.rows())) for one in (old, new))
    gone, come = (
        [name for name in before if name not in after],
        [name for name in after if name not in before],
    )
    if len(gone) == len(come) == 1:
        return {name: come[0] if name in gone else name for name in before}
    return {name: name for name in (*before, *come)}
