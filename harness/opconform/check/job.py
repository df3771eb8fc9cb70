"""A job: one backend on one storage combination and rule, in each dtype."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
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
from opconform.check.tally import Tally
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
    saved: tuple[Case, ...] = ()
    known: tuple[KnownFailure, ...] = ()
    workloads: tuple[Case, ...] = ()
    """A user's own."""
    timed: tuple[Case, ...] = ()
    """Calls that will be timed. They are checked with other values than the timed ones."""
    examples: tuple[Case, ...] = ()
    constraints: Constraints = field(default_factory=Constraints)
    is_inline: bool = False
    """Whether someone waits for a message, and no case is saved."""

    def unit(self, dtype: str) -> Unit:
        path = self.path
        return Unit(
            backend=self.backend.name,
            op=path.operator.name,
            storage=list(path.storage),
            dtype=dtype,
            rule=path.rule_number,
            arity=path.arity,
        )


@dataclass
class Finding:
    """The outcome for one dtype. It has no check if no call can take this path."""

    unit: Unit
    check: Check | None = None
    failure: Failure | None = None
    reached: dict[int, bool] = field(default_factory=dict)
    """For each kernel that might serve here, by number: whether a case came to it."""


@dataclass
class JobRunner:
    job: Job
    examiner: Examiner
    watch: Watcher | None = None
    _causes: list[tuple[Case, Verdict, Failure]] = field(default_factory=list)

    @cached_property
    def _stream(self) -> CaseStream:
        job = self.job
        return CaseStream(job.backend, job.path, job.profile, job.seed, self.examiner.cache, job.constraints)

    def run(self) -> Iterator[Finding]:
        reachable = self.job.path.is_reachable()
        for dtype in self.job.dtypes:
            yield self._check(dtype) if reachable else Finding(self.job.unit(dtype))

    def _check(self, dtype: str) -> Finding:
        job, tally = self.job, Tally()
        routes: dict[int, Route] = {}
        known = [
            entry for entry in job.known if entry.concerns(job.path.operator.name, job.path.storage, dtype)
        ]
        met = {entry.place: entry for entry in known if self._is_here(entry.counterexample, dtype)}
        failure = None

        def runnable() -> Iterator[Item]:
            for label, case, route in self._cases(dtype):
                routes[route.claim.number] = route
                exemption = self._exemption(case, route)
                if isinstance(exemption, KnownFailure):
                    tally.skipped += 1
                    met[exemption.place] = exemption
                elif exemption:
                    tally.excuse(exemption.reason)
                else:
                    yield label, case, route

        for (label, case, route), verdict in self.examiner.examine_all(runnable(), _SINGLY):
            if self.watch:
                self.watch(label, case)
            if verdict.status == "pass" and not route.densifies:
                tally.sensitivity.look_at(label, case, self.examiner.oracles[case], verdict)
            if label != "echo" or verdict.failed:
                tally.count(label, case, verdict)
            if verdict.failed:
                failure = self._failure(label, case, route, verdict)
                break
        fields: dict[str, Any] = (
            tally.fields()
            | {"unmade": self._stream.unmade[dtype], "over_budget": self._stream.unaffordable[dtype]}
            | self._service(list(routes.values()))
            | _status(tally, failure, list(met.values()))
        )
        # After a failure the later kernels had no turn, so they do not count as out of reach.
        wanted = self._stream.kernels(dtype)
        reached = {claim.number: bool(failure) or claim.number in routes for claim in wanted}
        return Finding(job.unit(dtype), Check(**dict(job.unit(dtype)), **fields), failure, reached)

    def _is_here(self, case: Case, dtype: str) -> bool:
        return self.job.path.holds(case.plan) and case.plan.dtype == dtype

    def _exemption(self, case: Case, route: Route | None) -> Convention | KnownFailure | None:
        """Why a case is not run. What holds for a dense kernel holds where it stands in, too."""
        if not (self.job.known or self.job.backend.description.conventions):
            return None
        case = as_served(case, route)
        return self.job.backend.excuse(case) or next((k for k in self.job.known if k.covers(case)), None)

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
        yield from (("saved", case) for case in self.job.saved if self._is_here(case, dtype))
        yield from (("example", case) for case in self.job.examples if self._is_here(case, dtype))
        # What failed in another dtype is tried next, so that one cause is shrunk and reported once.
        for case, _, _ in list(self._causes):
            with suppress(OperatorError):
                if self._is_here(echo := with_dtype(case, dtype), dtype) and not echo.flaw():
                    yield "echo", echo

    def _routed(self, cases: Iterator[tuple[str, Case]]) -> Iterator[Item]:
        return ((label, case, route) for label, case in cases if (route := self.examiner.route(case)))

    def _failure(self, label: str, case: Case, route: Route, verdict: Verdict) -> Failure:
        for _, earlier, failure in self._causes:
            if label in ("echo", "saved") and earlier.family == verdict.family:
                return failure
        diagnosis = Diagnoser(
            self.examiner,
            case,
            verdict,
            lambda tried: bool(self._exemption(tried, self.examiner.route(tried))),
        ).diagnose(INLINE_SHRINK_S if self.job.is_inline else SHRINK_S)
        failure = failure_of(diagnosis, self.job.backend, route, keeps_case=not self.job.is_inline)
        self._causes.append((diagnosis.case, diagnosis.verdict, failure))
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
        return {"status": "known", "reason": "; ".join(entry.listed.reason for entry in known)}
    if tally.sensitivity.is_blind:
        return {
            "status": "unsupported",
            "blind": True,
            "reason": "returning zeros would have passed every case",
        }
    declined = tally.decline_reason and f"declined {tally.declined} cases: {tally.decline_reason}"
    # A kernel that declines all but the cases with nothing to compute has shown nothing.
    if tally.nontrivial or (tally.cases and not tally.declined and not tally.excused):
        return {"status": "pass", "reason": declined}
    return {
        "status": "unsupported",
        "reason": declined or ("left out by convention" if tally.excused else "no kernel"),
    }
