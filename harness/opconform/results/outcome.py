"""What a run comes to: its exit status, and its speed in one figure."""

import statistics
from collections.abc import Hashable, Iterable

from opconform.results.model import FAILING, Benchmark, Ceiling, Check, Results
from opconform.results.ratios import paired_ratio
from opconform.results.shards import did_its_share
from opconform.results.unchecked import unchecked


def lacks_native_kernel(check: Check) -> bool:
    """A native rule that the harness had to serve with the dense kernel."""
    return check.served == "fallback" and check.rule is not None


def shortfall(check: Check) -> str | None:
    """Why `--strict` fails this check, or None if it does not."""
    if check.status in ("known", "unsupported"):
        return check.status
    if lacks_native_kernel(check):
        return "without a native kernel"
    return "with declined cases" if check.declined else "by convention" if check.conventions else None


def exit_status(results: Results, strict: bool = False) -> int:
    if any(row.status in FAILING for row in results.rows()) or (
        strict and any(map(shortfall, results.checks))
    ):
        return 1
    return 3 if not did_its_share(results) or unchecked(results) else 0


def kernel_key(row: Benchmark | Check) -> Hashable:
    return row.backend, row.op, row.dtype, *row.storage


def wrong_kernels(results: Results) -> set[Hashable]:
    """A crash or a timeout on a workload may come from its size alone, and says nothing of the others."""
    failed = {kernel_key(check) for check in results.checks if check.status in FAILING}
    return failed | {kernel_key(row) for row in results.benchmarks if row.status == "fail"}


def withhold_from_wrong_kernels(timed: Results, checked: Results) -> None:
    """A kernel that failed its check or another workload gets no speed-up, even where it was right."""
    failed = wrong_kernels(checked) | wrong_kernels(timed)
    for row in timed.benchmarks:
        if row.speedup and kernel_key(row) in failed:
            row.speedup = row.speedup_interval = row.verdict = None
            row.reason = "no speed-up is given, as this kernel failed elsewhere"


def mean_speedups(benchmarks: Iterable[Benchmark]) -> dict[str, tuple[float, int]]:
    """By backend: the geometric mean of its speed-ups, and over how many workloads."""
    ratios: dict[str, list[float]] = {}
    for row in benchmarks:
        if row.speedup and row.speedup > 0 and row.backend != row.baseline and not row.sweep:
            ratios.setdefault(row.backend, []).append(row.speedup)
    return {backend: (statistics.geometric_mean(found), len(found)) for backend, found in ratios.items()}


def leads(benchmarks: Iterable[Benchmark], backend: str) -> list[tuple[Benchmark, Benchmark, float]]:
    """For each workload: its row, that of the fastest other backend, and its speed-up over that one."""
    races: dict[tuple[str, str, str], list[Benchmark]] = {}
    for row in benchmarks:
        if row.samples_s and not row.reason and not row.sweep:
            races.setdefault((row.op, row.workload, row.host), []).append(row)
    found = []
    for rows in races.values():
        for own in (row for row in rows if row.backend == backend and len(rows) > 1):
            ratios = [
                (own, row, paired_ratio(row.samples_s, own.samples_s).estimate)
                for row in rows
                if row is not own
            ]
            found.append(min(ratios, key=lambda entry: entry[2]))
    return found


def least_seconds(row: Benchmark, ceiling: Ceiling) -> float:
    """The least time that a workload's bytes and flops allow.

    The inputs have just been written, so as many bytes as the cache holds may come from it. Products of
    types narrower than float32 can run on faster units than the one that was measured.
    """
    cached = min(row.bytes or 0, ceiling.cache_bytes or 0)
    moving = ((row.bytes or 0) - cached) / ceiling.bytes_per_s
    moving += cached / max(ceiling.bytes_per_s, ceiling.cached_bytes_per_s or 0)
    if ceiling.flops_per_s and row.dtype in ("float32", "float64"):
        return max(moving, (row.flops or 0) / ceiling.flops_per_s)
    return moving


def share_of_ceiling(row: Benchmark, ceiling: Ceiling) -> float | None:
    """The least possible time over the time that it took."""
    if not (row.median_s and row.bytes and ceiling.bytes_per_s > 0):
        return None
    return least_seconds(row, ceiling) / row.median_s
