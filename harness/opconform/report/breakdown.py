"""One backend on one operator, broken down by storage, dtype and request."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from opconform.report.cells import is_ruled
from opconform.results.model import FAILING, Check, Failure, Unit

_REQUESTS = ("write", "inplace", "add", "null")


@dataclass
class Row:
    """One storage combination and rule."""

    storage: str
    rule: int | None
    units: dict[str, Unit] = field(default_factory=dict)
    """By dtype."""

    @property
    def checks(self) -> dict[str, Check]:
        return {dtype: unit for dtype, unit in self.units.items() if isinstance(unit, Check)}

    @property
    def is_ruled(self) -> bool:
        return any(map(is_ruled, self.units.values()))

    @property
    def is_failing(self) -> bool:
        return any(check.status in FAILING for check in self.checks.values())

    def requests(self, failures: Mapping[str, Failure]) -> dict[str, dict[str, int | None]]:
        """By request and dtype: the cases that ran, or None if the counterexample makes this request."""
        found: dict[str, dict[str, int | None]] = {request: {} for request in _REQUESTS}
        for dtype, check in self.checks.items():
            for request, cases in check.coverage.requests.items() if check.coverage else ():
                found.setdefault(request, {})[dtype] = cases
            if failure := failures.get(check.failure or ""):
                for request in re.findall(rf"(?:^|: )({'|'.join(_REQUESTS)})\b", failure.request) or [
                    "write"
                ]:
                    found[request][dtype] = None
        return found if any(found.values()) else {}

    def notes(self) -> dict[str, list[str]]:
        """Each with the dtypes that it holds for."""
        found = defaultdict(list)
        for dtype, check in self.checks.items():
            conventions = (f"Convention: {reason}" for reason in check.conventions)
            for note in filter(None, [check.reason, check.claim and f"Claims: {check.claim}", *conventions]):
                found[note].append(dtype)
        return found


def rows_of(units: Sequence[Unit]) -> list[Row]:
    rows: dict[Hashable, Row] = {}
    for unit in (unit for unit in units if unit.dtype):
        inputs = f" ({unit.arity} inputs)" * (unit.arity not in (None, len(unit.storage)))
        row = Row(", ".join(unit.storage) + inputs, unit.rule)
        rows.setdefault((row.storage, row.rule), row).units[unit.dtype] = unit
    return list(rows.values())


def general_notes(units: Sequence[Unit]) -> list[str]:
    """What belongs to no row: why a backend did not load, or that no case came to a kernel."""
    return [unit.reason for unit in units if isinstance(unit, Check) and not unit.dtype and unit.reason]


@dataclass(frozen=True)
class WorstErrors:
    ulps: float
    share_of_bound: float
    share_freed: float


def accuracy_of(units: Sequence[Unit]) -> dict[str, WorstErrors]:
    """By dtype: the worst of the native kernels that passed."""
    passed = defaultdict(list)
    for check in (unit for unit in units if isinstance(unit, Check)):
        if (check.status, check.served) == ("pass", "native") and check.worst_ulps is not None:
            figures = check.worst_ulps, check.worst_share_of_bound or 0, check.share_freed or 0
            passed[check.dtype].append(figures)
    return {dtype: WorstErrors(*map(max, zip(*found, strict=True))) for dtype, found in passed.items()}


@dataclass
class Evidence:
    """What the cases covered."""

    cases: int = 0
    nontrivial: int = 0
    largest: int = 0
    smallest_errors: dict[str, float] = field(default_factory=dict)
    """By dtype: a result that is scaled by 1 + this would have failed each check that passed."""
    survivors: set[str] = field(default_factory=set)
    classes: Counter[str] = field(default_factory=Counter)
    layouts: Counter[str] = field(default_factory=Counter)
    attributes: dict[str, set[str]] = field(default_factory=dict)


def evidence_of(units: Sequence[Unit]) -> Evidence:
    evidence = Evidence()
    for check in (unit for unit in units if isinstance(unit, Check)):
        evidence.cases += check.cases
        evidence.nontrivial += check.nontrivial
        if check.status == "pass" and check.smallest_error:
            errors = evidence.smallest_errors
            errors[check.dtype] = max(errors.get(check.dtype, 0), check.smallest_error)
        evidence.survivors.update(check.survivors)
        if coverage := check.coverage:
            evidence.largest = max(evidence.largest, coverage.largest)
            evidence.classes.update(coverage.classes)
            evidence.layouts.update(coverage.layouts)
            for name, values in coverage.attributes.items():
                evidence.attributes.setdefault(name, set()).update(values)
    return evidence
