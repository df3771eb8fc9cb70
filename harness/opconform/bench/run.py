"""A whole benchmark: each workload on every backend in turn, with the timed outputs judged."""

import random
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

from opconform.backend.process import Limits
from opconform.bench import workloads
from opconform.bench.contender import Contender
from opconform.cases.case import Case
from opconform.check.manual import describe
from opconform.check.run import Listener
from opconform.check.selection import Selection
from opconform.check.subject import Absent, Subject
from opconform.errors import InputError, suggestion
from opconform.judge.oracle import Oracle
from opconform.results.machine import now, this_machine
from opconform.results.model import Benchmark, Results, Run
from opconform.spec.plan import Plan
from opconform.spec.schema import Workload
from opconform.tensors.containers import arrays_of
from opconform.tensors.text import shape_text

_VARIANTS = 2


@dataclass(frozen=True)
class Options:
    seed: int
    selection: Selection = field(default_factory=Selection)
    limits: Limits = field(default_factory=Limits)
    names: tuple[str, ...] = ()
    rounds: int = 5
    scale: float = 1.0


@dataclass(frozen=True)
class Task:
    name: str
    workload: Workload
    plan: Plan

    def fields(self) -> dict[str, Any]:
        """For a `Benchmark`."""
        pairs = zip(self.plan.operator.inputs, self.plan.inputs, strict=True)
        return {
            "op": self.plan.operator.name,
            "workload": self.name,
            "dtype": self.plan.dtype,
            "storage": list(self.plan.storage),
            "tags": list(self.workload.tags),
            "inputs": ", ".join(f"{name} {info.stype} {shape_text(info.shape)}" for name, info in pairs),
        }


def select_tasks(options: Options) -> list[Task]:
    selection, tasks = options.selection, []
    operators = selection.operators()
    known = sorted({name for operator in operators for name in operator.direction.workloads})
    for name in options.names:
        if name not in known:
            raise InputError(f"unknown workload '{name}'.{suggestion(name, known)}")
    for operator in operators:
        for name, workload in operator.direction.workloads.items():
            if selection.has_tag([*operator.spec.tags, *workload.tags]) and name in (options.names or [name]):
                sized = workloads.scaled(workload, options.scale)
                plan = workloads.plan_of(operator, name, sized)
                if selection.has_dtype(plan.dtype) and selection.has_storage(plan.storage):
                    tasks.append(Task(name, sized, plan))
    return tasks


def run_bench(
    backends: Sequence[Subject | Absent], baseline: Subject, options: Options, listener: Listener
) -> Results:
    """`baseline` may be one of the backends. Interrupted, it returns what it has, marked incomplete."""
    start, tasks = time.monotonic(), select_tasks(options)
    run = Run(
        command="bench",
        started=now(),
        seed=options.seed,
        selection=options.selection.as_dict(),
        machine=this_machine(),
    )
    everyone = list(dict.fromkeys([baseline, *backends]))
    operators = {task.plan.operator.name: task.plan.operator for task in tasks}.values()
    results = Results(
        runs=[run], backends=[one.entry() for one in everyone], operators=list(map(describe, operators))
    )
    with ExitStack() as stack:
        contenders = [
            stack.enter_context(closing(Contender(one, options.limits)))
            for one in everyone
            if isinstance(one, Subject)
        ]
        try:
            for done, task in enumerate(tasks):
                listener.progress(done, len(tasks), f"{task.plan.operator.name} · {task.name}")
                results.benchmarks += _race(task, contenders, backends, options, run.machine.host)
            for contender in contenders:
                if any(row.backend == contender.subject.name and row.median_s for row in results.benchmarks):
                    results.backends[
                        everyone.index(contender.subject)
                    ].copy_bytes_per_s = contender.copy_bandwidth()
            listener.progress(len(tasks), len(tasks), "")
        except KeyboardInterrupt:
            results.complete, run.stopped = False, "interrupted"
    run.seconds = round(time.monotonic() - start, 2)
    return results


def _race(
    task: Task,
    contenders: Sequence[Contender],
    named: Sequence[Subject | Absent],
    options: Options,
    host: str,
) -> list[Benchmark]:
    """The first contender is the baseline."""
    shared: dict[str, Any] = task.fields() | {"host": host}
    rows = [
        Benchmark(backend=one.name, median_s=None, status=one.status, reason=one.failure.reason, **shared)
        for one in named
        if isinstance(one, Absent)
    ]
    present = [one for one in named if isinstance(one, Subject)]
    if not any(one.claims.kernel(task.plan, ["write"]) and not one.description.emulated for one in present):
        reasons = [
            "an emulated backend is never timed" if one.description.emulated else "no kernel"
            for one in present
        ]
        return rows + [
            Benchmark(backend=one.name, median_s=None, status="unsupported", reason=reason, **shared)
            for one, reason in zip(present, reasons, strict=True)
        ]
    cases = workloads.variants(task.plan, task.workload, options.seed, _VARIANTS)
    for contender in contenders:
        contender.enter(cases)
    order = random.Random(options.seed)
    for lap in range(options.rounds + 1):
        for contender in order.sample(list(contenders), len(contenders)):
            contender.lap(lap % _VARIANTS)
    shared["bytes"] = max(_judge(number, case, contenders) for number, case in enumerate(cases))
    timed = [
        Benchmark(
            backend=one.subject.name, baseline=contenders[0].subject.name, **shared, **one.record.fields()
        )
        for one in contenders
    ]
    for row in timed:
        row.speedup = timed[0].median_s / row.median_s if timed[0].median_s and row.median_s else None
    return timed + rows


def _judge(variant: int, case: Case, contenders: Sequence[Contender]) -> int:
    """After the timing, so that the oracle disturbs nothing. Returns the bytes of the inputs and outputs."""
    requests = [to.request for to in case.outputs]
    oracles = {
        allowances: Oracle(case.plan, case.inputs, (None,) * len(requests), allowances)
        for allowances in {one.subject.allowances for one in contenders}
    }
    outputs = [
        t
        for one in contenders[:1]
        for _, lap in one.record.laps[:1]
        for found in lap.results
        for t in found
        if t is not None
    ]
    for one in contenders:
        one.record.judge(variant, oracles[one.subject.allowances], requests)
    return sum(array.nbytes for tensor in (*case.inputs, *outputs) for array in arrays_of(tensor))
