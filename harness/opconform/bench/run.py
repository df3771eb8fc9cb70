"""A whole benchmark: the machine's ceilings, and then each workload in turn."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from opconform.bench.contender import Contender, obstacle
from opconform.bench.race import Rounds, race, row_fields
from opconform.bench.variants import Variant
from opconform.check.backends import LoadedBackend, UnloadedBackend
from opconform.describing.manual import describe
from opconform.errors import InputError
from opconform.results.machine import now, this_machine, usable_cores
from opconform.results.model import Benchmark, Ceiling, Results, Run
from opconform.runs.check_run import Listener
from opconform.runs.checkpoint import Checkpoint
from opconform.runs.selection import Selection
from opconform.runs.shards import divide
from opconform.worker.process import Limits, Worker
from opconform.workloads.task import Task


@dataclass(frozen=True)
class Options:
    seed: int
    selection: Selection = field(default_factory=Selection)
    limits: Limits = field(default_factory=Limits)
    rounds: Rounds = field(default_factory=Rounds)
    threads: int = field(default_factory=usable_cores)
    shard: tuple[int, int] | None = None
    digests: Mapping[str, str] = field(default_factory=dict)
    baseline_is_reference: bool = False
    """Whether the baseline is the user's own reference, whose results the others' are held against."""
    earlier: Results = field(default_factory=Results)
    """Of an unfinished run with the same options. Its workloads are not timed again."""


def run_bench(
    tasks: Sequence[Task],
    backends: Sequence[LoadedBackend | UnloadedBackend],
    baseline: LoadedBackend,
    options: Options,
    listener: Listener,
    workers: Mapping[LoadedBackend, Worker] | None = None,
) -> Results:
    """`baseline` may be one of the backends. Interrupted, it returns what it has, marked incomplete."""
    start, machine = time.monotonic(), this_machine()
    run = Run(
        command="bench",
        started=now(),
        seed=options.seed,
        selection=options.selection.as_dict(),
        named=options.selection.named(one.name for one in backends),
        machine=machine,
        threads=options.threads,
        digests=dict(options.digests),
    )
    if options.shard:
        sources = [one.source.given for one in (baseline, *backends)]
        run.shard, owners = divide({task.title: 1 for task in tasks}, *options.shard, sources)
        tasks = [task for task in tasks if owners[task.title] == run.shard.index]
    everyone = list(dict.fromkeys([baseline, *backends]))
    operators = {task.operator.name: task.operator for task in tasks}.values()
    results = Results(
        runs=[run], backends=[one.entry() for one in everyone], operators=list(map(describe, operators))
    )
    results.complete = run.shard is None or run.shard.count == 1
    results.benchmarks = list(options.earlier.benchmarks)
    timed = {(row.op, row.workload) for row in results.benchmarks}
    start -= sum(one.seconds for one in options.earlier.runs)
    checkpoint = Checkpoint(lambda: results, listener.interim)
    with ExitStack() as stack:
        contenders = [
            stack.enter_context(
                closing(
                    Contender(
                        one,
                        options.limits,
                        options.threads,
                        (workers or {}).get(one),
                        is_reference=one is baseline and options.baseline_is_reference,
                    )
                )
            )
            for one in everyone
            if isinstance(one, LoadedBackend)
        ]
        try:
            checkpoint.update(has_news=True)
            results.ceilings = _ceilings(contenders, backends, tasks, machine.host)
            for done, task in enumerate(tasks):
                listener.progress(done, len(tasks), task.title)
                if (task.operator.name, task.name) not in timed:
                    results.benchmarks += _rows(task, contenders, backends, options, machine.host)
                    run.seconds = round(time.monotonic() - start, 2)
                    checkpoint.update(has_news=True, at_once=True)
            listener.progress(len(tasks), len(tasks), "")
        except KeyboardInterrupt:
            results.complete, run.stopped = False, "interrupted"
        except InputError as error:
            if not results.benchmarks:
                raise
            results.complete, run.stopped = False, str(error)
    run.seconds = round(time.monotonic() - start, 2)
    return results


def _rows(
    task: Task,
    contenders: Sequence[Contender],
    named: Sequence[LoadedBackend | UnloadedBackend],
    options: Options,
    host: str,
) -> list[Benchmark]:
    shared = row_fields(task, host)
    absent = [
        Benchmark(backend=one.name, median_s=None, status=one.status, reason=one.failure.reason, **shared)
        for one in named
        if isinstance(one, UnloadedBackend)
    ]
    obstacles = {one.name: obstacle(one, task.plan) for one in named if isinstance(one, LoadedBackend)}
    if not all(obstacles.values()):
        return race(Variant(task, options.seed), contenders, options.rounds, host) + absent
    return absent + [
        Benchmark(backend=name, median_s=None, status="unsupported", reason=reason, **shared)
        for name, reason in obstacles.items()
    ]


def _ceilings(
    contenders: Sequence[Contender],
    named: Sequence[LoadedBackend | UnloadedBackend],
    tasks: Sequence[Task],
    host: str,
) -> list[Ceiling]:
    """Measure the ceilings of each device that something will be timed on."""
    subjects = [one for one in named if isinstance(one, LoadedBackend)]
    plans = [task.plan for task in tasks if not all(obstacle(one, task.plan) for one in subjects)]
    ceilings: dict[str, Ceiling] = {}
    for one in sorted(contenders, key=lambda one: not one.backend.description.on_host):
        device, is_timed = (
            one.backend.description.device,
            not all(obstacle(one.backend, plan) for plan in plans),
        )
        if is_timed and device not in ceilings and one.ceilings:
            ceilings[device] = Ceiling.model_validate({"host": host, "device": device, **one.ceilings})
    return list(ceilings.values())
