"""A whole check: from backends and a selection to results."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from opconform.cases.case import Case
from opconform.cases.profile import PROFILES, Profile
from opconform.check.backends import LoadedBackend, UnloadedBackend
from opconform.check.job import Job, jobs_for
from opconform.check.known_cases import still_failing
from opconform.describing.manual import describe
from opconform.errors import GpuFull, InputError
from opconform.known.entries import KnownFailure, read_known
from opconform.results.machine import now, this_machine
from opconform.results.model import Failure, KnownFailureEntry, Results, Run, Unit
from opconform.runs import saved
from opconform.runs.checkpoint import KILLED, Checkpoint
from opconform.runs.pool import Pool, RunnerLost
from opconform.runs.recording import Recorder, record_absence, unreached
from opconform.runs.selection import Selection
from opconform.runs.shards import divide
from opconform.runs.worked import require_examples_hold
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator
from opconform.worker.process import Limits
from opconform.workloads.task import Task
from opconform.workloads.tensors import variant


@dataclass(frozen=True)
class Options:
    seed: int
    failures: Path
    """The directory of saved failures."""
    selection: Selection = field(default_factory=Selection)
    profile: Profile = PROFILES["default"]
    pool: Pool = field(default_factory=lambda: Pool(Limits()))
    time_budget_s: float | None = None
    fail_fast: bool = False
    known: Path | None = None
    """A known-failure file to use in place of each backend's own."""
    ignore_known: bool = False
    workloads: Sequence[Task] = ()
    """A user's own, which are checked after the generated cases."""
    shard: tuple[int, int] | None = None
    digests: Mapping[str, str] = field(default_factory=dict)
    earlier: Results = field(default_factory=Results)
    """Of an unfinished run with the same options. Its checks are not made again."""


@dataclass(frozen=True)
class Listener:
    """The functions that are told how a run is going."""

    progress: Callable[[int, int, str], None] = lambda done, total, label: None
    warning: Callable[[str], None] = lambda message: None
    interim: Callable[[Results], None] | None = None
    """It gets the results so far, at once after a failure and otherwise now and then."""


def run_check(
    backends: Sequence[LoadedBackend | UnloadedBackend], options: Options, listener: Listener
) -> Results:
    """Check the backends. If it is interrupted, it returns what it has, marked incomplete."""
    start, paths = time.monotonic(), options.selection.paths()
    operators = [catalog().operator(name) for name in dict.fromkeys(path.operator.name for path, _ in paths)]
    for operator in operators:
        require_examples_hold(operator)
    run = Run(
        command="check",
        started=now(),
        seed=options.seed,
        profile=options.profile.name,
        selection=options.selection.as_dict(),
        named=options.selection.named(one.name for one in backends),
        machine=this_machine(),
        digests=dict(options.digests),
    )
    results = Results(
        runs=[run], backends=[one.entry() for one in backends], operators=[describe(op) for op in operators]
    )
    elsewhere = _other_shards(run, backends, options)
    own_cases = {task.title: variant(task, options.seed, 0) for task in options.workloads}
    jobs: list[Job] = []
    for one in backends:
        share = [op for op in operators if (one.name, op.name) not in elsewhere]
        if isinstance(one, UnloadedBackend):
            record_absence(results, one, share)
        else:
            known = _active_known(results, one, share, options)
            jobs += _jobs(one, share, known, own_cases, options, run.left_out.append)
    recorder = Recorder(jobs, partial(_save, backends, options.failures, listener))
    recorder.adopt(options.earlier)

    def snapshot(why: str = KILLED) -> Results:
        found = recorder.entered(results)
        run.stopped = why if found.not_run else None
        run.seconds = round(time.monotonic() - start + sum(one.seconds for one in options.earlier.runs), 2)
        if not found.not_run and not (options.selection.dtypes or options.selection.storage):
            for one in backends:
                found.checks += unreached(one, found.checks) if isinstance(one, LoadedBackend) else []
        found.not_run += [Unit(backend=backend, op=op) for backend, op in elsewhere]
        found.complete = not found.not_run and (run.shard is None or run.shard.count == 1)
        return found

    deadline = None if options.time_budget_s is None else start + options.time_budget_s
    return snapshot(_gather(recorder, Checkpoint(snapshot, listener.interim), options, listener, deadline))


