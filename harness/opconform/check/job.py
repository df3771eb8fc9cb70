"""A job: one backend on one storage combination and rule, in each dtype."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

from opconform.backend.claims import Route, narrowing
from opconform.backend.conventions import Convention
from opconform.cases.case import Case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.profile import Profile
from opconform.cases.shrinking.edits import with_dtype
from opconform.check.backends import LoadedBackend
from opconform.check.case_stream import CaseStream
from opconform.check.diagnosis import SHRINK_S, Diagnoser
from opconform.check.examiner import Examiner, as_served
from opconform.check.failure import failure_of
from opconform.check.known_cases import KnownCases, excusing, why_not_excused
from opconform.check.tally import Tally
from opconform.devices.triton_emulation.state import INTERPRETER, NOT_LAUNCHED, TOO_LONG
from opconform.errors import OperatorError
from opconform.judge.verdict import Verdict
from opconform.known.entries import KnownFailure
from opconform.results.model import Check, Failure, Unit

Item = tuple[str, Case, Route]
"""A case, with its class and its kernel."""
Watcher = Callable[[str, Case], None]
"""It is told of each case that has been judged, with its class."""

INLINE_SHRINK_S = 3.0
_SINGLY = ("saved", "echo", "example", "formula")


@dataclass(frozen=True, eq=False)
class Job:
    backend: LoadedBackend
    path: DispatchPath
    dtypes: tuple[str, ...]
    profile: Profile
    seed: int
    known: tuple[KnownFailure, ...]
    constraints: Constraints
    is_inline: bool
    """Whether someone waits for a message, and no case is saved."""
    saved: tuple[Case, ...] = ()
    workloads: tuple[Case, ...] = ()
    """A user's own."""
    timed: tuple[Case, ...] = ()
    """Calls that will be timed. They are checked with other values than the timed ones."""
    examples: tuple[Case, ...] = ()

    def unit(self, dtype: str) -> Unit:
        path = self.path
        return Unit(
            backend=self.backend.name,
            op=path.operator.name,
            storage=list(path.storage),
            dtype=dtype,
            rule=path.rule_number,
            arity=path.arity,
            variant=path.operator.variant_text,
        )


def jobs_for(
    backend: LoadedBackend,
    paths: Iterable[tuple[DispatchPath, tuple[str, ...]]],
    profile: Profile,
    seed: int,
    *,
    known: Sequence[KnownFailure] = (),
    constraints: Constraints | None = None,
    is_inline: bool = False,
    **cases: Sequence[Case],
) -> list[Job]:
    """One for each path that has a dtype. It gets those of the given `cases` that take its path."""
    jobs = []
    for path, dtypes in (pair for pair in paths if pair[1]):
        own = {name: tuple(one for one in given if path.holds(one.plan)) for name, given in cases.items()}
        entries = tuple(entry for entry in known if path.operator.name in entry.ops)
        jobs.append(
            Job(backend, path, dtypes, profile, seed, entries, constraints or Constraints(), is_inline, **own)
        )
    return jobs


@dataclass
class Finding:
    """The outcome for one dtype. It has no check if no call can take this path."""

    unit: Unit
    check: Check | None = None
    failure: Failure | None = None


