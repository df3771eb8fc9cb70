"""Running jobs in several processes, each with its own worker."""

import multiprocessing
import signal
import traceback
from collections import Counter, deque
from collections.abc import Generator, Sequence
from contextlib import suppress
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
from opconform.worker.process import TRIES_IF_KILLED, Limits

_STOPS = (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)
_TICK_S = 0.1


class RunnerLost(Exception):
    """A process of the harness itself died, as when the system runs out of memory."""


@dataclass(frozen=True)
class Pool:
    """Where a check does its work: on this machine. `Cluster` does the same elsewhere."""

    limits: Limits
    processes: int = 1

    def load(self, source: Source) -> Description | LoadFailure:
        return load_once(source, self.limits)

    def kinds_of_failure(self, backend: LoadedBackend, cases: Sequence[Case]) -> list[str | None]:
        """How each case fails now. One may damage its process, so a surprise is tried in a new one."""
        kinds = []
        with Examiner(backend, self.limits) as examiner, np.errstate(all="ignore"):
            for case in cases:
                is_used = examiner.has_process
                kinds.append(examiner.kind_of_failure(case))
                if is_used and kinds[-1] in (None, "crash", "timeout"):
                    examiner.restart()
                    kinds[-1] = examiner.kind_of_failure(case)
        return kinds

    def findings(self, jobs: Sequence[Job]) -> Generator[Finding | None, None, None]:
        """As they come, with a None now and then while none does. Closing it stops the work."""
        return _run_jobs(jobs, self.processes, self.limits)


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


class _Runner:
    """A forked process. It inherits the jobs and the imports, which saves a second."""

    def __init__(self, jobs: Sequence[Job], limits: Limits) -> None:
        context = multiprocessing.get_context("fork")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, jobs, limits), daemon=True)
        # A runner holds these signals back until it has its own handlers.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()

    def assign(self, job: int) -> None:
        self.job = job
        with suppress(OSError):  # If it has died, the next read shows that.
            self.connection.send(job)

    def close(self) -> None:
        self.process.join(3)
        self.process.kill()
        self.connection.close()


def _run_jobs(jobs: Sequence[Job], processes: int, limits: Limits) -> Generator[Finding | None, None, None]:
    waiting, losses = _Queue(jobs), Counter[int]()
    runners: list[_Runner] = []
    try:
        for slot in range(min(processes, len(jobs))):
            runners.append(_Runner(jobs, limits))
            runners[slot].assign(waiting.take(slot))
        busy = list(range(len(runners)))
        while busy:
            ready = wait([runners[slot].connection for slot in busy], _TICK_S)
            for slot in [slot for slot in busy if runners[slot].connection in ready]:
                runner = runners[slot]
                try:
                    message: Finding | Exception | None = runner.connection.recv()
                except (EOFError, OSError):
                    losses[runner.job] += 1
                    if losses[runner.job] == TRIES_IF_KILLED:
                        raise RunnerLost(
                            "a process of the harness died; the machine may be out of memory"
                        ) from None
                    runner.close()
                    runners[slot] = _Runner(jobs, limits)
                    runners[slot].assign(runner.job)
                    continue
                if isinstance(message, Exception):
                    raise message
                if message:
                    yield message
                elif waiting:
                    runner.assign(waiting.take(slot))
                else:
                    busy.remove(slot)
            if not ready:
                yield None
    finally:
        for runner in runners:
            runner.process.terminate()
        for runner in runners:
            runner.close()


def _leave(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit


def _serve(connection: Connection, jobs: Sequence[Job], limits: Limits) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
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
