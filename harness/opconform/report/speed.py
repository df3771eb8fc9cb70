"""The timings in groups that can be compared, and which backend is fastest in each."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from opconform.report.run_labels import label_of, with_run_labels, workload_key
from opconform.report.workload_timings import WorkloadTimings, has_speedup, is_timed
from opconform.results.model import Benchmark, Ceiling, Machine, Results, Run
from opconform.results.outcome import kernel_key, leads, mean_speedups, share_of_ceiling, wrong_kernels


@dataclass(frozen=True)
class SpeedScore:
    """One backend, over the workloads on which it had a rival."""

    backend: str
    entered: int
    wins: int
    clear_wins: int
    over_best_other: float | None
    """A geometric mean of speed-ups, as is `over_baseline`."""
    over_baseline: float | None


@dataclass(frozen=True, eq=False)
class TimingGroup:
    """The runs that timed the same backends against the same baseline, on one host with as many threads."""

    host: str
    machine: Machine | None
    runs: list[Run]
    """Empty if the results do not say which runs they were."""
    workloads: list[WorkloadTimings]
    sweeps: list[WorkloadTimings]
    """One for each point and form of a sweep."""
    ceilings: dict[str, Ceiling]
    """By device: the best rates that these runs measured."""

    @cached_property
    def backends(self) -> list[str]:
        return list(dict.fromkeys(name for one in (*self.workloads, *self.sweeps) for name in one.rows))

    @cached_property
    def baseline(self) -> str | None:
        rows = (row for one in (*self.workloads, *self.sweeps) for row in one.ranking)
        named = Counter(row.baseline for row in rows if row.baseline)
        return max(named, key=lambda name: named[name], default=None)

    def ratios(self, timings: WorkloadTimings) -> list[Benchmark]:
        """The rows that have a speed-up over the baseline, the fastest first."""
        return [r for r in timings.ranking if r.baseline == self.baseline != r.backend and has_speedup(r)]

    def shares_of_ceiling(self, timings: WorkloadTimings) -> dict[str, float]:
        """By backend. There are none if a time shows that the ceiling does not hold for this workload."""
        return {} if self.beats_ceiling(timings) else self._shares(timings)

    def beats_ceiling(self, timings: WorkloadTimings) -> bool:
        return any(share > 1 for share in self._shares(timings).values())

    @property
    def beaten(self) -> list[WorkloadTimings]:
        """The workloads whose ceiling does not hold."""
        return list(filter(self.beats_ceiling, self.workloads))

    def _shares(self, timings: WorkloadTimings) -> dict[str, float]:
        rows = (row for row in timings.ranking if row.device in self.ceilings)
        shares = {row.backend: share_of_ceiling(row, self.ceilings[row.device]) for row in rows}
        return {backend: share for backend, share in shares.items() if share}

    @cached_property
    def widest_lead(self) -> WorkloadTimings | None:
        clear = [(one.lead.estimate, one) for one in self.workloads if one.lead and one.is_clear]
        return max(clear, key=lambda pair: pair[0])[1] if clear else None

    @cached_property
    def scores(self) -> list[SpeedScore]:
        """The best first."""
        contested = [one for one in self.workloads if one.lead]
        wins = Counter(one.ranking[0].backend for one in contested)
        clear = Counter(one.ranking[0].backend for one in contested if one.is_clear)
        means = mean_speedups(row for one in contested for row in self.ratios(one))
        scores = [
            SpeedScore(
                backend,
                entered,
                wins[backend],
                clear[backend],
                _mean([ratio for one in contested for _, _, ratio in leads(one.ranking, backend)]),
                means[backend][0] if backend in means else None,
            )
            for backend, entered in Counter(row.backend for one in contested for row in one.ranking).items()
        ]
        return sorted(scores, key=lambda score: (-score.wins, -(score.over_best_other or 0)))


def _mean(ratios: Sequence[float]) -> float | None:
    return statistics.geometric_mean(ratios) if ratios else None


def timing_groups(results: Results) -> list[TimingGroup]:
    """Those with the most workloads first."""
    results = with_run_labels(results)
    runs = {label_of(run): run for run in results.runs if run.command == "bench"}
    by_run: dict[tuple[str, str], list[Benchmark]] = defaultdict(list)
    for row in (*results.benchmarks, *results.replaced_benchmarks):
        by_run[row.host, row.run].append(row)
    groups: dict[Hashable, list[Benchmark]] = defaultdict(list)
    for (host, label), rows in by_run.items():
        threads = runs[label].threads if label in runs else label
        backends = frozenset(row.backend for row in rows if row.status != "unavailable")
        groups[host, threads, backends, frozenset(row.baseline for row in rows if row.baseline)] += rows
    wrong = wrong_kernels(results)
    found = [_group(rows, results, runs, wrong) for rows in groups.values()]
    return sorted(found, key=lambda group: -len(group.workloads))


def _group(
    rows: list[Benchmark], results: Results, runs: dict[str, Run], wrong: set[Hashable]
) -> TimingGroup:
    host, labels = rows[0].host, {row.run for row in rows}
    by_workload: dict[Hashable, dict[str, Benchmark]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: row.op):
        point = row.sweep and (row.sweep.value, row.sweep.form)
        by_workload[row.run, workload_key(row), point][row.backend] = row
    timings = [
        WorkloadTimings(found, frozenset(name for name, row in found.items() if _is_wrong(row, wrong)))
        for found in by_workload.values()
    ]
    return TimingGroup(
        host,
        next((run.machine for run in reversed(results.runs) if run.machine.host == host), None),
        [run for label, run in runs.items() if label in labels],
        [one for one in timings if not one.workload.sweep],
        [one for one in timings if one.workload.sweep],
        _best(one for one in results.ceilings if one.host == host and one.run in labels),
    )


def _best(ceilings: Iterable[Ceiling]) -> dict[str, Ceiling]:
    """A busy machine can only lower a measured rate."""
    best: dict[str, Ceiling] = {}
    for ceiling in ceilings:
        pair = ceiling, best.get(ceiling.device, ceiling)
        rates = {
            name: max(getattr(one, name) or 0 for one in pair)
            for name in ("bytes_per_s", "cached_bytes_per_s", "flops_per_s")
        }
        best[ceiling.device] = ceiling.model_copy(update=rates)
    return best


def _is_wrong(row: Benchmark, wrong: set[Hashable]) -> bool:
    """A timed row has a reason only if its kernel failed elsewhere in the same run."""
    return kernel_key(row) in wrong or (is_timed(row) and bool(row.reason))
