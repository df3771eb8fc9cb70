"""Every failure of the results in one numbered list, and the number that each failing row leads to."""

import shlex
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

from opconform.report.run_labels import label_of, workload_key
from opconform.results.model import FAILING, Benchmark, Check, Failure, Results
from opconform.results.outcome import kernel_key

_GUESSED_COMMAND = (
    "The results do not hold the options of this run. "
    "Add those that it had, such as --scale or --workloads, to get the same sizes."
)


@dataclass(eq=False)
class FailureEntry:
    failure: Failure
    rows: list[Check | Benchmark]
    """The checks that it explains, or its workload."""
    number: int = 0

    @property
    def workload(self) -> Benchmark | None:
        return next((row for row in self.rows if isinstance(row, Benchmark)), None)


class FailureList:
    """A failing row that has no entry in the results, as a workload never has, gets one here."""

    def __init__(self, results: Results) -> None:
        listed = [FailureEntry(failure, []) for failure in results.failures]
        by_id = {entry.failure.id: entry for entry in listed}
        made: dict[Hashable, FailureEntry] = {}
        self._by_row: dict[Hashable, FailureEntry] = {}
        for row in (row for row in results.rows() if row.status in FAILING):
            entry = by_id.get(row.failure) if isinstance(row, Check) and row.failure is not None else None
            if entry is None:
                entry = made.setdefault(_cause(row), FailureEntry(_failure_of(row, results), []))
                entry.failure.dtypes += [row.dtype] * bool(
                    row.dtype and row.dtype not in entry.failure.dtypes
                )
            entry.rows.append(row)
            self._by_row[_row_key(row)] = entry
        # The backends take turns, so that the first few entries show something of each.
        turns: dict[str, count[int]] = defaultdict(count)
        self.entries = sorted([*listed, *made.values()], key=lambda entry: next(turns[entry.failure.backend]))
        self._by_cell: dict[tuple[str, str], list[FailureEntry]] = defaultdict(list)
        for number, entry in enumerate(self.entries, 1):
            entry.number = number
            for op in {entry.failure.op, *(row.op for row in entry.rows)}:
                self._by_cell[op, entry.failure.backend].append(entry)

    def of_backend(self, op: str, backend: str) -> list[FailureEntry]:
        return self._by_cell.get((op, backend), [])

    def of_row(self, row: Check | Benchmark) -> FailureEntry | None:
        """The row's own failure, or for a timed row the one that keeps its kernel from being ranked."""
        if row.status in FAILING:
            return self._by_row.get(_row_key(row))
        entries = self.of_backend(row.op, row.backend)
        return next((one for one in entries if kernel_key(row) in map(kernel_key, one.rows)), None)


def _row_key(row: Check | Benchmark) -> Hashable:
    return (row.failure, _cause(row)) if isinstance(row, Check) else _cause(row)


def _cause(row: Check | Benchmark) -> Hashable:
    workload = None if isinstance(row, Check) else workload_key(row)
    return row.backend, row.op, *row.storage, workload, row.status, row.reason


def _failure_of(row: Check | Benchmark, results: Results) -> Failure:
    failure = Failure(
        id="",
        backend=row.backend,
        op=row.op,
        storage=row.storage,
        status=row.status,  # type: ignore[arg-type]
        kind="",
        message=row.reason or "The results give no reason.",
    )
    if isinstance(row, Benchmark):
        failure.request, failure.error_map = f"workload {row.workload}", row.error_map
        failure.tensors = [("inputs", row.inputs)] * bool(row.inputs)
        failure.replay = row.replay or _guessed_command(row, results)
        if len({other.host for other in results.benchmarks}) > 1:
            failure.clues.append(f"It ran on host {row.host}.")
        failure.clues += [_GUESSED_COMMAND] * (not row.replay)
    return failure


def _guessed_command(row: Benchmark, results: Results) -> str:
    source = next((entry.source for entry in results.backends if entry.name == row.backend), "")
    name = row.sweep.name if row.sweep else row.workload
    # What follows a slash is a pattern or a dtype, which an option added to the name.
    words = ["opconform", "bench", row.op, "--workload", name.partition("/")[0]]
    words += ["--sweep", row.sweep.over] if row.sweep else []
    words += ["--backend", source or row.backend]
    seeds = [run.seed for run in results.runs if run.command == "bench" and label_of(run) == row.run]
    return shlex.join(words + (["--seed", str(seeds[0])] if seeds else []))
