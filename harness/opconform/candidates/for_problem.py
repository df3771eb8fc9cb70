"""Judging candidates for a problem's file, in KernelBench's form."""

import copy
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from opconform.backend.description import Description, LoadFailure
from opconform.backend.discovery import Source
from opconform.backend.locating import locate
from opconform.bench.contender import Contender, timing_limits
from opconform.candidates.line import Line
from opconform.candidates.speed import CandidateTimer
from opconform.candidates.steps import FileJudge, Options, enter
from opconform.cases.case import Case
from opconform.check.backends import LoadedBackend
from opconform.check.examiner import Examiner
from opconform.errors import InputError
from opconform.judge.verdict import Verdict
from opconform.problems.hosting import Hosting, usage, wants_absent_gpu, without_candidate
from opconform.problems.opening import opened
from opconform.problems.source_file import sizes_in
from opconform.results.machine import usable_cores
from opconform.runs.selection import Selection
from opconform.testing.complaints import CONSTANT
from opconform.testing.example import Example
from opconform.testing.findings import examined
from opconform.testing.pair import Request, paired
from opconform.testing.subject import subject_of
from opconform.torch_references.tracing import RandomReference
from opconform.worker.conditions import CHECKING, Conditions, for_timing
from opconform.worker.process import Limits, Worker, WorkerLost

_OWN_PARAMETERS = (
    "It passes with the parameters that the constructor made, and fails when others are loaded: "
    "it ignores one, or keeps a copy that is derived from one."
)


