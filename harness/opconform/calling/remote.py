"""Direct calls on a backend that has an interpreter or an environment of its own."""

import atexit
import math
import os
import sys
import threading

from opconform.backend.description import Description
from opconform.backend.discovery import Source
from opconform.backend.invocation import Invocation, Outputs
from opconform.backend.observation import Observation
from opconform.errors import OperatorError, Unavailable, Unsupported
from opconform.worker.process import Limits, Worker, WorkerLost

_RAISED: dict[str, type[Exception]] = {
    "refusal": OperatorError,
    "unsupported": Unsupported,
    "memory": MemoryError,
}


class RemoteBackend:
    """A worker answers one call at a time. Threads wait for it, and a forked process starts its own."""

    _description: Description

    def __init__(self, source: Source) -> None:
        self._source = source
        self._own_a_worker()
        os.register_at_fork(after_in_child=self._own_a_worker)
        atexit.register(lambda: self._worker.stop())

    def _own_a_worker(self) -> None:
        self._worker = Worker(self._source, Limits(memory_mib=sys.maxsize >> 20))
        self._lock = threading.RLock()

    def describe(self) -> Description:
        """What the backend claims. It is loaded first, unless its worker is running."""
        with self._lock:
            try:
                self._description = self._worker.revive() or self._description
            except WorkerLost as lost:
                raise Unavailable(f"{self._source.label}: {lost}") from None
            return self._description

    def run(self, call: Invocation, outs: Outputs) -> Outputs:
        with self._lock:
            self.describe()
            try:
                observation: Observation = self._worker.ask("call", call, outs, timeout_s=math.inf)
            except WorkerLost as lost:
                raise RuntimeError(f"{self._source.label}: {lost}") from None
        if observation.raised:
            raise _RAISED.get(observation.raised, RuntimeError)(observation.message)
        return observation.results[0]
