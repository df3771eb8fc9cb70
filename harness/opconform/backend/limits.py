"""Limits and settings that a process puts on itself. Most take effect only on Linux."""

import ctypes
import gc
import os
import platform
import resource
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def end_with_parent(signal_number: int) -> None:
    """Get this signal when the parent dies, even if it is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal_number))


def favour_throughput() -> None:
    """For a process that makes and drops arrays all day: keep freed pages, and collect garbage seldom."""
    gc.freeze()
    gc.set_threshold(20_000)
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def forbid_core_files() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@contextmanager
def address_space_limit(more_bytes: int | None) -> Iterator[None]:
    """Inside, allocations fail once they add up to `more_bytes`."""
    if more_bytes is None or sys.platform != "linux":
        yield
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + more_bytes
    resource.setrlimit(
        resource.RLIMIT_AS, (limit if soft == resource.RLIM_INFINITY else min(limit, soft), hard)
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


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