class ProblemJudge(FileJudge):
    """The problem's code runs in this process. A candidate's runs only in workers."""

    def __init__(
        self, path: Path, selection: Selection, max_elements: int | None, device: str | None, options: Options
    ) -> None:
        super().__init__(options)
        if len(selection.dtypes) > 1:
            raise InputError("a problem is judged in one dtype at a time")
        self.limits = replace(
            self.limits, large_case_mib=options.memory_mib or psutil.virtual_memory().total >> 21
        )
        self._stack, self._obstacle = ExitStack(), ""
        self._timer: CandidateTimer | None = None
        self._timing_limits = timing_limits(options.timeout_s, options.memory_mib)
        self._timing_spares: list[Worker] = []
        self._spares = [self._spare(self.limits, CHECKING)]
        try:
            self._open(path, selection, max_elements, device)
        except BaseException:
            self.close()
            raise

    def _open(self, path: Path, selection: Selection, max_elements: int | None, device: str | None) -> None:
        options = self.options
        problem, model, inputs = opened(
            path, options.seed, device, next(iter(selection.dtypes), None), max_elements
        )
        example = Example.of(inputs, model, None)
        used = {name: size.value for size in sizes_in(path) for name in size.names}
        self._sizes = used | {name: value for name, (_, value) in problem.changes.items()}
        self._lowered_from = {name: value for name, (value, _) in problem.changes.items()}
        self._shapes = {name: list(x.shape) for name, x in example.arrays.items()}
        backward = "backward" in selection.directions if selection.directions else None
        request = Request(
            copy.deepcopy(model), model, None, example, {}, None, None, None, "defined", True, backward, {}
        )
        try:
            pair = paired(request)
        except RandomReference as error:
            self._obstacle = str(error).partition("\n")[0]
            return
        pair = replace(pair, program=None, explain=self._blames_parameters)
        assert pair.torch_kernel is not None
        self._subject = subject = self._stack.enter_context(
            subject_of(pair, self.precision, options.precision)
        )
        self.precision = subject.precision
        like = replace(pair.torch_kernel, function=print, given_state={})
        drawn = [holders[0].name for holders in like.state]
        self._hosting = Hosting(problem, like, drawn, subject.served_by(print, print))

    def close(self) -> None:
        self._stack.close()
        for spare in (*self._spares, *self._timing_spares):
            spare.stop()

    def worker(self, source: Source) -> Worker:
        return self._spares.pop() if self._spares else super().worker(source)

    def _spare(self, limits: Limits, conditions: Conditions) -> Worker:
        """Importing torch takes seconds, which another core can spend while this process judges."""
        worker = Worker(Source("spare", "spare", make=without_candidate), limits, conditions)
        worker.warm_up()
        return worker

    def line_for(self, candidate: str) -> Line:
        line = super().line_for(candidate)
        line.sizes, line.lowered_from, line.shapes = (
            dict(self._sizes),
            dict(self._lowered_from),
            dict(self._shapes),
        )
        if self._obstacle:
            line.stage = "reference"
            line.end("unsupported", self._obstacle)
        return line

    def source(self, candidate: str) -> Source:
        found = locate(candidate)
        if not found.is_file:
            raise InputError(f"{candidate}: a problem's candidate is a .py file")
        attribute = None if found.attribute == Source.attribute else found.attribute
        hosting = replace(self._hosting, path=Path(found.target), attribute=attribute)
        return replace(found, name=found.label, make=hosting)

    def backend(self, source: Source, loaded: Description) -> LoadedBackend:
        return self._subject.backend(source, loaded)

    def examine(self, examiner: Examiner, worker: Worker, line: Line) -> None:
        subject, backend = self._subject, examiner.backend
        stages = [
            subject.jobs(backend, one, self.options.profile, self.options.seed) for one in subject.operators
        ]
        wanted = 0 if not self.options.baseline or backend.description.emulated else 1 if self._timer else 2
        while len(self._timing_spares) < wanted:
            self._timing_spares.append(self._spare(self._timing_limits, for_timing(usable_cores())))
        checks, failures, complaint = examined(stages, examiner, subject)
        enter(line, backend, checks, next(iter(failures), None))
        raised = next((one.message for one in failures if one.kind == "exception" and line.cases == 1), "")
        if not line.emulated and wants_absent_gpu(raised):
            line.end("unavailable", f"it needs a GPU: it {raised}")
        if complaint and not failures:
            line.stage, line.passed = "reference" if complaint == CONSTANT else "check", []
            line.end("unsupported", complaint)
        with suppress(WorkerLost):
            if worker.is_running and (found := worker.ask("apply", usage, timeout_s=self.limits.import_s)):
                line.left_to_torch, line.calls_reference = found

    def time(self, backend: LoadedBackend, line: Line) -> None:
        if backend.description.emulated:
            line.message = "not timed: it was emulated on the CPU, not run on a GPU"
            return
        if self._timer is None:
            baseline = self._contender(Source("Model", "Model", name="Model", make=self._hosting), True)
            if isinstance(baseline, LoadFailure):
                line.message = f"not timed: the problem's model does not load in a worker: {baseline.reason}"
                return
            self._timer = CandidateTimer(self._subject.tasks(), baseline, self.options.seed)
            self._stack.callback(self._timer.close)
        if isinstance(own := self._contender(backend.source, False), LoadFailure):
            line.end("fail" if own.status == "usage" else own.status, own.reason)
        else:
            self._timer.time(own, line)

    def _contender(self, source: Source, is_reference: bool) -> Contender | LoadFailure:
        assert isinstance(source.make, Hosting)
        source = replace(source, make=replace(source.make, is_timed=True))
        limits, worker = self._timing_limits, self._timing_spares.pop()
        if isinstance(loaded := worker.load(source), LoadFailure):
            worker.stop()
            return loaded
        worker.pause()
        return Contender(
            self._subject.backend(source, loaded), limits, usable_cores(), worker, is_reference=is_reference
        )

    def _blames_parameters(self, case: Case, verdict: Verdict, examiner: Examiner) -> str | None:
        assert self._subject.pair and self._subject.pair.example
        own, like = list(self._subject.pair.example.arrays.values()), self._hosting.like
        state = slice(like.count, like.count + len(like.state))
        given = list(case.given)
        given[state] = own[state]
        other = replace(case, given=tuple(given))
        route = examiner.route(other) if like.state and verdict.status == "fail" else None
        return _OWN_PARAMETERS if route and examiner.examine(other, route).status == "pass" else None
