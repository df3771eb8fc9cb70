"""Running a serial loop over ranges, on a persistent pool of threads.

numba's `parallel=True` takes five times as long to compile, and cannot balance by stored entries.
"""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from opconform_numba.arrays import Array, Span
from opconform_numba.compiler.jit import Loop, loop
from opconform_numba.compiler.tasks import Task
from opconform_numba.pool import Pool

THREADED_FROM = 1 << 17
"""The work, in elements, that pays for waking a thread."""

_RANGES_PER_THREAD = 16
"""Enough for the threads to finish together, although they do not start together."""


@cache
def thread_count() -> int:
    if asked := os.environ.get("NUMBA_NUM_THREADS"):
        return max(int(asked), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def range_count(work: int, per_thread: int = _RANGES_PER_THREAD) -> int:
    """Also starts to wake the helpers, which takes as long as the interpreter needs to prepare their work."""
    if work < THREADED_FROM or thread_count() == 1:
        return 1
    _pool().rouse()
    return thread_count() * per_thread


def evenly(length: int, work: int, per_thread: int = _RANGES_PER_THREAD) -> tuple[int, ...]:
    """The edges of equal ranges that cover `length`."""
    count = min(range_count(work, per_thread), length)
    return _edges(length, count) if count > 1 else (0, length)


@lru_cache(maxsize=256)
def _edges(length: int, count: int) -> tuple[int, ...]:
    return tuple(length * part // count for part in range(count + 1))


@loop
def _split_rows(start: int, count: int, edges: Span, indptr: Span) -> None:
    rows = len(indptr) - 1
    for part in range(start, count + 1):
        wanted, low, high = (indptr[rows] + rows) * part // count, 0, rows
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if indptr[middle] + middle < wanted else (low, middle)
        edges[part] = low


def by_entries(indptr: Array, width: int = 1) -> list[int]:
    """The edges of row ranges of equal work. A row and a stored entry are each `width` elements of it."""
    rows = len(indptr) - 1
    count = range_count((int(indptr[-1]) + rows) * width)
    if count == 1:
        return [0, rows]
    edges = np.empty(count + 1, np.int64)
    _split_rows(0, count, edges, indptr)
    return list(edges.tolist())


def run(loop: Loop, edges: Sequence[int], *args: Any) -> list[int]:
    """`loop(start, stop, *args)` between each two edges, with the results in order."""
    return share(loop.task(*args), edges)


def share(task: Task, edges: Sequence[int]) -> list[int]:
    return [task(*edges)] if len(edges) == 2 else _pool().share(task, edges)


@cache
def _pool() -> Pool:
    return Pool(thread_count())


if hasattr(os, "register_at_fork"):
    # Threads do not survive a fork.
    os.register_at_fork(after_in_child=_pool.cache_clear)
