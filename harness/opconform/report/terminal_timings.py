"""Benchmarks as lines for a terminal or a log."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.console import Console

from opconform.report.run_labels import workload_key
from opconform.report.speed import timing_groups
from opconform.report.terminal import print_table, say
from opconform.report.text import counted, duration
from opconform.results.model import FAILING, Benchmark, Results
from opconform.results.outcome import leads, mean_speedups

_NOT_TIMED = ("unsupported", "unavailable")
_HEADINGS = (
    "operator",
    "workload",
    "backend",
    "median",
    "speed-up",
    "95% interval",
    "",
    "of ceiling",
    "memory",
)


def print_benchmarks(console: Console, results: Results) -> None:
    rows = [row for row in results.benchmarks if row.status not in _NOT_TIMED]
    if plain := [row for row in rows if not row.sweep]:
        _print_workloads(console, plain, results)
    _print_sweeps(console, [row for row in rows if row.sweep])
    for row in rows:
        if row.status in FAILING:
            say(
                console,
                (row.status.upper(), "bold red"),
                f"  {row.backend} · {row.op} · workload {row.workload}\n  {row.reason}",
            )
    for ceiling in results.ceilings:
        flops = f", {ceiling.flops_per_s / 1e9:,.0f} GFLOP/s" if ceiling.flops_per_s else ""
        say(
            console, f"Ceilings of {ceiling.device}: {ceiling.bytes_per_s / 1e9:,.1f} GB/s from memory{flops}"
        )
    _print_means(console, rows)
    skipped = Counter((row.backend, row.reason) for row in results.benchmarks if row.status in _NOT_TIMED)
    for (backend, reason), count in skipped.items():
        say(console, (backend, "bold"), f": {counted(count, 'workload')} not timed: {reason}")


def _print_workloads(console: Console, rows: Sequence[Benchmark], results: Results) -> None:
    groups = timing_groups(results)
    shares = {
        (workload_key(timings.workload), backend): share
        for group in groups
        for timings in group.workloads
        for backend, share in group.shares_of_ceiling(timings).items()
    }
    cells = (_cells(row, shares.get((workload_key(row), row.backend))) for row in rows)
    print_table(console, _HEADINGS, cells, right=(3, 4, 5, 7, 8))
    say(console, ("A speed-up comes from the ratios within each round, not from the two medians.", "dim"))
    if beaten := sum(len(group.beaten) for group in groups):
        note = (
            f"No share of the ceiling is given for {counted(beaten, 'workload')} with a time below it. "
            "Either the machine was busy when the ceiling was measured, or a kernel needs less work."
        )
        say(console, (note, "dim"))


def _cells(row: Benchmark, share: float | None) -> list[str]:
    if not row.median_s:
        return [row.op, row.workload, row.backend, row.status]
    return [
        row.op,
        row.workload,
        row.backend,
        duration(row.median_s),
        f"{row.speedup:.2f}×" if row.speedup and row.backend != row.baseline else "",
        "{:.2f}–{:.2f}".format(*row.speedup_interval) if row.speedup_interval else "",
        (row.verdict or ("failed elsewhere" if row.reason else ""))
        + " (calls the reference)" * row.calls_reference,
        "" if not share else f"{share:.0%}" if share >= 0.01 else "<1%",
        "" if row.peak_bytes is None else _mebibytes(row.peak_bytes),
    ]


def _mebibytes(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB" if size >= 2**20 else "<1 MiB"


def _print_means(console: Console, rows: Sequence[Benchmark]) -> None:
    baseline = next((row.baseline for row in rows if row.baseline), "")
    means = mean_speedups(rows)
    for backend, (mean, count) in means.items():
        line = f": {mean:.2f}× {baseline} (geometric mean of {counted(count, 'workload')}"
        unsure = sum(
            row.verdict == "inconclusive" for row in rows if row.backend == backend and not row.sweep
        )
        line += f", {unsure} inconclusive)" if unsure else ")"
        if len(means) > 1 and (found := leads(rows, backend)):
            own, rival, least = min(found, key=lambda entry: entry[2])
            lead = statistics.geometric_mean(ratio for _, _, ratio in found)
            line += f"; {lead:.2f}× the fastest other backend"
            line += f", at worst {least:.2f}× {rival.backend} on {own.op} · {own.workload}"
        say(console, (backend, "bold"), line)


def _print_sweeps(console: Console, rows: Sequence[Benchmark]) -> None:
    sweeps: dict[tuple[str, str, str], dict[tuple[str, str], dict[float, float]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    for row in rows:
        if row.sweep and row.median_s:
            sweeps[row.op, row.sweep.name, row.sweep.over][row.backend, row.sweep.form][row.sweep.value] = (
                row.median_s
            )
    for (op, name, over), lines in sweeps.items():
        values = sorted({value for line in lines.values() for value in line})
        labels = [f"{value:.1%}" if over == "density" else f"{value:,.0f}" for value in values]
        say(
            console,
            (f"{op} · {name}", "bold"),
            f", by {'density' if over == 'density' else 'number of cells'}",
        )
        table = (
            [*key, *(duration(lines[key][value]) if value in lines[key] else "" for value in values)]
            for key in sorted(lines)
        )
        print_table(console, ["backend", "form", *labels], table, right=range(2, 2 + len(values)))
        for backend in sorted({backend for backend, _ in lines}):
            sparse, dense = (lines.get((backend, form), {}) for form in ("sparse", "dense"))
            wins = {
                label: sparse[v] < dense[v]
                for v, label in zip(values, labels, strict=True)
                if v in sparse and v in dense
            }
            if wins:
                say(console, f"  {backend}: sparse is ahead {_where(wins)}.")
        console.print()


def _where(wins: dict[str, bool]) -> str:
    ahead = [label for label, is_ahead in wins.items() if is_ahead]
    if len(ahead) in (0, len(wins)):
        return "wherever both were timed" if ahead else "nowhere"
    if ahead == list(wins)[: len(ahead)]:
        return f"up to {ahead[-1]}"
    return f"from {ahead[0]} on" if ahead == list(wins)[-len(ahead) :] else f"at {'; '.join(ahead)}"
