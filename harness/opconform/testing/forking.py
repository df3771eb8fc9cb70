"""A worker that is a fork of the caller, for a kernel in a compiled library.

A new process could load the library again, but not what the caller has set up in it, nor a deleted file.
"""

import ctypes
import os
import platform
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import psutil

from opconform.backend.discovery import Source
from opconform.backend.plugin import Backend
from opconform.tensors.memory import POISON
from opconform.worker.conditions import Conditions
from opconform.worker.process import Limits, Worker
from opconform.worker.server import serve

_M_PERTURB = -6
_inherited: list[Callable[[], Backend]] = []
"""In a fork, what makes its backend."""


def can_fork() -> bool:
    """A fork cannot use a GPU that its parent has opened. Outside Linux, no fork is safe."""
    if sys.platform != "linux":
        return False
    with os.scandir("/proc/self/fd") as descriptors:
        return not any(
            os.path.realpath(one).startswith(("/dev/nvidia", "/dev/kfd", "/dev/dxg")) for one in descriptors
        )


class ForkedWorker(Worker):
    def __init__(self, source: Source, limits: Limits, conditions: Conditions) -> None:
        assert source.make is not None
        super().__init__(replace(source, make=_inherited_backend), limits, conditions)
        self._make = source.make

    def _launch(self, steps: int, connection: int) -> Any:
        self._inherited_bytes = psutil.Process().memory_info().rss
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python and JAX warn of any fork in a process with threads.
            pid = os.fork()
        if not pid:
            self._serve(steps, connection)
        with suppress(OSError):
            os.setpgid(pid, pid)
        return _Child(pid)

    def _resident_bytes(self) -> int:
        return max(super()._resident_bytes() - self._inherited_bytes, 0)

    def _serve(self, steps: int, connection: int) -> NoReturn:
        try:
            os.setpgid(0, 0)
            self._connection.close()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            for descriptor in (1, 2):
                os.dup2(self._log.fileno(), descriptor)
            sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
            if platform.libc_ver()[0] == "glibc":
                ctypes.CDLL(None).mallopt(_M_PERTURB, POISON ^ 0xFF)
            _inherited.append(self._make)
            # OpenMP would wait for this thread's team, which a fork lacks. A new thread gets a new team.
            thread = threading.Thread(target=partial(serve, steps, connection))
            thread.start()
            thread.join()
        finally:
            os._exit(1)


def _inherited_backend() -> Backend:
    return _inherited[-1]()


class _Child:
    """What a worker uses of `subprocess.Popen`."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._code: int | None = None

    def poll(self) -> int | None:
        if self._code is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self._code = os.waitstatus_to_exitcode(status) if pid else None
        return self._code

    def wait(self, timeout: float = float("inf")) -> int:
        deadline = time.monotonic() + timeout
        while (code := self.poll()) is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("worker", timeout)
            time.sleep(0.001)
        return code
