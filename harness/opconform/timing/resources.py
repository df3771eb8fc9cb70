"""Measuring a process's memory, and moving it between cores."""

import ctypes
import os
from pathlib import Path


def release_freed_memory() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class PeakMemory:
    """The most that the process's resident memory rises from now on."""

    def __init__(self) -> None:
        release_freed_memory()
        try:
            Path("/proc/self/clear_refs").write_text("5")
            self._before: int | None = _high_water()
        except OSError:
            self._before = None

    def rise(self) -> int | None:
        return None if self._before is None else max(_high_water() - self._before, 0)


def _high_water() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) << 10


def move_to_core(turn: int) -> None:
    """Each core in turn. A thread tends to stay where it is, and one core may be slower than another."""
    if hasattr(os, "sched_setaffinity"):
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, [sorted(cores)[turn % len(cores)]])
        os.sched_setaffinity(0, cores)
