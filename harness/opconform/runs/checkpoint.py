"""Keeping a run's results file up to date, so that any ending leaves it readable."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from opconform.results.model import Results

KILLED = "it was killed, or is still running"

_WORK_PER_WRITE = 20
"""Writing takes at most one part in this many of a run's time, unless failures come faster."""


@dataclass
class Checkpoint:
    """Decides when the results so far, from `snapshot`, are handed to `keep`."""

    snapshot: Callable[[], Results]
    keep: Callable[[Results], None] | None
    _is_stale: bool = True
    _due: float = 0.0

    def update(self, has_news: bool, at_once: bool = False) -> None:
        self._is_stale |= has_news
        if self.keep and self._is_stale and (at_once or time.monotonic() >= self._due):
            results, start = self.snapshot(), time.monotonic()
            self.keep(unfinished(results))
            self._is_stale = False
            self._due = start + _WORK_PER_WRITE * (time.monotonic() - start)


def unfinished(results: Results) -> Results:
    """A copy that is marked incomplete, as results must be in the file while more is to come."""
    *earlier, last = results.runs
    runs = [*earlier, last.model_copy(update={"stopped": last.stopped or KILLED})]
    return results.model_copy(update={"runs": runs, "complete": False})
