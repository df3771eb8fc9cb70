"""The thread pool."""

import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from opconform_numba import threads
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.system import atomic_add, atomic_get, call_c


@pytest.fixture(autouse=True, scope="module")
def three_threads() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "thread_count", lambda: 3)
        threads._pool.cache_clear()
        yield
    threads._pool.cache_clear()


@loop
def meet(start, stop, arrived):
    atomic_add(arrived, 0, 1)
    for _ in range(20_000_000):
        if atomic_get(arrived, 0) == 3:
            return 1
        call_c("sched_yield", ())
    return 0


@loop
def tally(start, stop, visits, offset):
    for at in range(start, stop):
        atomic_add(visits, at, 1)
    return offset + start


def all_three_threads_work() -> bool:
    return threads.run(meet, range(4), np.zeros(1, np.int64)) == [1, 1, 1]


def test_ranges_run_at_once_also_after_the_helpers_have_gone_to_sleep() -> None:
    assert all_three_threads_work()
    time.sleep(0.2)
    assert all_three_threads_work()


def test_only_large_work_is_split() -> None:
    assert threads.evenly(100, threads.THREADED_FROM - 1) == (0, 100)
    assert threads.evenly(2, threads.THREADED_FROM) == (0, 1, 2)


def test_rows_are_split_by_their_work() -> None:
    indptr = np.cumsum([0, *[999] * 1200, *[0] * 240_000])
    edges = threads.by_entries(indptr)
    assert (edges[0], edges[-1]) == (0, len(indptr) - 1)
    assert set(np.diff(indptr[edges] + edges)) == {30_000}


def test_concurrent_callers_get_each_range_once_and_their_own_results_in_order() -> None:
    def call(caller: int) -> bool:
        count = 2 + caller % 50
        visits = np.zeros(count, np.int64)
        results = threads.run(tally, range(count + 1), visits, caller)
        return results == [*range(caller, caller + count)] and (visits == 1).all()

    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(call, range(2000)))


def test_idle_threads_keep_no_arguments_alive() -> None:
    visits = np.zeros(9, np.int64)
    references = sys.getrefcount(visits)
    threads.run(tally, range(10), visits, 0)
    assert sys.getrefcount(visits) == references


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_its_own_threads() -> None:
    assert all_three_threads_work()
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if all_three_threads_work() else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
