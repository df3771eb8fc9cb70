"""What the cells of the report's tables say. Only a whole native pass is green."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from opconform.report.text import counted
from opconform.results.model import FAILING, Check, Results, Unit


@dataclass(frozen=True)
class Cell:
    tone: str
    """A key of `SIGNS`, which tell the tones apart without colour."""
    label: str
    note: str = ""
    failure: str | None = None

    @property
    def sign(self) -> str:
        return SIGNS[self.tone]


SIGNS = {
    "pass": "✓",
    "emulated": "≈",
    "partial": "◐",
    "fallback": "↘",
    "known": "!",
    "fail": "✕",
    "none": "–",
}
NOT_RUN = Cell("none", "not run")


def check_cell(check: Check) -> Cell:
    notes = [f"{counted(check.cases, 'case')}, {check.nontrivial:,} not trivial" if check.cases else ""]
    notes += [f"claims: {check.claim}" if check.claim else "", check.reason or "", *check.conventions]
    note = "; ".join(filter(None, notes))
    if check.status != "pass":
        tone = "fail" if check.status in FAILING else "known" if check.status == "known" else "none"
        return Cell(tone, check.status, note, check.failure)
    if check.served != "native":
        return Cell("fallback", "fallback", note)
    if check.emulated:
        return Cell("emulated", "emulated", note)
    return (
        Cell("partial", "part", note) if check.declined or check.conventions else Cell("pass", "pass", note)
    )


def operator_cell(checks: Sequence[Check], not_run: int) -> Cell:
    """One backend on one operator. Calls that the spec itself lets fall back are not held against it."""
    statuses = Counter[str](check.status for check in checks)
    if failing := [check for check in checks if check.status in FAILING]:
        label = ", ".join(f"{statuses[status]} {status}" for status in FAILING if statuses[status])
        return Cell("fail", label, failing[0].reason or "", failing[0].failure)
    if not_run or not checks:
        return Cell("none", "incomplete", f"{counted(not_run, 'check')} did not run") if checks else NOT_RUN
    if statuses["unavailable"]:
        return Cell("none", "unavailable", checks[0].reason or "")
    if statuses["known"]:
        return Cell("known", f"{statuses['known']} known")
    ruled = [check for check in checks if check.rule is not None or check.served == "native"]
    passed = [check for check in ruled if check.status == "pass" and check.served == "native"]
    note = counted(sum(check.cases for check in checks), "case")
    if not passed:
        return Cell("fallback", "fallback only", note) if statuses["pass"] else Cell("none", "unsupported")
    emulated = any(check.emulated for check in passed)
    if len(passed) < len(ruled):
        return Cell(
            "partial",
            f"{len(passed)} of {len(ruled)}" + " emulated" * emulated,
            f"{note}; the rest has no native kernel",
        )
    if emulated:
        return Cell("emulated", "emulated", note)
    if any(check.claim or check.declined or check.conventions for check in passed):
        return Cell("partial", "pass, narrowed", f"{note}; its kernels leave some calls out")
    return Cell("pass", "pass", note)


@dataclass(frozen=True)
class Row:
    """One storage combination and rule of one backend, by dtype."""

    storage: str
    rule: int | None
    cells: dict[str, Cell]
    checks: list[Check]


class Matrix:
    def __init__(self, results: Results) -> None:
        self._checks: dict[tuple[str, str], list[Check]] = defaultdict(list)
        self._not_run: dict[tuple[str, str], list[Unit]] = defaultdict(list)
        for check in results.checks:
            self._checks[check.op, check.backend].append(check)
        for unit in results.not_run:
            self._not_run[unit.op, unit.backend].append(unit)
        units = [*results.checks, *results.not_run]
        self.operators = sorted({unit.op for unit in units})
        self.backends = list(dict.fromkeys(unit.backend for unit in units))

    def cell(self, op: str, backend: str) -> Cell:
        return operator_cell(self._checks[op, backend], len(self._not_run[op, backend]))

    def dtypes(self, op: str) -> list[str]:
        units = (unit for backend in self.backends for unit in self._units(op, backend))
        return list(dict.fromkeys(unit.dtype for unit in units if unit.dtype))

    def rows(self, op: str, backend: str) -> list[Row]:
        rows: dict[object, Row] = {}
        for unit in (unit for unit in self._units(op, backend) if unit.dtype):
            row = rows.setdefault(
                (*unit.storage, unit.rule, unit.arity),
                Row(
                    ", ".join(unit.storage)
                    + f" ({unit.arity} inputs)" * (unit.arity not in (None, len(unit.storage))),
                    unit.rule,
                    {},
                    [],
                ),
            )
            row.cells[unit.dtype] = check_cell(unit) if isinstance(unit, Check) else NOT_RUN
            row.checks.extend([unit] if isinstance(unit, Check) else [])
        return list(rows.values())

    def _units(self, op: str, backend: str) -> list[Unit]:
        return [*self._checks[op, backend], *self._not_run[op, backend]]
