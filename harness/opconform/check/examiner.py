"""One case on one backend: the worker runs it, and the judge outside gives the verdict."""

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby, islice

import numpy as np
import psutil

from opconform.backend.claims import Route
from opconform.backend.conventions import Convention
from opconform.backend.invocation import Invocation, Trial
from opconform.backend.observation import Observation, speaks_of_memory
from opconform.cases.case import Case
from opconform.cases.primer import primer_call
from opconform.check.backends import LoadedBackend
from opconform.check.case_cache import CaseCache
from opconform.check.gpu_room import restart_with_room
from opconform.judge.bounds import Allowances
from opconform.judge.observation import judge_observation
from opconform.judge.oracle import Oracle
from opconform.judge.precision import Precision
from opconform.judge.verdict import Verdict
from opconform.known.entries import KnownFailure
from opconform.spec.expression import TensorInfo
from opconform.tensors.containers import arrays_of, is_sparse, values_of
from opconform.tensors.convert import to_dense
from opconform.worker.conditions import CHECKING
from opconform.worker.process import TRIES_IF_KILLED, Limits, Worker, WorkerLost

HUGE = "on a huge, nearly empty shape"
TILED = "on a case of over 2³¹ elements"

_BATCH = 48
_HUGE_SHAPE = 1 << 24
_LARGE = 50_000
_LONG = 10_000
_TRIES_FOR_A_RACE = 5
# A first call may build things without visibly compiling, and a slow kernel may get a large case.
_PATIENCE_AT_FIRST = 3
_PATIENCE_WHEN_LARGE = 6
_PATIENCE_WHEN_TILED = 10
_SPARE_MIB = 1024
# Once a kernel has hung or grown without end, shrinking must not pay the full limit at each step.
_PATIENCE_AFTER_HANG = 0.1
_GROWTH_AFTER_BLOW_UP_MIB = 256


