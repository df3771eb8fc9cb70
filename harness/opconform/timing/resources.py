"""Measuring a process's memory, and keeping its threads out of each other's way."""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

_THREADS = Path("/proc/self/task")
_LONGEST_SPIN_S = 0.25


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


def spread_threads(turn: int) -> None:
    """Move this thread to each core in turn, and the process's other threads to the other cores.

    A thread tends to stay where it is, and one core may be slower than another. Two threads on one core that
    wait for each other by spinning, as OpenMP's do, lose milliseconds at every step. No thread stays bound.
    """
    if sys.platform != "linux":
        return
    cores = sorted(os.sched_getaffinity(0))
    core = cores.pop(turn % len(cores))
    _move(0, core)
    for thread, other in zip(_other_threads(), cycle(cores), strict=False):
        with suppress(OSError):  # It may have ended.
            _move(thread, other)


def _move(thread: int, core: int) -> None:
    if core in (allowed := os.sched_getaffinity(thread)):
        os.sched_setaffinity(thread, [core])
        os.sched_setaffinity(thread, allowed)


def wait_for_idle_threads() -> None:
    """After a product, BLAS keeps its threads spinning for a while, on the cores that a timed call needs."""
    deadline = time.monotonic() + _LONGEST_SPIN_S
    while sys.platform == "linux" and any(map(_is_running, _other_threads())) and time.monotonic() < deadline:
        time.sleep(0.002)


def _other_threads() -> list[int]:
    return sorted({int(path.name) for path in _THREADS.iterdir()} - {threading.get_native_id()})


def _is_running(thread: int) -> bool:
    try:
        return (_THREADS / str(thread) / "stat").read_bytes().rpartition(b") ")[2].startswith(b"R")
    except OSError:  # It has ended.
        return False