@dataclass
class JobRunner:
    job: Job
    examiner: Examiner
    watch: Watcher | None = None
    causes: list[tuple[Case, Verdict, Failure]] = field(default_factory=list)
    """Each failure so far, with its shrunk case."""

    def __post_init__(self) -> None:
        self.examiner.known = self.job.known
        self._known = KnownCases(self.job.known, self.examiner, self.job.profile.known_crashes)

    @cached_property
    def _stream(self) -> CaseStream:
        job = self.job
        return CaseStream(job.backend, job.path, job.profile, job.seed, self.examiner.cache, job.constraints)

    def run(self) -> Iterator[Finding]:
        reachable = self.job.path.is_reachable()
        own = (*self.job.examples, *self.job.workloads, *self.job.saved)
        self.examiner.asked_for = [case.plan.inputs for case in own]
        for dtype in self.job.dtypes:
            yield self._check(dtype) if reachable else Finding(self.job.unit(dtype))

    def _check(self, dtype: str) -> Finding:
        job, tally = self.job, Tally()
        routes: dict[int, Route] = {}
        met = {entry.place: entry for entry in job.known if self._is_here(entry.counterexample, dtype)}
        failure = None

        def runnable() -> Iterator[Item]:
            for label, case, route in self._cases(dtype):
                routes[route.claim.number] = route
                if convention := self._convention(case, route):
                    tally.excuse(convention.reason)
                else:
                    yield label, case, route

        for (label, case, route), entries, verdict in self._judged(runnable()):
            met |= {entry.place: entry for entry in entries}
            if verdict is None or excusing(entries, verdict):
                tally.skipped += verdict is None
                tally.failed_as_known += verdict is not None
                continue
            examiner = self.examiner.apart if entries else self.examiner
            if self.watch:
                self.watch(label, case)
            if verdict.status == "pass" and not route.densifies:
                tally.sensitivity.look_at(label, case, examiner.oracles[case], verdict)
            if label != "echo" or verdict.failed:
                tally.count(label, case, verdict)
            if verdict.failed:
                failure = self._failure((label, case, route), verdict, examiner)
                break
        fields: dict[str, Any] = (
            tally.fields()
            | {
                "unmade": self._stream.unmade[dtype],
                "over_budget": self._stream.unaffordable[dtype] + tally.too_long,
            }
            | self._service(list(routes.values()))
            | _status(tally, failure, list(met.values()))
        )
        fields["emulated"] |= tally.interpreted > 0
        if (
            fields["status"] == "pass"
            and job.backend.description.device == INTERPRETER
            and not tally.interpreted
        ):
            fields["reason"] = fields["reason"] or NOT_LAUNCHED
        # After a failure the later kernels had no turn, so they do not count as out of reach.
        wanted = self._stream.kernels(dtype)
        reached = {str(claim.number): bool(failure) or claim.number in routes for claim in wanted}
        return Finding(job.unit(dtype), Check(**dict(job.unit(dtype)), **fields, reached=reached), failure)

    def _judged(self, items: Iterator[Item]) -> Iterator[tuple[Item, list[KnownFailure], Verdict | None]]:
        """Each case with the known failures that cover it, and its verdict if it ran."""
        self._known.begin_dtype()
        for entries, run in groupby(items, lambda item: self._known.covering(*item[1:])):
            if entries:
                yield from ((item, entries, self._known.examine(*item[1:], entries)) for item in run)
            else:
                yield from ((item, [], verdict) for item, verdict in self.examiner.examine_all(run, _SINGLY))

    def _is_here(self, case: Case, dtype: str) -> bool:
        return self.job.path.holds(case.plan) and case.plan.dtype == dtype

    def _convention(self, case: Case, route: Route | None) -> Convention | None:
        """The one by which a case is not run. What holds for a dense kernel holds where it stands in, too."""
        backend = self.job.backend
        return backend.excuse(as_served(case, route)) if backend.description.conventions else None

    def _cases(self, dtype: str) -> Iterator[Item]:
        yield from self._routed(self._remembered(dtype))
        is_served = False
        for claim in self._stream.kernels(dtype):
            for item in self._routed(self._stream.for_kernel(claim, dtype)):
                if item[2].claim == claim:
                    is_served = True
                    yield item
        path = self.job.path
        for case in (case for case in (*self.job.workloads, *self.job.timed) if self._is_here(case, dtype)):
            is_own, route = case in self.job.workloads, self.examiner.route(case)
            if route and is_own:
                yield "workload", case, route
            if route and not route.densifies:
                yield from self._routed(self._stream.for_workload(case, route.claim, is_own))
        dense = ("dense",) * len(path.storage)
        if not is_served and self.job.backend.claims.candidates(path.operator, dense, dtype, native=True):
            yield from self._routed(self._stream.for_fallback(dtype))

    def _remembered(self, dtype: str) -> Iterator[tuple[str, Case]]:
        changed = [entry.counterexample for entry in self.job.known if entry.shows not in entry.kinds]
        yield from (("saved", case) for case in (*changed, *self.job.saved) if self._is_here(case, dtype))
        yield from (("example", case) for case in self.job.examples if self._is_here(case, dtype))
        # What failed in another dtype is tried next, so that one cause is shrunk and reported once.
        for case, _, _ in list(self.causes):
            with suppress(OperatorError):
                if self._is_here(echo := with_dtype(case, dtype).made_valid(), dtype) and not echo.flaw():
                    yield "echo", echo

    def _routed(self, cases: Iterator[tuple[str, Case]]) -> Iterator[Item]:
        return ((label, case, route) for label, case in cases if (route := self.examiner.route(case)))

    def _failure(self, item: Item, verdict: Verdict, examiner: Examiner) -> Failure:
        label, case, route = item
        for _, earlier, failure in self.causes:
            if label in ("echo", "saved") and earlier.family == verdict.family:
                return failure

        def is_avoided(tried: Case) -> bool:
            its_route = examiner.route(tried)
            entries = self._known.covering(tried, its_route)
            in_the_way = entries if examiner is self.examiner else excusing(entries, verdict)
            return bool(in_the_way or self._convention(tried, its_route))

        seconds = INLINE_SHRINK_S if self.job.is_inline else SHRINK_S
        diagnosis = Diagnoser(examiner, case, verdict, is_avoided).diagnose(seconds)
        failure = failure_of(diagnosis, self.job.backend, route, keeps_case=not self.job.is_inline)
        failure.clues += why_not_excused(self._known.covering(diagnosis.case, route), failure.family)
        self.causes.append((diagnosis.case, diagnosis.verdict, failure))
        return failure

    def _service(self, routes: list[Route]) -> dict[str, Any]:
        claims = [narrowing(route.claim, self.job.path.operator) for route in routes if not route.densifies]
        return {
            "served": "native" if claims else "fallback" if routes else "none",
            "claim": " | ".join(dict.fromkeys(claims)) if claims and all(claims) else None,
            "emulated": self.job.backend.description.emulated,
            "precision": self.job.backend.precision.name,
        }


