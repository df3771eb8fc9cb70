"""The backends that were timed on one workload in the same rounds, and which of them is fastest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from opconform.report.text import duration, times
from opconform.results.model import FAILING, Benchmark
from opconform.results.ratios import SAME_WITHIN, Ratio, independent_ratio, paired_ratio

_AGREE_WITHIN = 1.1


def is_timed(row: Benchmark) -> bool:
    return row.status == "pass" and _is_plausible(row.median_s)


def has_speedup(row: Benchmark) -> bool:
    return _is_plausible(row.speedup)


def _is_plausible(value: float | None) -> bool:
    return value is not None and 1e-12 < value < 1e12


def seconds(row: Benchmark) -> float:
    assert row.median_s is not None
    return row.median_s


@dataclass(frozen=True, eq=False)
class WorkloadTimings:
    rows: dict[str, Benchmark]
    """By backend. All are from one run."""
    wrong: frozenset[str]
    """The backends whose kernel failed, here or elsewhere. They are not ranked, whatever their time."""

    @property
    def workload(self) -> Benchmark:
        """Any row, for the fields that describe the workload."""
        return next(iter(self.rows.values()))

    @property
    def failing(self) -> list[Benchmark]:
        return [row for row in self.rows.values() if row.backend in self.wrong or row.status in FAILING]

    @cached_property
    def ranking(self) -> list[Benchmark]:
        """The fastest first. It goes by the speed-ups if all have one, so that it agrees with the chart."""
        rows = [row for row in self.rows.values() if is_timed(row) and row.backend not in self.wrong]
        if all(map(has_speedup, rows)) and len({row.baseline for row in rows}) == 1:
            return sorted(rows, key=lambda row: -(row.speedup or 0))
        return sorted(rows, key=seconds)

    @cached_property
    def lead(self) -> Ratio | None:
        """The speed-up of the fastest over the next."""
        return _speedup(*self.ranking[:2]) if len(self.ranking) > 1 else None

    @property
    def is_clear(self) -> bool:
        return self.lead is not None and self.lead.pace == "faster"

    @cached_property
    def disagreements(self) -> list[str]:
        """A sentence for each ratio that a reader would not get by dividing the medians."""
        return list(dict.fromkeys(filter(None, (_disagreement(*pair) for pair in self._compared()))))

    def _compared(self) -> Iterator[tuple[Benchmark, Benchmark, float]]:
        for row in self.ranking:
            baseline = self.rows.get(row.baseline or "")
            if baseline and baseline is not row and is_timed(baseline) and has_speedup(row):
                yield row, baseline, row.speedup or 1
        for place, row in enumerate(self.ranking[1:]):
            first = self.ranking[0]
            is_charted = row.baseline == first.backend or first.baseline == row.backend
            if not is_charted and (place == 0 or seconds(row) < seconds(first)):
                yield first, row, _speedup(first, row).estimate


def _speedup(row: Benchmark, other: Benchmark) -> Ratio:
    if not (row.samples_s and other.samples_s):
        return Ratio(seconds(other) / seconds(row), None)
    if len(row.samples_s) == len(other.samples_s):
        return paired_ratio(other.samples_s, row.samples_s)
    return independent_ratio(other.samples_s, row.samples_s)


def _disagreement(row: Benchmark, other: Benchmark, ratio: float) -> str | None:
    by_medians = seconds(other) / seconds(row)
    is_reversed = (ratio > 1) != (by_medians > 1)
    if max(ratio / by_medians, by_medians / ratio) <= (SAME_WITHIN if is_reversed else _AGREE_WITHIN):
        return None
    spreads = [
        f"{one.backend} took from {duration(min(one.samples_s))} to {duration(max(one.samples_s))}"
        for one in (row, other)
        if one.samples_s
    ]
    return (
        f"{row.backend} is {times(ratio)} {other.backend} round by round, "
        f"but {times(by_medians)} by the medians."
        + f" The rounds were unsteady: {', and '.join(spreads)}."
        * bool(spreads)
    )
