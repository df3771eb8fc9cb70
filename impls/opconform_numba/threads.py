"""Running a serial loop over ranges, on a persistent pool of threads.

numba's `parallel=True` takes five times as long to compile, and cannot balance by stored entries.
"""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from queue import SimpleQueue
from typing import Any

import numpy as np

from opconform_numba.arrays import Array
from opconform_numba.compiler.jit import Loop

THREADED_FROM = 1 << 17
"""The work, in elements, that pays for waking a thread."""

_RANGES_PER_THREAD = 4
"""More than one, so that a thread that starts late or is preempted leaves its share to the others."""


@cache
def thread_count() -> int:
    if asked := os.environ.get("NUMBA_NUM_THREADS"):
        return max(int(asked), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def range_count(work: int, per_thread: int = _RANGES_PER_THREAD) -> int:
    return 1 if work < THREADED_FROM or thread_count() == 1 else thread_count() * per_thread


def evenly(length: int, work: int, per_thread: int = _RANGES_PER_THREAD) -> list[int]:
    """The edges of equal ranges that cover `length`."""
    count = max(min(range_count(work, per_thread), length), 1)
    return [length * part // count for part in range(count + 1)]


def by_entries(indptr: Array, width: int = 1) -> list[int]:
    """The edges of row ranges with equally many stored entries, each of which is `width` elements of work."""
    rows, stored = len(indptr) - 1, int(indptr[-1])
    if stored < rows:
        return evenly(rows, rows * width)
    inner = evenly(stored, stored * width)[1:-1]
    return [0, *np.searchsorted(indptr, np.array(inner, indptr.dtype)).tolist(), rows]


def run(loop: Loop, edges: Sequence[int], *args: Any) -> list[Any]:
    """`loop(start, stop, *args)` between each two edges, with the results in order."""
    return share(loop.over_ranges(*args), edges)


def share(task: Callable[[int, int], Any], edges: Sequence[int]) -> list[Any]:
    if len(edges) == 2:
        return [task(*edges)]
    job = _Job(task, edges)
    for _ in range(min(thread_count(), len(edges) - 1) - 1):
        _pool().put(job)
    job.work()
    return job.results()


class _Job:
    """Ranges that any thread may take. The caller works too, so it never waits for a thread to start."""

    def __init__(self, task: Callable[[int, int], Any], edges: Sequence[int]) -> None:
        self._task: Any = task
        self._count = len(edges) - 1
        self._waiting = list(enumerate(pairwise(edges)))[::-1]
        self._done: SimpleQueue[tuple[int, Any]] = SimpleQueue()

    def work(self) -> None:
        while True:
            try:
                place, (start, stop) = self._waiting.pop()
            except IndexError:
                return
            try:
                self._done.put((place, self._task(start, stop)))
            except Exception as error:
                self._done.put((place, error))

    def results(self) -> list[Any]:
        done = dict(self._done.get() for _ in range(self._count))
        # An idle thread still holds its last job, which must not keep the caller's arrays alive.
        self._task = None
        for result in done.values():
            if isinstance(result, Exception):
                raise result
        return [done[place] for place in range(self._count)]


def _serve(jobs: SimpleQueue[_Job]) -> None:
    while True:
        jobs.get().work()


@cache
def _pool() -> SimpleQueue[_Job]:
    jobs: SimpleQueue[_Job] = SimpleQueue()
    for _ in range(thread_count() - 1):
        threading.Thread(target=_serve, args=(jobs,), name="opconform-numba", daemon=True).start()
    return jobs


if hasattr(os, "register_at_fork"):
    # Threads do not survive a fork.
    os.register_at_fork(after_in_child=_pool.cache_clear)
