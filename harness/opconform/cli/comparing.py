"""What `compare` does."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from opconform.cli.running import Command
from opconform.errors import InputError
from opconform.report.terminal import new_console, print_failure, say
from opconform.report.terminal_changes import print_comparison
from opconform.results.changes import RISK, Comparison, compare, pair_backends
from opconform.results.model import Results
from opconform.results.storage import read_results

_SPARE_ROUNDS = 12


def run_comparison(
    old: str, new: str, threshold: float, only: str | None, out: Path, given: dict[str, Any]
) -> int:
    are_files = [_is_results_file(name) for name in (old, new)]
    if any(are_files) and not all(are_files):
        raise InputError(
            f"compare two results files or two backends; only {(new, old)[are_files[0]]} is a results file"
        )
    if all(are_files):
        before, after = (_narrowed(read_results(Path(name)), given["ops"], only) for name in (old, new))
        comparison, is_whole = compare(before, after, pair_backends(before, after), threshold), True
    else:
        comparison, is_whole = _race(old, new, threshold, only, out, given)
    print_comparison(new_console(), comparison)
    if comparison.has_regressed:
        return 1
    return 0 if is_whole and not comparison.incomparable and (comparison.checks or comparison.timings) else 3


def _is_results_file(name: str) -> bool:
    return name.lower().endswith(".json") or (Path(name).is_file() and not name.lower().endswith(".py"))


def _narrowed(results: Results, ops: Sequence[str], only: str | None) -> Results:
    def is_wanted(op: str) -> bool:
        return not ops or op in ops or op.removesuffix(".backward") in ops

    results.checks = [row for row in results.checks if is_wanted(row.op) and only != "bench"]
    results.benchmarks = [row for row in results.benchmarks if is_wanted(row.op) and only != "check"]
    return results


def _race(
    old: str, new: str, threshold: float, only: str | None, out: Path, given: dict[str, Any]
) -> tuple[Comparison, bool]:
    """Compare two backends now. Both get the same cases, and take turns in the same rounds."""
    command = Command(given | {"backends": (old, new), "baseline": old}, out, twice=True, quiet=True)
    tasks = [] if only == "check" else command.tasks(must_match=only == "bench")
    if only != "bench":
        command.check(is_last=not tasks)
    if tasks and command.results.complete:
        # With fewer rounds, no outcome would be rare enough for the corrected confidence.
        command.bench(tasks, least_rounds=math.ceil(math.log2(2 * len(tasks) / RISK)) + _SPARE_ROUNDS)
    results, names = command.results, command.names
    console = new_console()
    for failure in (failure for failure in results.failures if failure.backend == names[1]):
        print_failure(console, failure)
    say(console, f"Results, with seed {given['seed']}: {out}")
    return compare(results, results, {names[0]: names[1]}, threshold), results.complete
