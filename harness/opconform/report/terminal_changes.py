"""A comparison as lines for a terminal or a log."""

from collections import Counter, defaultdict
from typing import get_args

from rich.console import Console

from opconform.report.terminal import say
from opconform.report.text import counted
from opconform.results.changes import REGRESSIONS, Change, Comparison, Kind
from opconform.results.model import Benchmark

_MOST_LINES = 40


def print_comparison(console: Console, comparison: Comparison) -> None:
    for warning in comparison.warnings:
        say(console, ("Warning", "yellow"), f": {warning}")
    for kind in get_args(Kind):
        _print_kind(console, kind, [change for change in comparison.changes if change.kind == kind])
    compared = f"{counted(comparison.checks, 'check')} and {counted(comparison.timings, 'timing')} compared"
    counts = Counter(change.kind for change in comparison.changes)
    if comparison.has_regressed:
        found = ", ".join(f"{kind} ({counts[kind]:,})" for kind in REGRESSIONS if counts[kind])
        say(console, ("Regressed", "bold red"), f": {found}; {compared}.")
    elif comparison.checks or comparison.timings:
        unsettled = f" More --rounds would settle {counted(counts['unsettled'], 'timing')}." * bool(
            counts["unsettled"]
        )
        say(console, ("No regression", "bold green"), f": {compared}.{unsettled}")
    else:
        say(console, ("Nothing was compared", "bold yellow"), ".")


def _print_kind(console: Console, kind: Kind, changes: list[Change]) -> None:
    """One line for all the dtypes of a call."""
    lines: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        row = change.row
        call = (
            f"{row.op} · {row.workload}"
            if isinstance(row, Benchmark)
            else f"{row.op}({', '.join(row.storage)})"
        )
        lines[f"{row.backend} · {call}"].append(change)
    style = "bold red" if kind in REGRESSIONS else "yellow" if kind == "unsettled" else "green"
    for title, group in list(lines.items())[:_MOST_LINES]:
        dtypes = ", ".join(dict.fromkeys(change.row.dtype for change in group))
        say(console, (kind.upper(), style), f"  {title}", dtypes and f" · {dtypes}", f"\n  {group[0].detail}")
    if len(lines) > _MOST_LINES:
        say(console, (kind.upper(), style), f"  and {len(lines) - _MOST_LINES:,} more")
