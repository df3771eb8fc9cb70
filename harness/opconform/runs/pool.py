"""Running jobs in several processes, each with its own worker."""

import multiprocessing
import signal
import time
import traceback
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import groupby
from multiprocessing.connection import Connection, wait
from typing import NoReturn

import numpy as np

from opconform.backend.description import Description, LoadFailure
from opconform.backend.discovery import Source
from opconform.cases.case import Case
from opconform.check.backends import LoadedBackend, load_once
from opconform.check.examiner import Examiner
from opconform.check.job import Finding, Job, JobRunner
from opconform.errors import InputError
from opconform.worker.limits import end_with_parent, favour_throughput
from opconform.worker.process import Limits

_STOPS = (signal.SIGINT, signal.SIGTERM)


class RunnerLost(Exception):
    """A process of the harness itself died, as when the system runs out of memory."""


@dataclass(frozen=True)
class Pool:
    """Where a check does its work: on this machine. `Cluster` does the same elsewhere."""

    limits: Limits
    processes: int = 1

    def load(self, source: Source) -> Description | LoadFailure:
        return load_once(source, self.limits)

    def still_failing(self, backend: LoadedBackend, cases: Sequence[Case]) -> list[bool]:
        with Examiner(backend, self.limits) as examiner:
            return [examiner.ever_fails(case) for case in cases]

    def findings(self, jobs: Sequence[Job], deadline: float | None) -> Generator[Finding, None, None]:
        """As they come, until all are in or the deadline passes. Closing it stops the work."""
        return _run_jobs(jobs, self.processes, self.limits, deadline)


class _Queue:
    """A runner keeps to one operator, so that only one worker compiles or loads its kernels."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        runs = groupby(range(len(jobs)), lambda at: (jobs[at].backend, jobs[at].path.operator.spec.name))
        self._unstarted = deque(deque(run) for _, run in runs)
        self._started: dict[object, deque[int]] = {}

    def __bool__(self) -> bool:
        return bool(self._unstarted) or any(self._started.values())

    def take(self, runner: object) -> int:
        if not self._started.get(runner):
            # At the end it joins whoever has most left.
            self._started[runner] = (
                self._unstarted.popleft() if self._unstarted else max(self._started.values(), key=len)
            )
        return self._started[runner].popleft()


def _run_jobs(
    jobs: Sequence[Job], processes: int, limits: Limits, deadline: float | None
) -> Generator[Finding, None, None]:
    # Forked runners inherit the jobs and the imports, which saves a second each.
    context = multiprocessing.get_context("fork")
    waiting, runners = _Queue(jobs), {}
    try:
        for _ in range(min(processes, len(jobs))):
            ours, theirs = context.Pipe()
            runners[ours] = context.Process(target=_serve, args=(theirs, jobs, limits), daemon=True)
            # A runner holds these signals back until it has its own handlers.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
            try:
                runners[ours].start()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()
            ours.send(waiting.take(ours))
        busy = list(runners)
        while busy and (deadline is None or time.monotonic() < deadline):
            for connection in wait(busy, None if deadline is None else deadline - time.monotonic()):
                assert isinstance(connection, Connection)
                if finding := _receive(connection):
                    yield finding
                elif waiting:
                    connection.send(waiting.take(connection))
                else:
                    busy.remove(connection)
    finally:
        for runner in runners.values():
            runner.terminate()
        for connection, runner in runners.items():
            runner.join(3)
            runner.kill()
            connection.close()


def _receive(connection: Connection) -> Finding | None:
    try:
        message: Finding | Exception | None = connection.recv()
    except (EOFError, OSError):
        raise RunnerLost("a process of the harness died; the machine may be out of memory") from None
    if isinstance(message, Exception):
        raise message
    return message


def _leave(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit


def _serve(connection: Connection, jobs: Sequence[Job], limits: Limits) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    end_with_parent(signal.SIGTERM)
    favour_throughput()
    np.seterr(all="ignore")  # Cases hold NaN and extremes on purpose.
    try:
        job = jobs[connection.recv()]
        while True:
            with Examiner(job.backend, limits) as examiner:
                while job.backend is examiner.backend:
                    for finding in JobRunner(job, examiner).run():
                        connection.send(finding)
                    vars(job.path).pop("outlines", None)
                    connection.send(None)
                    job = jobs[connection.recv()]
    except (EOFError, BrokenPipeError):
        pass
    except Exception as error:
        connection.send(error if isinstance(error, InputError) else RuntimeError(traceback.format_exc()))