def _other_shards(
    run: Run, backends: Sequence[LoadedBackend | UnloadedBackend], options: Options
) -> list[tuple[str, str]]:
    """The backends and operators that are left to them. It does not depend on what loads on this machine."""
    if options.shard is None:
        return []
    weights = Counter[tuple[str, str]]()
    for path, dtypes in options.selection.paths():
        for one in backends:
            weights[one.source.given, path.operator.name] += 1 + 20 * len(dtypes) * (path.rule is not None)
    run.shard, owners = divide(weights, *options.shard, options.profile.name)
    names = {one.source.given: one.name for one in backends}
    return [(names[given], op) for given, op in weights if owners[given, op] != run.shard.index]


def _jobs(
    backend: LoadedBackend,
    operators: Sequence[Operator],
    known: Sequence[KnownFailure],
    own_cases: dict[str, Case],
    options: Options,
    leave_out: Callable[[str], None],
) -> list[Job]:
    names = {
        op.name for op in operators if options.selection.asks_for(op.name) or backend.claims.concerns(op.name)
    }
    # A backend that was not written for coo or bsr lacks nothing there, unless the user asks for them.
    asked = {word.strip() for entry in options.selection.storage for word in entry.split(",")}
    paths = [
        (path, dtypes)
        for path, dtypes in options.selection.paths()
        if path.operator.name in names
        and (
            path.storage_types <= backend.claims.storage_types | asked
            or any(path.holds(case.plan) for case in own_cases.values())
        )
    ]
    jobs = jobs_for(
        backend,
        paths,
        options.profile,
        options.seed,
        known=known,
        saved=[
            case
            for op in operators
            for case in saved.saved_cases(options.failures, backend.name, op, leave_out)
        ],
        workloads=list(own_cases.values()),
    )
    for title, case in own_cases.items():
        is_served = backend.claims.route(case.plan) and any(case in job.workloads for job in jobs)
        if case.operator.name in names and not is_served:
            call = f"{case.plan.signature} in {case.plan.dtype}"
            leave_out(f"{title} is not checked on {backend.name}: no kernel takes this {call}.")
    return jobs


def _gather(
    recorder: Recorder, checkpoint: Checkpoint, options: Options, listener: Listener, deadline: float | None
) -> str:
    """Run the remaining jobs. It returns why findings are missing, in case any are."""
    try:
        with closing(options.pool.findings(recorder.remaining())) as arriving:
            for finding in arriving:
                if finding:
                    recorder.add(finding)
                    listener.progress(*recorder.counts, f"{finding.unit.backend} · {finding.unit.op}")
                    if finding.failure and options.fail_fast:
                        return "stopped at the first failure"
                if deadline is not None and time.monotonic() > deadline:
                    break
                checkpoint.update(has_news=bool(finding), at_once=bool(finding and finding.failure))
    except KeyboardInterrupt:
        return "interrupted"
    except (RunnerLost, GpuFull) as lost:
        return str(lost)
    return "the time budget ran out"


def _save(
    backends: Sequence[LoadedBackend | UnloadedBackend], directory: Path, listener: Listener, failure: Failure
) -> None:
    try:
        saved.save(
            failure, directory, next(one.source.given for one in backends if one.name == failure.backend)
        )
    except InputError as error:
        listener.warning(f"A failure is only in the results: {error}")


def _active_known(
    results: Results, backend: LoadedBackend, operators: Sequence[Operator], options: Options
) -> list[KnownFailure]:
    """The entries that still fail. The results list the others too."""
    path = options.known or backend.description.known_failures
    if options.ignore_known or path is None:
        return []
    entries = [
        one for one in read_known(Path(path), catalog()) if any(op.name in one.ops for op in operators)
    ]
    failing = still_failing(entries, partial(options.pool.kinds_of_failure, backend))
    results.known_failures += [
        KnownFailureEntry(
            backend=backend.name,
            op=entry.counterexample.operator.name,
            also=sorted(entry.ops - {entry.counterexample.operator.name}),
            reason=entry.listed.reason,
            snippet=entry.listed.snippet,
            place=entry.place,
            still_fails=any(one.listed is entry.listed for one in failing),
        )
        for entry in entries
    ]
    return failing