class Examiner:
    def __init__(
        self,
        backend: LoadedBackend,
        limits: Limits,
        cache: CaseCache | None = None,
        worker: Worker | None = None,
    ) -> None:
        """A `worker` that is given has loaded the backend, under the conditions of a check."""
        self.backend = backend
        self.cache = cache or CaseCache()
        self._limits = limits
        self._worker = worker or Worker(backend.source, limits, CHECKING)
        self.oracles: dict[Case, Oracle] = {}
        """Those of the last batch."""
        self.known: Sequence[KnownFailure] = ()
        """No priming call lies inside one of these."""
        self.asked_for: Container[tuple[TensorInfo, ...]] = ()
        """The inputs of the user's own cases."""
        self._allowed_mib = limits.memory_mib
        """The memory that the latest trials might take."""
        self._warm: set[Hashable] = set()
        self._hanging: set[int] = set()
        self._growing: set[int] = set()
        self._overwhelmed: dict[int, Verdict] = {}

    def __enter__(self) -> "Examiner":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.restart()
        if "apart" in vars(self):
            self.apart.close()

    def restart(self) -> None:
        """The next case gets a new process, which remembers nothing."""
        self._worker.stop()

    @property
    def has_process(self) -> bool:
        return self._worker.is_running

    @cached_property
    def apart(self) -> "Examiner":
        """One with a process of its own, for cases that are known to go wrong and may damage it."""
        return Examiner(self.backend, self._limits, self.cache)

    def route(self, case: Case) -> Route | None:
        """The kernel for exactly this case. The harness's fallback only stands in for plain writes."""
        claims, plain = self.backend.claims, not case.destinations
        if case.layouts and not set(case.layouts.values()) <= set(self.backend.layouts):
            return None
        if not self.backend.can_hold(case.plan):
            return None
        claim = claims.kernel(case.plan, case.requests, case.is_strided)
        if case.refused and not (claim and claim.validates):
            return None
        if claim and (plain or claim.takes_out):
            return Route(claim, case.plan, densifies=False)
        route = claims.route(case.plan) if plain and not case.is_strided and not is_huge(case) else None
        return route if route and route.densifies and "write" in route.claim.requests else None

    def examine(self, case: Case, route: Route) -> Verdict:
        return self.examine_batch([(case, route)])[0]

    def examine_under(self, precision: Precision, case: Case, route: Route) -> Verdict:
        return self.examine_batch([(case, route)], replace(self.backend.allowances, precision=precision))[0]

    def examine_again(self, case: Case, route: Route) -> Verdict:
        """Judge a case that has failed before. One that shows a race gets several tries."""
        for _ in range(_TRIES_FOR_A_RACE if case.repeats > 1 else 1):
            if (verdict := self.examine(case, route)).failed:
                break
        return verdict

    def kind_of_failure(self, case: Case) -> str | None:
        """How a case that has failed before fails now, if it does."""
        route = self.route(case)
        verdict = route and self.examine_again(case, route)
        return verdict.family if verdict and verdict.failed else None

    def examine_batch(
        self, batch: Sequence[tuple[Case, Route]], allowances: Allowances | None = None
    ) -> dict[int, Verdict]:
        """Verdicts by position. Some are missing only if a later or an earlier one is a failure.

        Doing each stage for many cases at once takes 40% less time than taking them through one by one.
        """
        if (verdict := self._overwhelmed.get(batch[0][1].claim.number)) and is_huge(batch[0][0]):
            return {0: verdict}
        oracles, trials, declares = [], [], bool(self.backend.description.conventions)
        self.oracles = {}
        for case, route in batch:
            inputs = tuple(map(to_dense, case.inputs)) if route.densifies else case.inputs
            added_to = tuple(to.old if to.request == "add" else None for to in case.outputs)
            refusal = case.refusal if case.refused else None
            allowed = allowances or self.backend.allowances_for(case)
            consult = partial(Oracle, route.plan, inputs, added_to, allowed, refusal)
            oracles.append(self.cache.oracle(case, (route.densifies, allowed), consult))
            trials.append(_trial(case, route, oracles[-1], inputs, self))
        self.oracles = {case: oracle for (case, _), oracle in zip(batch, oracles, strict=True)}
        try:
            observations = self._observe_with_room(trials)
        except WorkerLost as lost:
            return {lost.step: self._lost(lost, trials[lost.step])}
        if observations[-1].is_damaging:
            self.restart()
        cases = (case for case, _ in batch)
        leeways = (self.backend.leeway(as_served(*pair)) if declares else [] for pair in batch)
        return dict(enumerate(map(_verdict, cases, oracles, trials, observations, leeways)))

    def examine_all(
        self, items: Iterable[tuple[str, Case, Route]], singly: Container[str] = ()
    ) -> Iterator[tuple[tuple[str, Case, Route], Verdict]]:
        """Judge the cases in batches. Large ones, and those with a label in `singly`, go alone."""
        for alone, run in groupby(items, lambda item: item[0] in singly or _travels_alone(item[1])):
            while batch := list(islice(run, 1 if alone else _BATCH)):
                verdicts = self.examine_batch([(case, route) for _, case, route in batch])
                yield from ((batch[at], verdict) for at, verdict in verdicts.items())

    def _observe_with_room(self, trials: Sequence[Trial]) -> list[Observation]:
        """If a GPU runs out of memory, the trials run again once other processes have left enough of it."""
        if self.backend.description.free_gpu_mib is None or trials[0].frugal or trials[0].tiling:
            return self._observe(trials)
        try:
            observations = self._observe(trials)
            if all(one.raised != "memory" for one in observations):
                return observations
        except WorkerLost as lost:
            if not speaks_of_memory(str(lost)):
                raise
        restart_with_room(self._worker, self._allowed_mib)
        self._warm.clear()
        return self._observe(trials)

    def _observe(self, trials: Sequence[Trial], tries: int = TRIES_IF_KILLED) -> list[Observation]:
        try:
            return self._ask(trials)
        except WorkerLost as lost:
            if not lost.was_killed or tries == 1:
                raise
        return self._observe(trials, tries - 1)

    def _ask(self, trials: Sequence[Trial]) -> list[Observation]:
        if self._worker.revive():
            self._warm.clear()
        calls = [trial.call for trial in trials]
        kernels = {call.claim.number for call in calls}
        signatures = {
            (call.claim.number, *(a.dtype for t in call.inputs for a in arrays_of(t))) for call in calls
        }
        patience = 1.0 if signatures <= self._warm else _PATIENCE_AT_FIRST
        if kernels <= self._hanging:
            patience = _PATIENCE_AFTER_HANG
        tensors, memory_mib = [tensor for call in calls for tensor in call.inputs], None
        if any(
            values_of(tensor).size > _LARGE or _LONG < max(tensor.shape, default=0) < _LARGE
            for tensor in tensors
        ):
            patience, memory_mib = patience * _PATIENCE_WHEN_LARGE, self._limits.large_case_mib
        if any(trial.tiling for trial in trials):
            patience *= _PATIENCE_WHEN_TILED
            memory_mib = (psutil.virtual_memory().available >> 20) - _SPARE_MIB
        self._allowed_mib = max(self._limits.memory_mib, memory_mib or 0)
        growth_mib = _GROWTH_AFTER_BLOW_UP_MIB if kernels <= self._growing else None
        observations: list[Observation] = self._worker.ask(
            "trials",
            trials,
            self._allowed_mib,
            timeout_s=self._limits.timeout_s * patience,
            growth_mib=growth_mib,
            memory_mib=memory_mib,
        )
        self._warm |= signatures
        return observations

    def _lost(self, lost: WorkerLost, trial: Trial) -> Verdict:
        # Work in proportion to the shape is slow, not wrong: a csr sum may keep one slot per column.
        if trial.frugal and (lost.out_of_memory or lost.was_killed or lost.status == "timeout"):
            verdict = Verdict("declined", message=f"{HUGE}, {lost}")
            return self._overwhelmed.setdefault(trial.call.claim.number, verdict)
        if trial.tiling and (lost.out_of_memory or lost.was_killed or lost.status == "timeout"):
            return Verdict("declined", message=f"{TILED}, {lost}")
        if lost.status == "timeout":
            self._hanging.add(trial.call.claim.number)
        if lost.out_of_memory:
            self._growing.add(trial.call.claim.number)
        return Verdict(lost.status, lost.status, str(lost))


