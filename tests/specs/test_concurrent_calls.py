"""`opconform.call` from several threads and processes, on a backend that runs in a worker."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from opconform import call

ECHO = """
    @backend.kernel("mul_scalar", "dense")
    def mul_scalar(data, *, scalar):
        return np.array([data[0] * scalar, os.getpid()])
"""


@pytest.fixture
def double(project, monkeypatch):
    """A function that gives twice its argument, and the process that computed it."""
    project.backend(ECHO)
    (project.directory / "pyproject.toml").write_text(
        f"[tool.opconform.backend.{project.directory.name}]\nsource = 'mine.py'\nenv = {{APART = 1}}"
    )
    monkeypatch.chdir(project.directory)

    def double(number):
        data = np.float64([number, 0])
        return tuple(map(int, call("mul_scalar", data, scalar=2, backend=project.directory.name)))

    return double


def test_each_thread_gets_its_own_result_from_one_worker(double):
    with ThreadPoolExecutor(4) as threads:
        results, workers = zip(*threads.map(double, range(200)), strict=True)
    assert (results, len(set(workers))) == (tuple(range(0, 400, 2)), 1)


def test_the_worker_outlives_the_thread_that_started_it(double):
    first = []
    thread = threading.Thread(target=lambda: first.extend(double(1)))
    thread.start()
    thread.join()
    while thread.native_id in (one.id for one in psutil.Process().threads()):
        os.sched_yield()  # The system ends a thread a little after Python does.
    assert double(2) == (4, first[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_a_worker_of_its_own(double):
    _, worker = double(1)
    forking = multiprocessing.get_context("fork")
    answers = forking.Queue()
    child = forking.Process(target=lambda: answers.put(double(2)))
    child.start()
    result, childs_worker = answers.get(timeout=120)
    child.join()
    assert (result, childs_worker != worker, double(3)) == (4, True, (6, worker))
