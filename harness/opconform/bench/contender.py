"""One backend in a benchmark: its worker, and its samples on the current workload."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import psutil

from opconform.backend import reference
from opconform.backend.invocation import Invocation
from opconform.backend.observation import Observation
from opconform.bench.outer_clock import OuterClock
from opconform.bench.output_judge import OutputJudge
from opconform.bench.speed_limit import most_bytes_per_s, unreachable
from opconform.bench.variants import Variant
from opconform.check.backends import LoadedBackend
from opconform.describing.error_map import error_map_of
from opconform.judge.verdict import Verdict
from opconform.results.model import ErrorMap
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan
from opconform.timing.marked_timer import TimedCall
from opconform.timing.provenance import Place, place_of
from opconform.timing.settling import has_changed
from opconform.worker.conditions import for_timing
from opconform.worker.process import Limits, Worker, WorkerLost

# A workload is far larger than any case of a check.
_PATIENCE = 12
_SHORT_S = 0.002
"""A kernel that takes less is warmed up before each timed call."""


@dataclass
class Record:
    """What one backend did on one workload."""

    status: str = "pass"
    reason: str | None = None
    first_call_s: float | None = None
    rounds: list[list[float]] = field(default_factory=list)
    """The seconds of the timed calls in each round."""
    apart: list[dict[str, float]] = field(default_factory=list)
    peak_bytes: int | None = None
    calls_reference: bool = False
    was_killed: bool = False
    error_map: ErrorMap | None = None

    def end(self, status: str, reason: str, error_map: ErrorMap | None = None) -> None:
        if self.status == "pass":
            self.status, self.reason, self.error_map = status, reason, error_map

    @property
    def samples(self) -> list[float]:
        return [float(f"{statistics.median(calls):.5g}") for calls in self.rounds]

    def fields(self) -> dict[str, Any]:
        """The outcome, as fields of a `Benchmark`."""
        if self.status != "pass":
            return {
                "status": self.status,
                "reason": self.reason,
                "median_s": None,
                "error_map": self.error_map,
            }
        return {
            "median_s": statistics.median(self.samples),
            "samples_s": self.samples,
            "first_call_s": self.first_call_s,
            "peak_bytes": self.peak_bytes,
            "calls_reference": self.calls_reference,
            **{step: statistics.median(call[step] for call in self.apart) for step in self.apart[0]},
        }


def timing_limits(timeout_s: float, memory_mib: int | None) -> Limits:
    """By default a backend may take half of the machine's memory."""
    return Limits(timeout_s, memory_mib or psutil.virtual_memory().total >> 21)


def obstacle(backend: LoadedBackend, plan: Plan) -> str | None:
    """Why a backend is not timed on a call."""
    if backend.description.emulated:
        return "an emulated backend is never timed"
    if not all(any(info and info.size for info in tensors) for tensors in (plan.inputs, plan.outputs)):
        return "its tensors are empty, so there is nothing to time"
    return None if backend.can_hold(plan) and backend.claims.kernel(plan, ["write"]) else "no kernel"


