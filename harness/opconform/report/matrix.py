"""The checks and timings by operator and backend, and which of the report's filters pick each."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from opconform.report.badges import NOT_RUN, Badge, counts_for_backend, operator_badge
from opconform.results.model import FAILING, Benchmark, Check, Results, Unit

FILTERS = {
    "failing": "Failing",
    "unchecked": "Not checked",
    "differ": "Backends differ",
    "fallback": "Fallback",
    "known": "Known",
    "convention": "Conventions",
}


def spec_name(op: str) -> str:
    """The operator that a forward or a backward pass belongs to."""
    return op.removesuffix(".backward")


class Matrix:
    """It has a row for each forward or backward pass that the results name, and a column for each backend."""

    def __init__(self, results: Results) -> None:
        self._units: dict[tuple[str, str], list[Unit]] = defaultdict(list)
        self._workloads: dict[tuple[str, str], list[Benchmark]] = defaultdict(list)
        for unit in (*results.checks, *results.not_run):
            self._units[unit.op, unit.backend].append(unit)
        for row in results.benchmarks:
            self._workloads[row.op, row.backend].append(row)
        failed = {(one.op, one.backend): one.status for one in results.failures if one.op}
        keys = dict.fromkeys([*self._units, *self._workloads, *failed])
        self.operators = sorted({op for op, _ in keys}, key=lambda op: (op.rpartition(":")[0], op))
        self.directions: dict[str, list[str]] = {}
        """By spec: its forward and its backward pass, as far as the results have them."""
        for op in self.operators:
            self.directions.setdefault(spec_name(op), []).append(op)
        backends, baselines = list(dict.fromkeys(backend for _, backend in keys)), _mere_baselines(results)
        self.backends = [backend for backend in backends if backend not in baselines] or backends
        self._badges = {key: operator_badge(self.units(*key), self.workloads(*key)) for key in keys}
        self._badges |= {key: Badge("fail", failed[key]) for key in failed if self.badge(*key).kind != "fail"}
        self.flags = {op: self._flags(op) for op in self.operators}
        """By operator and backend: the keys of the `FILTERS` that pick that cell."""

    def units(self, op: str, backend: str) -> list[Unit]:
        return self._units.get((op, backend), [])

    def workloads(self, op: str, backend: str) -> list[Benchmark]:
        return self._workloads.get((op, backend), [])

    def badge(self, op: str, backend: str) -> Badge:
        return self._badges.get((op, backend), NOT_RUN)

    def count(self, flag: str) -> int:
        return sum(flag in self.row_flags(op) for op in self.operators)

    def row_flags(self, op: str) -> list[str]:
        """One backend is enough for a filter to pick a row, but it is unchecked only if none checked it."""
        cells = self.flags.get(op, {}).values()
        rules = {flag: all if flag == "unchecked" else any for flag in FILTERS}
        return [flag for flag, rule in rules.items() if cells and rule(flag in cell for cell in cells)]

    def failing_first(self) -> list[str]:
        """The operators in the order of the table, which shows only a few of its rows at once."""
        return sorted(self.operators, key=lambda op: "failing" not in self.row_flags(op))

    def dtypes(self, op: str) -> list[str]:
        """Those with a failure come first, since the later columns may be out of view."""
        units = [unit for backend in self.backends for unit in self.units(op, backend) if unit.dtype]
        failing = {unit.dtype for unit in units if isinstance(unit, Check) and unit.status in FAILING}
        return sorted(dict.fromkeys(unit.dtype for unit in units), key=lambda dtype: dtype not in failing)

    def is_checked(self, op: str, backend: str) -> bool:
        return any(check.status not in ("unsupported", "unavailable") for check in self._checks(op, backend))

    def is_only_timed(self, op: str, backend: str) -> bool:
        rows = self.workloads(op, backend)
        return not self.is_checked(op, backend) and any(row.status in ("pass", *FAILING) for row in rows)

    def only_timed(self) -> dict[str, int]:
        """By backend: on how many operators it was timed without a check."""
        found = {
            backend: len({spec_name(op) for op in self.operators if self.is_only_timed(op, backend)})
            for backend in self.backends
        }
        return {backend: count for backend, count in found.items() if count}

    def _checks(self, op: str, backend: str) -> list[Check]:
        return [unit for unit in self.units(op, backend) if isinstance(unit, Check)]

    def _flags(self, op: str) -> dict[str, list[str]]:
        differ = _disagree(check for backend in self.backends for check in self._checks(op, backend))

        def flags(backend: str) -> Iterator[str]:
            checks = self._checks(op, backend)
            holds = {
                "failing": self.badge(op, backend).kind == "fail",
                "unchecked": not self.is_checked(op, backend),
                "differ": differ and self.is_checked(op, backend),
                "fallback": any(check.served == "fallback" and counts_for_backend(check) for check in checks),
                "known": any(check.status == "known" for check in checks),
                "convention": any(check.conventions for check in checks),
            }
            return (flag for flag in FILTERS if holds[flag])

        return {backend: list(flags(backend)) for backend in self.backends}


def _mere_baselines(results: Results) -> set[str]:
    """The backends that nobody asked about: they were timed only as the baseline, and never failed."""
    subjects = {row.backend for rows in (results.checks, results.not_run, results.failures) for row in rows}
    subjects |= {name for run in results.runs for name in run.named}
    subjects |= {r.backend for r in results.benchmarks if r.backend != r.baseline or r.status in FAILING}
    return {row.backend for row in results.benchmarks} - subjects


def _disagree(checks: Iterable[Check]) -> bool:
    """Whether one backend meets the spec on a call where another does not. A missing kernel is ignored."""
    conforms: dict[Hashable, set[bool]] = defaultdict(set)
    for check in checks:
        if check.status not in ("unsupported", "unavailable") or check.conventions:
            call = (*check.storage, check.dtype, check.rule, check.arity, check.variant)
            conforms[call].add(check.status == "pass" and not check.conventions)
    return any(len(verdicts) > 1 for verdicts in conforms.values())
