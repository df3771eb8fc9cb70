"""Judging backend files, and plain functions, for an operator of the catalog."""

from dataclasses import replace
from functools import partial

from opconform.backend.description import Description
from opconform.backend.discovery import Source
from opconform.backend.locating import locate
from opconform.backend.plain_functions import backend_around
from opconform.bench.contender import Contender, timing_limits
from opconform.bench.tasks import Variation, select_tasks
from opconform.candidates.line import Line
from opconform.candidates.speed import CandidateTimer
from opconform.candidates.steps import FileJudge, Options, enter
from opconform.check.backends import LoadedBackend, UnloadedBackend, backend_of, load_backends
from opconform.check.examiner import Examiner
from opconform.check.job import JobRunner, jobs_for
from opconform.errors import InputError
from opconform.results.machine import usable_cores
from opconform.runs.selection import Selection
from opconform.worker.process import Worker
from opconform.workloads.choosing import UserWorkloads
from opconform.workloads.tensors import variant


class OperatorJudge(FileJudge):
    def __init__(
        self, selection: Selection, workloads: UserWorkloads, scale: float, options: Options
    ) -> None:
        super().__init__(options)
        self._paths, self._dtypes = selection.paths(), selection.dtypes or ("float32",)
        own = selection.own_tasks(workloads)
        self._own_cases = [variant(task, options.seed, 0) for task in own]
        tasks = select_tasks(selection, Variation(scale=scale), own)
        self._timing_limits, self._timer = timing_limits(options.timeout_s, options.memory_mib), None
        if options.baseline:
            (baseline,) = load_backends([options.baseline], self._timing_limits)
            if isinstance(baseline, UnloadedBackend):
                raise InputError(f"the baseline {baseline.name} does not load: {baseline.failure.reason}")
            self._timer = CandidateTimer(tasks, self._contender(baseline), options.seed)
        self._timed_cases = [variant(task, options.seed, 0) for task in tasks if self._timer and not own]

    def close(self) -> None:
        if self._timer:
            self._timer.close()

    def source(self, candidate: str) -> Source:
        op = self._paths[0][0].operator.name if self._paths else ""
        return replace(locate(candidate), adapt=partial(backend_around, op, self._dtypes))

    def backend(self, source: Source, loaded: Description) -> LoadedBackend:
        # A candidate does not get to set its own terms.
        backend = backend_of(replace(source, name=source.label), replace(loaded, conventions=(), ulps={}))
        assert isinstance(backend, LoadedBackend)
        return replace(backend, precision=self.precision)

    def examine(self, examiner: Examiner, worker: Worker, line: Line) -> None:
        backend, checks, failure = examiner.backend, [], None
        paths = [(path, backend.claimed(path, dtypes)) for path, dtypes in self._paths]
        jobs = jobs_for(
            backend,
            paths,
            self.options.profile,
            self.options.seed,
            workloads=self._own_cases,
            timed=self._timed_cases,
        )
        for finding in (finding for job in jobs for finding in JobRunner(job, examiner).run()):
            checks += [finding.check] if finding.check else []
            if failure := finding.failure:
                break
        enter(line, backend, checks, failure)

    def time(self, backend: LoadedBackend, line: Line) -> None:
        assert self._timer is not None
        if backend.description.converts or any(claim.prepares for claim in backend.description.claims):
            line.message = "not timed: with `wrap` or `prepares`, its work could be done off the clock"
        else:
            self._timer.time(self._contender(backend), line)

    def _contender(self, backend: LoadedBackend) -> Contender:
        return Contender(backend, self._timing_limits, usable_cores())
