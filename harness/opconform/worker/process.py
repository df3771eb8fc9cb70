"""The harness's side of a worker: starting it, asking it, and noticing that it died or hangs."""

import json
import os
import pickle
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import psutil

from opconform.backend.description import Description, LoadFailure
from opconform.backend.discovery import Source
from opconform.backend.observation import speaks_of_memory
from opconform.worker import wire
from opconform.worker.conditions import Conditions
from opconform.worker.wait_clock import WaitClock
from opconform.worker.wire import COMPILING

_POLL_S = 0.05
_UNFIT = "a backend's interpreter"
"""How boot.py begins when it turns an interpreter down."""
_LONGEST_COMPILE_S = 600
_LOG_BYTES = 1 << 20
_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP)
"""No fault in a kernel sends these. A user, a scheduler or a system that is short of memory does."""
TRIES_IF_KILLED = 3
_WATCHDOG = 'read line; kill -s KILL -- "-$0"'
"""Its input ends when the harness does, however that ends. It then kills the worker and all its children."""
_SOCKET_BYTES = 1 << 20
"""With the usual buffer, two processes take dozens of turns to pass one large case."""


@dataclass(frozen=True)
class Limits:
    timeout_s: float = 10.0
    memory_mib: int = 3072
    large_case_mib: int | None = None
    """The memory for a large case, if it differs."""

    @property
    def import_s(self) -> float:
        return 4 * self.timeout_s


@dataclass
class WorkerLost(Exception):
    status: Literal["crash", "timeout"]
    message: str
    out_of_memory: bool = False
    was_killed: bool = False
    """Whether it was a signal from outside, so that the request is worth another try."""
    step: int = 0
    """Which of several trials was running."""

    def __str__(self) -> str:
        return self.message


