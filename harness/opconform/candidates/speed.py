"""Timing one candidate after another against one baseline."""

from collections.abc import Sequence
from contextlib import closing
from statistics import geometric_mean

from opconform.bench.contender import Contender, obstacle
from opconform.bench.race import Rounds, race
from opconform.bench.variants import Variant
from opconform.candidates.line import Line
from opconform.results.model import FAILING, Benchmark
from opconform.results.ratios import paired_ratio
from opconform.workloads.cost import require_room
from opconform.workloads.task import Task

_ROUNDS = Rounds(16, 16)
"""The same for every workload, so that the rounds of all make one interval."""


class CandidateTimer:
    def __init__(self, tasks: Sequence[Task], baseline: Contender, seed: int) -> None:
        for task in tasks:
            require_room(task, backends=2)
        self._baseline = baseline
        self._first_variants: dict[Task, Variant | None] = dict.fromkeys(tasks)
        self._seed = seed

    def close(self) -> None:
        self._baseline.close()

    def time(self, contender: Contender, line: Line) -> None:
        """It closes the contender."""
        tasks = [task for task in self._first_variants if not obstacle(contender.backend, task.plan)]
        pairs, excuse = [], "no workload is served by both it and the baseline"
        with closing(contender):
            if (code := contender.own_device_code()) and code != self._baseline.own_device_code():
                line.message = "not timed: with a device of its own, its work could be done off the clock"
                return
            for task in tasks:
                first = self._first_variants[task] = self._first_variants[task] or Variant(task, self._seed)
                baseline, own = race(first, [self._baseline, contender], _ROUNDS, host="")
                if own.status != "pass":
                    line.end(
                        own.status if own.status in FAILING else "unsupported", f"{task.title}: {own.reason}"
                    )
                    return
                pairs += [(baseline, own)] if own.speedup else []
                if baseline.status in FAILING:
                    excuse = f"the baseline failed on {task.title}: {baseline.reason}"
        if pairs:
            _enter(line, pairs)
        else:
            line.message = f"not timed: {excuse}"


def _enter(line: Line, pairs: Sequence[tuple[Benchmark, Benchmark]]) -> None:
    sides = ([row.samples_s for row in side] for side in zip(*pairs, strict=True))
    above, below = (
        [geometric_mean(max(s, 1e-12) for s in one) for one in zip(*side, strict=True)] for side in sides
    )
    ratio = paired_ratio(above, below)
    line.speedup, line.interval, line.pace = ratio.estimate, list(ratio.interval or ()), ratio.pace
    line.calls_reference = bool(line.calls_reference) or any(own.calls_reference for _, own in pairs)
    shown = {"op", "workload", "median_s", "speedup", "speedup_interval", "calls_reference"}
    line.workloads = [own.model_dump(mode="json", include=shown) for _, own in pairs]
