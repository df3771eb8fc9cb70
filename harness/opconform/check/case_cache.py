"""Cases and their oracles, kept for the next backend that makes the same claim."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from opconform.cases.case import Case
from opconform.judge.oracle import Oracle
from opconform.tensors.containers import values_of

_BYTES_PER_VALUE = 32
"""The value itself, and its share of the oracle's values and radii."""
_BYTES_PER_CASE = 8000


@dataclass
class CaseCache:
    """It keeps what comes first until `room` bytes are used. With no room it keeps nothing."""

    room: int = 0
    _cases: dict[Hashable, Case | None] = field(default_factory=dict)
    _oracles: dict[Case, dict[Hashable, Oracle]] = field(default_factory=dict)

    def case(self, key: Hashable, draw: Callable[[], Case | None]) -> Case | None:
        if self._cases and key in self._cases:
            return self._cases[key]
        case = draw()
        if self.room > 0:
            size = _BYTES_PER_CASE + _BYTES_PER_VALUE * (_values_in(case) if case else 0)
            if size <= self.room:
                self.room -= size
                self._cases[key] = case
                self._oracles |= {case: {}} if case else {}
        return case

    def clear(self) -> None:
        self._cases.clear()
        self._oracles.clear()

    def oracle(self, case: Case, key: Hashable, consult: Callable[[], Oracle]) -> Oracle:
        kept = self._oracles.get(case, {})
        if key not in kept:
            kept[key] = consult()
        return kept[key]


def _values_in(case: Case) -> int:
    """A dense result may be far larger than the inputs."""
    results = (info.size for info in case.plan.outputs if info and info.stype == "dense")
    return max(sum(values_of(tensor).size for tensor in case.inputs), 0 if case.refused else sum(results))
