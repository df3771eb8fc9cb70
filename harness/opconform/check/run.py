"""A whole check: from backends and a selection to results."""

import re
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from opconform.backend.process import Limits
from opconform.cases.profile import PROFILES, Profile
from opconform.check import saved
from opconform.check.examiner import Examiner
from opconform.check.job import Finding, Job
from opconform.check.known import KnownFailure, read_known
from opconform.check.manual import describe
from opconform.check.pool import RunnerLost, run_jobs
from opconform.check.selection import Selection
from opconform.check.subject import Absent, Subject
from opconform.errors import InputError
from opconform.results.machine import now, this_machine
from opconform.results.model import Check, Failure, KnownFailureEntry, Results, Run
from opconform.results.storage import unit_key
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator


@dataclass(frozen=True)
class Options:
    seed: int
    failures: Path
    """The directory of saved failures."""
    selection: Selection = field(default_factory=Selection)
    profile: Profile = PROFILES["default"]
    limits: Limits = field(default_factory=Limits)
    jobs: int = 1
    time_budget_s: float | None = None
    fail_fast: bool = False
    known: Path | None = None
    """A known-failure file to use in place of each backend's own."""
    ignore_known: bool = False


@dataclass(frozen=True)
class Listener:
    """Told how a run is going."""

    progress: Callable[[int, int, str], None] = lambda done, total, label: None
    warning: Callable[[str], None] = lambda message: None


def run_check(backends: Sequence[Subject | Absent], options: Options, listener: Listener) -> Results:
    """Interrupted, it returns what it has, marked incomplete."""
    start, paths = time.monotonic(), options.selection.paths()
    operators = [catalog().operator(name) for name in dict.fromkeys(path.operator.name for path, _ in paths)]
    run = Run(
        command="check",
        started=now(),
        seed=options.seed,
        profile=options.profile.name,
        selection=options.selection.as_dict(),
        machine=this_machine(),
    )
    results = Results(
        runs=[run], backends=[one.entry() for one in backends], operators=[describe(op) for op in operators]
    )
    jobs: list[Job] = []
    for one in backends:
        if isinstance(one, Absent):
            _record_absence(results, one, operators)
            continue
        known = _active_known(results, one, operators, options)
        cases = {
            op.name: tuple(saved.saved_cases(options.failures, one.name, op, listener.warning))
            for op in operators
        }
        jobs += [
            Job(
                one,
                path,
                dtypes,
                options.profile,
                options.seed,
                cases[path.operator.name],
                tuple(k for k in known if path.operator.name in k.ops),
            )
            for path, dtypes in paths
        ]
    findings, run.stopped = _gather(jobs, options, listener, start)
    _record_findings(results, jobs, findings)
    if not results.not_run and not (options.selection.dtypes or options.selection.storage):
        for one in backends:
            results.checks += _unreached(one, findings.values()) if isinstance(one, Subject) else []
    sources = {one.name: one.source.given for one in backends}
    for failure in results.failures:
        try:
            saved.save(failure, options.failures, sources[failure.backend])
        except InputError as error:
            listener.warning(f"A failure is only in the results: {error}")
    results.complete, run.seconds = not results.not_run, round(time.monotonic() - start, 2)
    run.stopped = None if results.complete else run.stopped
    return results


def _gather(
    jobs: Sequence[Job], options: Options, listener: Listener, start: float
) -> tuple[dict[Hashable, Finding], str]:
    """The findings, and why any are missing."""
    findings: dict[Hashable, Finding] = {}
    total = sum(len(job.dtypes) for job in jobs)
    deadline = None if options.time_budget_s is None else start + options.time_budget_s
    try:
        with closing(run_jobs(jobs, options.jobs, options.limits, deadline)) as arriving:
            for finding in arriving:
                findings[unit_key(finding.unit)] = finding
                listener.progress(len(findings), total, f"{finding.unit.backend} · {finding.unit.op}")
                if finding.failure and options.fail_fast:
                    return findings, "stopped at the first failure"
    except KeyboardInterrupt:
        return findings, "interrupted"
    except RunnerLost as lost:
        return findings, str(lost)
    return findings, "the time budget ran out"


def _record_findings(results: Results, jobs: Sequence[Job], findings: dict[Hashable, Finding]) -> None:
    """In the order of the jobs, so that the results do not depend on which process finished first."""
    causes: dict[Hashable, Failure] = {}
    for unit in (job.unit(dtype) for job in jobs for dtype in job.dtypes):
        finding = findings.get(unit_key(unit))
        if finding is None:
            results.not_run.append(unit)
        elif finding.check:
            results.checks.append(finding.check)
            if found := finding.failure:
                cause = causes.setdefault(_cause(found), found)
                if not cause.id:
                    cause.id = str(len(results.failures) + 1)
                    results.failures.append(cause)
                if unit.dtype not in cause.dtypes:
                    cause.dtypes.append(unit.dtype)
                if unit.storage not in (cause.storage, *cause.other_storage):
                    cause.other_storage.append(unit.storage)
                finding.check.failure = cause.id


def _unreached(subject: Subject, findings: Iterable[Finding]) -> list[Check]:
    """A kernel that no case came to must not hide behind the passes of the others."""
    own = [finding.reached for finding in findings if finding.unit.backend == subject.name]
    missed = {number for reached in own for number in reached}
    missed -= {number for reached in own for number in reached if reached[number]}
    return [
        Check(
            backend=subject.name,
            op=catalog().operator(claim.op).name,
            storage=list(claim.storage),
            status="unsupported",
            served="native",
            claim=claim.when,
            reason=f"the kernel {claim.function} was not checked: no case came to it",
        )
        for claim in subject.description.claims
        if claim.number in missed
    ]


def _cause(failure: Failure) -> Hashable:
    """One kernel that fails in one way, under like conditions, is taken to have one cause."""
    kind, condition = failure.kind.replace("non-finite", "value"), re.sub(r"\d+", "", failure.condition)
    return failure.backend, failure.kernel, kind, failure.request, condition


def _record_absence(results: Results, backend: Absent, operators: Sequence[Operator]) -> None:
    status, reason, number = backend.status, backend.failure.reason, None
    if status != "unavailable":
        number = str(len(results.failures) + 1)
        results.failures.append(
            Failure(id=number, backend=backend.name, op="", status=status, kind="import", message=reason)
        )
    results.checks += [
        Check(backend=backend.name, op=op.name, status=status, reason=reason, failure=number)
        for op in operators
    ]


def _active_known(
    results: Results, subject: Subject, operators: Sequence[Operator], options: Options
) -> list[KnownFailure]:
    """An entry counts only while its counterexample fails."""
    path = options.known or subject.description.known_failures
    if options.ignore_known or path is None:
        return []
    active = []
    with Examiner(subject, options.limits) as examiner:
        for entry in read_known(Path(path), catalog()):
            case = entry.counterexample
            if any(operator.name in entry.ops for operator in operators):
                route = examiner.route(case)
                fails = route is not None and any(
                    examiner.examine(case, route).failed for _ in range(min(case.repeats, 5))
                )
                active += [entry] if fails else []
                results.known_failures.append(
                    KnownFailureEntry(
                        backend=subject.name,
                        op=case.operator.name,
                        also=sorted(entry.ops - {case.operator.name}),
                        snippet=entry.listed.snippet,
                        reason=entry.listed.reason,
                        place=entry.place,
                        still_fails=fails,
                    )
                )
    return active
