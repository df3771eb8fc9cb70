"""One backend in a benchmark: its worker, and its laps on the current workload."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from opconform.backend.messages import Invocation, LoadFailure
from opconform.backend.process import Limits, Worker, WorkerLost
from opconform.backend.timing import Lap
from opconform.cases.case import Case
from opconform.check.subject import Subject
from opconform.judge.observation import judge_observation
from opconform.judge.oracle import Oracle

# A workload is far larger than any case of a check.
_PATIENCE = 12


@dataclass
class Record:
    """What one backend did on one workload."""

    status: str = "pass"
    reason: str | None = None
    laps: list[tuple[int, Lap]] = field(default_factory=list)
    """Each with the number of its variant. The first may have compiled, and is not a sample."""

    def end(self, status: str, reason: str) -> None:
        if self.status == "pass":
            self.status, self.reason = status, reason

    def judge(self, variant: int, oracle: Oracle, requests: Sequence[str]) -> None:
        for number, lap in self.laps:
            if number == variant:
                verdict = judge_observation(oracle, lap, requests, (None,) * len(requests))
                lap.results.clear()
                if verdict.status != "pass":
                    self.end(
                        "unsupported" if verdict.status == "declined" else verdict.status, verdict.message
                    )

    def fields(self) -> dict[str, Any]:
        """For a `Benchmark`."""
        if self.status != "pass":
            return {"status": self.status, "reason": self.reason, "median_s": None}
        first, *timed = (lap for _, lap in self.laps)
        transfers = {
            name: statistics.median(getattr(lap, name) for lap in timed)
            for name in ("upload_s", "download_s")
            if getattr(first, name) is not None
        }
        samples = [lap.seconds for lap in timed]
        return {
            "median_s": statistics.median(samples),
            "samples_s": samples,
            "first_call_s": first.seconds,
            **transfers,
        }


class Contender:
    def __init__(self, subject: Subject, limits: Limits) -> None:
        self.subject = subject
        self.record = Record()
        self._timeout_s = limits.timeout_s * _PATIENCE
        self._worker = Worker(subject.source, limits)

    def close(self) -> None:
        self._worker.stop()

    def enter(self, cases: Sequence[Case]) -> None:
        """Start on a new workload."""
        self.record, case = Record(), cases[0]
        claim = self.subject.claims.kernel(case.plan, ["write"])
        if self.subject.description.emulated:
            self.record.end("unsupported", "an emulated backend is never timed")
        elif claim is None:
            self.record.end("unsupported", "no kernel")
        else:
            requests = tuple(to.request for to in case.outputs)
            calls = [
                Invocation(claim, one.inputs, one.plan.attrs, requests, one.operator.returns_tuple)
                for one in cases
            ]
            self._ask("prepare", calls)

    def lap(self, variant: int) -> None:
        if self.record.status == "pass" and (lap := self._ask("lap", variant)):
            self.record.laps.append((variant, lap))
            if lap.device_is_dead:
                self.record.end("crash", lap.message)
                self.close()

    def copy_bandwidth(self) -> float | None:
        bandwidth: float | None = None if self.subject.description.emulated else self._ask("copy_bandwidth")
        return bandwidth

    def _ask(self, step: str, *arguments: Any) -> Any:
        try:
            if not self._worker.is_running and isinstance(loaded := self._worker.load(), LoadFailure):
                self.close()
                raise WorkerLost("crash", loaded.reason)
            return self._worker.ask("timing", step, *arguments, timeout_s=self._timeout_s)
        except WorkerLost as lost:
            self.record.end(lost.status, str(lost))
            return None
