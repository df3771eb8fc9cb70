"""The clock of a time limit. It runs slowly while other programs keep the worker from the cores."""

import sys
import time
from contextlib import suppress

import psutil

_WINDOW_S = 0.2
"""The system counts processor time in hundredths of a second, so a shorter window would say little."""
_SLOWEST = 0.02
"""A kernel that hangs is stopped on the busiest machine too, after at most 50 times its limit."""
_READY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class WaitClock:
    """A worker that sleeps, or that has the cores it asks for, is charged the whole time."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._seconds = 0.0
        self._read_at = time.monotonic()
        self._used_s: float | None = None

    def read(self) -> float:
        elapsed = time.monotonic() - self._read_at
        if elapsed >= _WINDOW_S:
            self._read_at += elapsed
            self._seconds += elapsed * self._pace(elapsed)
        return self._seconds

    def _pace(self, elapsed: float) -> float:
        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            before, self._used_s = self._used_s, sum(process.cpu_times()[:2])
            if cores := _cores_wanted(process):
                share = 0 if before is None else min((self._used_s - before) / (elapsed * cores), 1)
                # Threads that spin for each other only get on while they have cores at the same moment.
                return max(share ** min(cores, 2), _SLOWEST)
        return 1.0


def _cores_wanted(process: psutil.Process) -> int:
    if sys.platform != "linux":
        return 0
    ready = 0
    for thread in process.threads():
        with suppress(psutil.Error):
            ready += psutil.Process(thread.id).status() in _READY
    return min(ready, len(process.cpu_affinity()))
