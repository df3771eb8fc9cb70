"""A logarithmic axis. Positions are percentages, so that a chart fits any width at one size of text."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_MOST_TICKS = 6
_LEAST, _MOST = 1e-30, 1e30


def is_plottable(value: float | None) -> bool:
    return value is not None and _LEAST < value < _MOST


@dataclass(frozen=True)
class LogScale:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float], margin: float = 0.05) -> "LogScale":
        usable = list(filter(is_plottable, values)) or [1.0]
        room = max((max(usable) / min(usable)) ** margin, 1.2)
        return cls(min(usable) / room, max(usable) * room)

    def at(self, value: float) -> float:
        inside = min(max(value, self.low), self.high)
        return round(100 * math.log(inside / self.low) / math.log(self.high / self.low), 1)

    @property
    def ticks(self) -> list[float]:
        """Round values, as close together as the room for their labels allows."""
        decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        steps = [(1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3)]
        choices = [[step * 10.0**decade for decade in decades for step in some] for some in steps]
        choices += [[10.0**decade for decade in decades if decade % every == 0] for every in range(1, 30)]
        visible = ([tick for tick in ticks if self.low <= tick <= self.high] for ticks in choices)
        return next(ticks for ticks in visible if len(ticks) <= _MOST_TICKS)
