"""The evidence that one check gathers."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from opconform.cases.case import Case
from opconform.check.sensitivity import Sensitivity
from opconform.devices.triton_emulation.state import CANNOT_RUN, TOO_LONG
from opconform.judge.verdict import ErrorSummary, Verdict
from opconform.results.model import Coverage
from opconform.tensors.containers import values_of

_MOST_VALUES_LISTED = 40
_ASKED_FOR = ("example", "workload", "saved")


@dataclass
class Tally:
    cases: int = 0
    nontrivial: int = 0
    declined: int = 0
    failed_as_known: int = 0
    skipped: int = 0
    excused: int = 0
    interpreted: int = 0
    too_long: int = 0
    """Drawn cases that Triton's interpreter had no time for."""
    beyond_interpreter: str | None = None
    """Why the interpreter did not run a case that a pass needs."""
    conventions: set[str] = field(default_factory=set)
    decline_reason: str | None = None
    accuracy: ErrorSummary = field(default_factory=ErrorSummary)
    sensitivity: Sensitivity = field(default_factory=Sensitivity)
    _classes: Counter[str] = field(default_factory=Counter)
    _requests: Counter[str] = field(default_factory=Counter)
    _layouts: Counter[str] = field(default_factory=Counter)
    _attributes: dict[str, set[str]] = field(default_factory=dict)
    _largest: int = 0
    _most_values: int = -1
    _largest_shapes: dict[str, list[int]] = field(default_factory=dict)
    _longest: dict[str, int] = field(default_factory=dict)

    def excuse(self, reason: str) -> None:
        self.excused += 1
        self.conventions.add(reason)

    def count(self, label: str, case: Case, verdict: Verdict) -> None:
        if verdict.message.startswith(TOO_LONG) and label not in _ASKED_FOR:
            self.too_long += 1
            return
        self.interpreted += bool(verdict.emulation)
        if verdict.status == "declined":
            self.declined += 1
            self.decline_reason = self.decline_reason or verdict.message
            if verdict.message.startswith((CANNOT_RUN, TOO_LONG)):
                self.beyond_interpreter = verdict.message
            return
        self.cases += 1
        self.conventions.update(verdict.conventions)
        self.nontrivial += not verdict.trivial
        self.accuracy.include(verdict.accuracy)
        self._classes[label] += 1
        self._requests.update(set(case.requests))
        self._layouts.update(set(case.layouts.values()) or ["contiguous"])
        self._measure(case)
        for name, value in case.plan.attrs.items():
            if len(seen := self._attributes.setdefault(name, set())) < _MOST_VALUES_LISTED:
                seen.add(str(value))

    def _measure(self, case: Case) -> None:
        tiled = case.tiling.names if case.tiling else ()
        times = [case.tiling.times if case.tiling and name in tiled else 1 for name in case.operator.inputs]
        sizes = [values_of(tensor).size * n for tensor, n in zip(case.inputs, times, strict=True)]
        self._largest = max(self._largest, *sizes)
        if sum(sizes) > self._most_values:
            self._most_values = sum(sizes)
            self._largest_shapes = {
                name: [length * (1 if axis else n) for axis, length in enumerate(info.shape)]
                for name, info, n in zip(case.operator.inputs, case.plan.inputs, times, strict=True)
            }
        for symbol, many in case.operator.symbols(case.plan.form).items():
            lengths = case.plan.names[symbol] if many else [case.plan.names[symbol]]
            self._longest[symbol] = max([self._longest.get(symbol, 0), *lengths])

    def fields(self) -> dict[str, Any]:
        """The counts and the evidence, as fields of a `Check`."""
        counts: dict[str, Any] = {
            "cases": self.cases,
            "nontrivial": self.nontrivial,
            "declined": self.declined,
            "failed_as_known": self.failed_as_known,
            "skipped": self.skipped,
            "excused": self.excused,
            "conventions": sorted(self.conventions),
        }
        if not self.cases:
            return counts
        accuracy = self.accuracy
        return counts | {
            "worst_ulps": _short(accuracy.ulps),
            "worst_share_of_bound": _short(accuracy.share_of_bound),
            "share_freed": _short(accuracy.freed / max(accuracy.elements, 1)),
            "worst_share_of_typical": accuracy.share_of_typical and _short(accuracy.share_of_typical),
            "largest_shapes": self._largest_shapes,
            "longest": self._longest,
            "smallest_error": self.sensitivity.smallest_error,
            "survivors": self.sensitivity.survivors,
            "equivalents": self.sensitivity.equivalents,
            "coverage": Coverage(
                classes=dict(self._classes),
                requests=dict(sorted(self._requests.items())),
                layouts=dict(sorted(self._layouts.items())),
                attributes={name: sorted(seen) for name, seen in self._attributes.items()},
                largest=self._largest,
            ),
        }


def _short(number: float) -> float:
    return float(f"{min(number, 1e300):.3g}")
