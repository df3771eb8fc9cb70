"""Which run each timing is from. Only timings of one run shared their rounds, so only they are compared."""

import hashlib
import math
from collections.abc import Hashable, Sequence

from opconform.results.model import Benchmark, Results, Run
from opconform.results.ratios import paired_ratio


def workload_key(row: Benchmark) -> Hashable:
    """It holds the sizes too, because one name may stand for other sizes in another run."""
    return row.host, row.op, row.workload, row.dtype, row.inputs


def label_of(run: Run) -> str:
    return _digest(run.started, run.seconds, run.seed, run.machine.host, run.shard and run.shard.index)


def with_run_labels(results: Results) -> Results:
    """A copy in which every benchmark and ceiling has its `run`."""
    labels = {}
    for host in {row.host for row in results.benchmarks if not row.run}:
        labels[host] = _label_on(host, results)
    baselines = {workload_key(row): row for row in results.benchmarks if row.backend == row.baseline}
    is_merged = sum(run.command == "bench" for run in results.runs) > 1

    def labelled(row: Benchmark) -> Benchmark:
        is_apart = is_merged and not _shares_rounds(row, baselines.get(workload_key(row)))
        return row.model_copy(update={"run": labels[row.host] + f" {row.backend}" * is_apart})

    return results.model_copy(
        update={
            "benchmarks": [row if row.run else labelled(row) for row in results.benchmarks],
            "ceilings": [
                one.model_copy(update={"run": one.run or labels.get(one.host, "")})
                for one in results.ceilings
            ],
        }
    )


def _label_on(host: str, results: Results) -> str:
    """If the file does not say which of its runs it was, the label is that of no run."""
    runs: Sequence[Run] = [run for run in results.runs if run.command == "bench"]
    runs = runs if len(runs) == 1 else [run for run in runs if run.machine.host == host]
    if len(runs) == 1:
        return label_of(runs[0])
    return _digest(*((row.backend, row.op, row.median_s) for row in results.benchmarks if row.host == host))


def _shares_rounds(row: Benchmark, baseline: Benchmark | None) -> bool:
    """A speed-up comes from the samples of the same rounds, so no other baseline's samples give it again."""
    if row is baseline or row.median_s is None or row.reason:
        return True
    if not (baseline and baseline.samples_s and row.samples_s and row.speedup):
        return False
    return math.isclose(paired_ratio(baseline.samples_s, row.samples_s).estimate, row.speedup, rel_tol=1e-6)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]