def _verdict(
    case: Case, oracle: Oracle, trial: Trial, observation: Observation, leeway: Sequence[Convention]
) -> Verdict:
    if observation.device_is_dead:
        return Verdict("crash", "crash", f"{observation.message}, and the device was unusable afterwards")
    if (trial.frugal or trial.tiling) and observation.raised == "memory":
        return Verdict("declined", message=f"ran out of memory {TILED if trial.tiling else HUGE}")
    verdict = judge_observation(
        oracle, observation, trial.call.requests, tuple(to.old for to in case.outputs), leeway
    )
    if observation.emulations and not verdict.emulation:
        return replace(verdict, emulation=observation.emulations[-1])
    return verdict


def as_served(case: Case, route: Route | None) -> Case:
    """The call that the kernel gets: a dense one, if it stands in for a sparse one."""
    if route is None or not route.densifies:
        return case
    attrs = {name: route.plan.attrs[name] for name in case.attrs}
    return Case(case.operator, tuple(map(to_dense, case.given)), attrs, case.wrt)


def _travels_alone(case: Case) -> bool:
    """Whether a case has limits of its own, or is too large to keep beside others."""
    tensors = (values_of(tensor).size for tensor in case.inputs)
    return is_huge(case) or case.tiling is not None or max(tensors) > _LARGE


def is_huge(case: Case) -> bool:
    return any(is_sparse(tensor) and max(tensor.shape) > _HUGE_SHAPE for tensor in case.inputs)


def _trial(case: Case, route: Route, oracle: Oracle, inputs: tuple[object, ...], examiner: Examiner) -> Trial:
    operator = case.operator
    requests = tuple(to.request for to in case.outputs)
    call = Invocation(
        route.claim, inputs, route.plan.attrs, requests, operator.returns_tuple, route.plan.result_dtypes
    )
    primer = None
    if case.primer and not route.densifies:

        def is_served(other: Case) -> bool:
            found = examiner.route(other)
            is_avoided = examiner.backend.excuse(other) or any(one.covers(other) for one in examiner.known)
            return bool(found and found.claim is route.claim and not is_avoided)

        other_inputs, other_attrs = primer_call(case, is_served)
        primer = replace(call, inputs=other_inputs, attrs=other_attrs)
    sizes = []
    for info, expected in zip(route.plan.outputs, () if oracle.refusal else oracle.outputs(0), strict=False):
        if info:
            values, *indices = arrays_of(expected)
            sizes += [values.size * np.dtype(info.dtype).itemsize, *(array.nbytes for array in indices)]
    return Trial(
        call=call,
        input_names=operator.inputs,
        output_names=operator.outputs if operator.returns_tuple else ("out",),
        outs=tuple(to.old if to.over is None else to.over for to in case.outputs),
        layouts={
            name if name in operator.inputs or operator.returns_tuple else "out": v
            for name, v in case.layouts.items()
        },
        primer=primer,
        repeats=case.repeats,
        result_bytes=tuple(sizes),
        frugal=is_huge(case),
        twin=None if route.densifies else case.twin,
        tiling=case.tiling,
        is_asked_for=case.plan.inputs in examiner.asked_for or not operator.symbols(case.plan.form),
    )