def _status(tally: Tally, failure: Failure | None, known: list[KnownFailure]) -> dict[str, Any]:
    if failure:
        return {"status": failure.status, "reason": failure.message}
    if known:
        reasons = "; ".join(entry.listed.reason for entry in known)
        return {"status": "known", "reason": reasons if tally.nontrivial else f"no case passed: {reasons}"}
    if tally.sensitivity.is_blind:
        return {
            "status": "unsupported",
            "blind": True,
            "reason": "returning zeros would have passed every case",
        }
    declined = tally.decline_reason and f"declined {tally.declined} cases: {tally.decline_reason}"
    if tally.beyond_interpreter or (tally.too_long and not tally.nontrivial):
        return {
            "status": "unsupported",
            "reason": tally.beyond_interpreter or f"{TOO_LONG}; use smaller shapes",
        }
    # A kernel that declines all but the cases with nothing to compute has shown nothing.
    if tally.nontrivial or (tally.cases and not tally.declined and not tally.excused):
        return {"status": "pass", "reason": declined}
    return {
        "status": "unsupported",
        "reason": declined or ("left out by convention" if tally.excused else "no kernel"),
    }


def unreached_kernels(checks: Iterable[Check]) -> set[int]:
    """The places in their backend of the kernels that no case of these checks came to."""
    pairs = [(int(number), reached) for check in checks for number, reached in check.reached.items()]
    return {number for number, _ in pairs} - {number for number, reached in pairs if reached}