class Worker:
    """A handle on a backend's process. It starts one on the first request, and after one is lost."""

    def __init__(self, source: Source, limits: Limits, conditions: Conditions | None = None) -> None:
        self._source = source
        self._limits = limits
        self._conditions = conditions or Conditions()
        self._process: subprocess.Popen[bytes] | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._is_paused = False
        self._description: Description | None = None
        self._owes_reply = False

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(self) -> None:
        self._connection, theirs = socket.socketpair()
        for end in (self._connection, theirs):
            with suppress(OSError):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        self._connection.settimeout(self._limits.import_s + 60)
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._steps = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        with theirs:
            self._process = self._launch(self._steps.fileno(), theirs.fileno())
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        with suppress(ProcessLookupError):
            self._conditions.confine(self._process.pid)

    def _launch(self, steps: int, connection: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*_command(self._source), str(steps), str(connection)],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=(steps, connection),
            env=self._conditions.environment() | dict(self._source.environment),
            start_new_session=True,
        )

    def warm_up(self) -> None:
        """Start a process that probes its source, and so imports its libraries, while the harness goes on."""
        self.start()
        wire.send(self._connection, ("probe", (self._source,)))
        self._owes_reply = True

    def pause(self) -> None:
        """Until the next request nothing of it runs, not even a thread that spins while it waits."""
        self._signal(signal.SIGSTOP)
        self._is_paused = True

    def _signal(self, number: int) -> None:
        if self._process is not None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def stop(self) -> None:
        """Kill the worker, and whatever it started."""
        self._description, self._owes_reply = None, False
        if self._process is not None:
            self._signal(signal.SIGKILL)
            if self._watchdog:
                with self._watchdog:
                    self._watchdog.kill()
            self._process.wait()
            self._process = self._watchdog = None
            self._connection.close()
            self._log.close()
            self._steps.close()

    def load(self, source: Source | None = None) -> Description | LoadFailure:
        """With a `source` that has the same interpreter, it serves that backend from now on."""
        self._source = source or self._source
        loaded: Description | LoadFailure = self._import("load")
        self._description = loaded if isinstance(loaded, Description) else None
        return loaded

    def revive(self) -> Description | None:
        """Load the backend in a new process, unless one has it. It returns None if one does."""
        if self._description:
            return None
        if isinstance(loaded := self.load(), LoadFailure):
            self.stop()
            raise WorkerLost("crash", f"the backend does not load in a new process: {loaded.reason}")
        return loaded

    def probe(self, source: Source) -> LoadFailure | None:
        """One worker can probe every source that has its interpreter."""
        failure: LoadFailure | None = self._import("probe", source)
        return failure

    def _import(self, request: str, source: Source | None = None, tries: int = TRIES_IF_KILLED) -> Any:
        if (python := self._source.python) and not shutil.which(python):
            return LoadFailure("unavailable", f"its interpreter {python} does not exist, or cannot be run")
        try:
            return self.ask(request, source or self._source, timeout_s=self._limits.import_s)
        except OSError as error:
            return LoadFailure("unavailable", f"its interpreter cannot be started: {error}")
        except WorkerLost as lost:
            if lost.was_killed and tries > 1:
                return self._import(request, source, tries - 1)
            if (unfit := str(lost).partition(_UNFIT))[1]:
                return LoadFailure("unavailable", f"{python}{unfit[2]}")
            return LoadFailure(lost.status, f"while the backend was being imported, {lost}")

    def ask(
        self,
        request: str,
        *arguments: Any,
        timeout_s: float,
        growth_mib: int | None = None,
        memory_mib: int | None = None,
    ) -> Any:
        """With `growth_mib`, the process may take only that much more memory than it has.

        `memory_mib` raises its limit for this request.
        """
        if self._process is None:
            self.start()
        elif self._is_paused:
            self._signal(signal.SIGCONT)
        self._is_paused = False
        self._most_mib = max(self._limits.memory_mib, memory_mib or 0)
        self._most_bytes = self._most_mib << 20
        if growth_mib is not None:
            self._most_bytes = min(self._most_bytes, self._resident_bytes() + (growth_mib << 20))
        os.pwrite(self._steps.fileno(), bytes(1), 0)
        try:
            try:
                if self._owes_reply:
                    self._owes_reply = False
                    self._reply(self._limits.import_s)
                wire.send(self._connection, (request, arguments))
                return self._reply(timeout_s)
            except (EOFError, OSError, pickle.UnpicklingError):
                raise self._death() from None
        except BaseException as error:
            if isinstance(error, WorkerLost):
                error.step = self._step()
            self.stop()
            raise

    def _step(self) -> int:
        return os.pread(self._steps.fileno(), 1, 0)[0]

    def _reply(self, timeout_s: float) -> Any:
        """Wait for the answer. The time limit starts again with each trial of a batch."""
        assert self._process is not None
        clock, start, progress, step = WaitClock(self._process.pid), 0.0, 0.0, 0
        while True:
            if select.select([self._connection], [], [], _POLL_S)[0]:
                reply = wire.receive(self._connection)
                if not (isinstance(reply, str) and reply == COMPILING):
                    return reply
                progress = min(clock.read(), start + _LONGEST_COMPILE_S)
            self._watch()
            if step != (step := self._step()):
                start = progress = clock.read()
            if clock.read() > progress + timeout_s:
                raise WorkerLost(
                    "timeout", f"no answer came within {timeout_s:g} s (--timeout sets the limit)"
                )

    def _watch(self) -> None:
        assert self._process is not None
        # A child of the worker may keep the socket open after the worker itself has died.
        if self._process.poll() is not None:
            raise EOFError
        if os.fstat(self._log.fileno()).st_size > _LOG_BYTES:
            self._log.truncate(0)
        if self._resident_bytes() > self._most_bytes:
            limit = f"its limit of {self._most_mib} MiB (a command's --memory-limit)"
            cause = f"the process kept taking memory, toward {limit}"
            raise WorkerLost("crash", cause, out_of_memory=True)

    def _resident_bytes(self) -> int:
        try:
            return psutil.Process(self._process.pid).memory_info().rss if self._process else 0
        except psutil.Error:
            return 0

    def _death(self) -> WorkerLost:
        assert self._process is not None
        try:
            code = self._process.wait(10)
        except subprocess.TimeoutExpired:
            return WorkerLost("crash", "the process broke its connection to the harness")
        names = {-number: number.name for number in signal.Signals}
        cause = f"died of {names[code]}" if code in names else f"exited with status {code}"
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 8192, 0))
        printed = self._log.read().decode(errors="replace")
        message = f"the process {cause}{_last_words(printed)}"
        return WorkerLost("crash", message, speaks_of_memory(printed), was_killed=code in _FROM_OUTSIDE)


def _command(source: Source) -> list[str]:
    here = Path(__file__)
    lent = {"opconform": str(here.parents[2])}
    package = source.target.partition(".")[0]
    if source.python and not source.is_file and (found := find_spec(package)) and found.origin:
        lent[package] = str(Path(found.origin).parents[bool(found.submodule_search_locations)])
    return [source.python or sys.executable, str(here.with_name("boot.py")), json.dumps(lent)]


def _last_words(printed: str) -> str:
    """The innermost Python frame of a fatal signal, or else the last line printed."""
    lines = [
        line.strip() for line in printed.rpartition("Fatal Python error")[2].splitlines() if line.strip()
    ]
    frames = [line for line in lines if line.startswith("File ") and "/lib/python" not in line]
    if "Fatal Python error" in printed and frames:
        return f" at {frames[0].removeprefix('File ')}"
    return f", after printing: {lines[-1][:300]}" if lines and "Fatal Python error" not in printed else ""