class Contender:
    """One backend in a benchmark. Its worker is paused between its calls."""

    def __init__(
        self,
        backend: LoadedBackend,
        limits: Limits,
        threads: int,
        worker: Worker | None = None,
        *,
        is_reference: bool = False,
    ) -> None:
        """A `worker` that is given runs under the conditions of a benchmark."""
        self.backend = backend
        self.is_reference = is_reference or backend.source.target == reference.__name__
        self.record = Record()
        self._limits, self._threads = limits, threads
        self._timeout_s = limits.timeout_s * _PATIENCE
        self._worker = worker or Worker(backend.source, limits, for_timing(threads))
        self._clock: OuterClock | None = None

    def close(self) -> None:
        self._worker.stop()
        if self._clock:
            self._clock.close()
            self._clock = None

    @property
    def is_in(self) -> bool:
        return self.record.status == "pass"

    @cached_property
    def ceilings(self) -> Mapping[str, float | None] | None:
        """The ceilings of its device, or None if they could not be measured."""
        try:
            if not self.backend.description.on_host:
                measured: Mapping[str, float | None] = self._request("device_ceilings", self._threads)
                return measured
            with Worker(self.backend.source, self._limits, for_timing(self._threads)) as idle:
                return dict(idle.ask("host_ceilings", self._threads, timeout_s=self._timeout_s))
        except WorkerLost:
            return None
        finally:
            self._worker.pause()

    def own_device_code(self) -> list[Place]:
        """The methods of a device that the backend brings itself. A built-in device has none."""
        return [] if self.backend.description.on_host else self._ask("own_device_code") or []

    def enter(self, first: Variant) -> Observation | None:
        """Start on a workload. The first call may compile, and is no sample. It is yet to be judged."""
        self.record, self._first, self.judge = Record(), first, OutputJudge(self.backend)
        case, excuse = first.case, self.backend.excuse(first.case)
        claim = self.backend.claims.kernel(case.plan, ["write"])
        if reason := obstacle(self.backend, case.plan) or (excuse and excuse.reason):
            self.record.end("unsupported", reason)
            return None
        assert claim is not None
        ceilings = {} if self.backend.description.on_host else self.ceilings
        self._most_bytes_per_s = None if ceilings is None else most_bytes_per_s(ceilings)
        requests = tuple(to.request for to in case.outputs)
        call = Invocation(
            claim,
            case.inputs,
            case.plan.attrs,
            requests,
            case.operator.returns_tuple,
            case.plan.result_dtypes,
        )
        timed: TimedCall | None = self._ask("start", call)
        if timed is None:
            return None
        self.record.first_call_s = self._seconds_of(timed)
        return timed.observation

    def time(self, variant: Variant) -> Observation | None:
        """Add one call to the current round. It is yet to be judged."""
        rounds = self.record.rounds
        is_short = min((min(calls) for calls in rounds if calls), default=0) < _SHORT_S
        # The inputs are sent apart, so that they are not in the process while it runs off the clock.
        warmed: Observation | None = self._ask("warm_up", len(rounds), is_short, then_pause=False)
        if warmed and (warmed.raised or warmed.results):
            self._worker.pause()
            self.enter_verdict(warmed, self.judge.by_oracle(self._first, warmed))
        timed: TimedCall | None = self._ask("time", variant.case.inputs) if self.is_in else None
        if timed is None:
            return None
        rounds[-1].append(self._seconds_of(timed))
        self.record.apart.append(timed.apart)
        return timed.observation

    def leave(self, other: Variant, moved: int) -> None:
        """End a workload with the checks for false speed-ups.

        `other` has inputs that the kernel has not met, and `moved` is the workload's bytes.
        """
        record, inputs = self.record, other.case.inputs
        if self.is_in and not self.is_reference:
            record.calls_reference = bool(self._ask("runs_any", _references(other.case.operator), inputs))
        if self.is_in and (fault := self._ask("sharing", inputs)):
            record.end("fail", fault)
        limit = self._most_bytes_per_s if self.is_in else None
        if limit and (fault := unreachable(self._first, min(record.samples), moved, limit)):
            record.end("fail", fault)
        if self.is_in:
            record.peak_bytes = self._ask("peak_bytes")
        if self._worker.is_running:
            self._ask("finish")
        del self._first

    def _seconds_of(self, timed: TimedCall) -> float:
        """What a call is held to have taken. If it raised, the verdict on that ends the workload."""
        assert self._clock is not None
        reading, observation = self._clock.read(), timed.observation
        if observation.raised:
            return 0.0
        if reading is None:
            self.record.end("fail", "the marks by which the harness times a call did not come")
            return 0.0
        if any(has_changed(outputs, timed.glimpses) for outputs in observation.results):
            self.record.end("fail", "its result changed after it had returned, so work was left running")
        return reading.bound(timed.claimed_s) + max(0.0, timed.deferred_s)

    def enter_verdict(self, observation: Observation, verdict: Verdict) -> None:
        if observation.device_is_dead:
            self.record.end("crash", observation.message)
            self.close()
        elif observation.raised == "memory" and self.backend.description.free_gpu_mib is not None:
            # The other backends of the benchmark hold their tensors on the same card.
            self.record.end("unsupported", f"the GPU ran out of memory: it {observation.message}")
        elif verdict.status == "declined":
            self.record.end("unsupported", f"the kernel declined: {verdict.message}")
        elif verdict.status != "pass":
            self.record.end(verdict.status, verdict.message, error_map_of(verdict))

    def _ask(self, step: str, *arguments: Any, then_pause: bool = True) -> Any:
        try:
            return self._request("timing", step, *arguments)
        except WorkerLost as lost:
            self.record.end(lost.status, str(lost))
            self.record.was_killed |= lost.was_killed
            return None
        finally:
            if then_pause:
                self._worker.pause()

    def _request(self, request: str, *arguments: Any) -> Any:
        if self._worker.revive() or not self._clock:
            self._connect_clock()
        return self._worker.ask(request, *arguments, timeout_s=self._timeout_s)

    def _connect_clock(self) -> None:
        if self._clock:
            self._clock.close()
        self._clock = OuterClock(self.backend.description.on_host)
        with self._clock.listening() as address:
            self._worker.ask("timing", "connect", address, timeout_s=self._timeout_s)


def _references(operator: Operator) -> set[Place]:
    """Those of every rule, since a kernel may densify its inputs and call another rule's."""
    functions = (operator.reference(rule) for rule in (None, *operator.direction.storage))
    return set(filter(None, map(place_of, functions)))
