"""One backend on one operator, broken down by storage, dtype and request."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from opconform.report.badges import counts_for_backend
from opconform.results.model import FAILING, Check, Failure, Unit

_REQUESTS = ("write", "inplace", "add", "null")


@dataclass
class StorageRow:
    """One storage combination and rule."""

    storage: str
    rule: int | None
    units: dict[str, Unit] = field(default_factory=dict)
    """By dtype."""

    @property
    def checks(self) -> dict[str, Check]:
        return {dtype: unit for dtype, unit in self.units.items() if isinstance(unit, Check)}

    @property
    def counts_for_backend(self) -> bool:
        return any(map(counts_for_backend, self.units.values()))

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
        """The reasons, claims and conventions of its checks, each with the dtypes that it holds for."""
        found = defaultdict(list)
        for dtype, check in self.checks.items():
            conventions = (f"Convention: {reason}" for reason in check.conventions)
            for note in filter(None, [check.reason, check.claim and f"Claims: {check.claim}", *conventions]):
                found[note].append(dtype)
        return found


def rows_of(units: Sequence[Unit]) -> list[StorageRow]:
    rows: dict[Hashable, StorageRow] = {}
    for unit in (unit for unit in units if unit.dtype):
        inputs = f" ({unit.arity} inputs)" * (unit.arity not in (None, len(unit.storage)))
        inputs += f" ({unit.variant})" * bool(unit.variant)
        row = StorageRow(", ".join(unit.storage) + inputs, unit.rule)
        rows.setdefault((row.storage, row.rule), row).units[unit.dtype] = unit
    return list(rows.values())


def general_notes(units: Sequence[Unit]) -> list[str]:
    """The reasons that belong to no row, such as why a backend did not load."""
    return [unit.reason for unit in units if isinstance(unit, Check) and not unit.dtype and unit.reason]


@dataclass
class CaseCoverage:
    """What the cases of some checks covered."""

    cases: int = 0
    nontrivial: int = 0
    largest: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    layouts: Counter[str] = field(default_factory=Counter)
    attributes: dict[str, set[str]] = field(default_factory=dict)


def coverage_of(units: Sequence[Unit]) -> CaseCoverage:
    total = CaseCoverage()
    for check in (unit for unit in units if isinstance(unit, Check)):
        total.cases += check.cases
        total.nontrivial += check.nontrivial
        if coverage := check.coverage:
            total.largest = max(total.largest, coverage.largest)
            total.classes.update(coverage.classes)
            total.layouts.update(coverage.layouts)
            for name, values in coverage.attributes.items():
                total.attributes.setdefault(name, set()).update(values)
    return total
