"""The thread pool."""

import os
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from opconform_numba import threads


@pytest.fixture(autouse=True)
def three_threads(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.setattr(threads, "thread_count", lambda: 3)
    threads._pool.cache_clear()
    yield
    threads._pool.cache_clear()


def all_three_threads_work() -> bool:
    barrier = threading.Barrier(3, timeout=30)
    return sorted(threads.share(lambda start, stop: barrier.wait(), range(4))) == [0, 1, 2]


def test_ranges_run_at_once() -> None:
    assert all_three_threads_work()


def test_only_large_work_is_split() -> None:
    assert threads.evenly(100, threads.THREADED_FROM - 1) == [0, 100]
    assert threads.evenly(2, threads.THREADED_FROM) == [0, 1, 2]


def test_rows_are_split_by_their_stored_entries() -> None:
    indptr = np.cumsum([0, *[1000] * 1200, *[0] * 50_000])
    edges = threads.by_entries(indptr)
    assert (edges[0], edges[-1]) == (0, len(indptr) - 1)
    assert set(np.diff(indptr[edges])) == {100_000}


def test_concurrent_callers_get_their_own_results_in_order() -> None:
    def call(caller: int) -> list[tuple[int, int]]:
        return threads.share(lambda start, stop: (caller, start), range(10))

    with ThreadPoolExecutor(4) as callers:
        for caller, results in enumerate(callers.map(call, range(200))):
            assert results == [(caller, start) for start in range(9)]


def test_an_error_reaches_the_caller_and_spares_the_pool() -> None:
    with pytest.raises(ZeroDivisionError):
        threads.share(lambda start, stop: 1 / start, range(10))
    assert all_three_threads_work()


def test_idle_threads_keep_no_arguments_alive() -> None:
    barrier = threading.Barrier(3, timeout=30)

    def task(start: int, stop: int) -> None:
        barrier.wait()

    reference = weakref.ref(task)
    threads.share(task, range(4))
    del task
    assert reference() is None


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
