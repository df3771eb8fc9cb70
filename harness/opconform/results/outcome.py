"""What a run comes to: its exit status, and its speed in one figure."""

import statistics
from collections.abc import Collection, Iterable

from opconform.results.model import FAILING, Benchmark, Check, Results


def lacks_native_kernel(check: Check) -> bool:
    """A native rule that the harness had to serve with the dense kernel."""
    return check.served == "fallback" and check.rule is not None


def is_shortfall(check: Check) -> bool:
    """What `--strict` does not forgive."""
    return (
        check.status in ("known", "unsupported")
        or bool(check.declined or check.conventions)
        or lacks_native_kernel(check)
    )


def idle_backends(results: Results, named: Collection[str]) -> list[str]:
    """The named backends on which nothing ran."""
    ran = {check.backend for check in results.checks if check.status in ("pass", "known", *FAILING)}
    ran |= {row.backend for row in results.benchmarks if row.median_s is not None}
    return [name for name in named if name not in ran]


def exit_status(results: Results, named: Collection[str], strict: bool = False) -> int:
    if any(row.status in FAILING for row in results.rows()) or (
        strict and any(map(is_shortfall, results.checks))
    ):
        return 1
    return 3 if not results.complete or idle_backends(results, named) else 0


def withhold_from_wrong_kernels(timed: Results, checked: Results) -> None:
    """A kernel that failed its check gets no speed-up, even if it was right on the workload."""
    failed = {
        (check.backend, check.op, tuple(check.storage), check.dtype)
        for check in checked.checks
        if check.status in FAILING
    }
    for row in timed.benchmarks:
        if row.speedup and (row.backend, row.op, tuple(row.storage), row.dtype) in failed:
            row.speedup, row.reason = None, "no speed-up is given, as this kernel failed its check"


def mean_speedups(benchmarks: Iterable[Benchmark]) -> dict[str, tuple[float, int]]:
    """By backend: the geometric mean of its speed-ups, and over how many workloads."""
    ratios: dict[str, list[float]] = {}
    for row in benchmarks:
        if row.speedup and row.speedup > 0 and row.backend != row.baseline:
            ratios.setdefault(row.backend, []).append(row.speedup)
    return {backend: (statistics.geometric_mean(found), len(found)) for backend, found in ratios.items()}
