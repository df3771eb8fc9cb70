"""Direct calls on a backend that has an interpreter or an environment of its own."""

import atexit
import math
import sys

from opconform.backend.discovery import Source
from opconform.backend.invocation import Outputs
from opconform.backend.messages import Description, Invocation, LoadFailure, Observation
from opconform.backend.process import Limits, Worker, WorkerLost
from opconform.errors import OperatorError, Unavailable, Unsupported

_RAISED: dict[str, type[Exception]] = {
    "refusal": OperatorError,
    "unsupported": Unsupported,
    "memory": MemoryError,
}


class RemoteBackend:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._worker = Worker(source, Limits(memory_mib=sys.maxsize >> 20))
        atexit.register(self._worker.stop)

    def describe(self) -> Description:
        if isinstance(loaded := self._worker.load(), LoadFailure):
            self._worker.stop()
            raise Unavailable(f"{self._source.label}: {loaded.reason}")
        return loaded

    def run(self, call: Invocation, outs: Outputs) -> Outputs:
        if not self._worker.is_running:
            self.describe()
        try:
            observation: Observation = self._worker.ask("call", call, outs, timeout_s=math.inf)
        except WorkerLost as lost:
            raise RuntimeError(f"{self._source.label}: {lost}") from None
        if observation.raised:
            raise _RAISED.get(observation.raised, RuntimeError)(observation.message)
        return observation.results[0]
