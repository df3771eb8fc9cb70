"""The process that runs a backend's code. It needs only the standard library and NumPy."""

import faulthandler
import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.backend import discovery, plugin, wire
from opconform.backend.device import Device
from opconform.backend.limits import end_with_parent, forbid_core_files
from opconform.backend.messages import COMPILING, Description, LoadFailure, Observation, Trial
from opconform.backend.timing import Stopwatch
from opconform.backend.trial import describe_exception, run_trial
from opconform.errors import InputError, Unavailable

_COMPILER_FUNCTIONS = ("compile", "_compile", "_compile_for_args")
_COMPILER_MODULES = ("compiler", "subprocess")


class _Server:
    """Each public method is a request."""

    backend: plugin.Backend
    stopwatch: Stopwatch

    def __init__(self, steps: int) -> None:
        """`steps` is a file whose one byte tells the harness which trial is running, even after a crash."""
        self._steps = steps

    def probe(self, source: discovery.Source) -> LoadFailure | None:
        try:
            self.backend = discovery.load(source)
            plugin.probe(self.backend)
        except BaseException as error:
            return _load_failure(error)
        return None

    def load(self, source: discovery.Source) -> Description | LoadFailure:
        try:
            self.backend = backend = discovery.load(source)
            claims = tuple(plugin.claims_of(backend))
        except BaseException as error:
            return _load_failure(error)
        self.stopwatch = Stopwatch(backend)
        return Description(
            name=backend.name,
            claims=claims,
            device=str(backend.device.name),
            on_host=type(backend.device) is Device,
            negative_strides=backend.device.negative_strides,
            emulated=backend.emulated,
            flush_to_zero=backend.flush_to_zero,
            ulps=backend.ulps,
            known_failures=backend.known_failures,
        )

    def trials(self, trials: Sequence[Trial]) -> list[Observation]:
        """It stops after one that may have damaged this process."""
        observations: list[Observation] = []
        for step, trial in enumerate(trials):
            os.pwrite(self._steps, bytes([step]), 0)
            observations.append(run_trial(self.backend, trial))
            if observations[-1].is_damaging:
                break
        return observations

    def timing(self, step: str, *arguments: Any) -> Any:
        return getattr(self.stopwatch, step)(*arguments)


def _load_failure(error: BaseException) -> LoadFailure:
    if isinstance(error, Unavailable | InputError):
        return LoadFailure("unavailable" if isinstance(error, Unavailable) else "usage", str(error))
    return LoadFailure("fail", f"the backend does not import: it {describe_exception(error)}")


def _is_compiling(thread: int) -> bool:
    frame = sys._current_frames().get(thread)
    while frame is not None:
        module = str(frame.f_globals.get("__name__")).rpartition(".")[2]
        if frame.f_code.co_name in _COMPILER_FUNCTIONS or module in _COMPILER_MODULES:
            return True
        frame = frame.f_back
    return False


def _report_compiling(connection: socket.socket, sending: threading.Lock, thread: int) -> None:
    while True:
        time.sleep(0.2)
        with sending:
            if _is_compiling(thread):
                wire.send(connection, COMPILING)


def main() -> None:
    end_with_parent(signal.SIGKILL)
    forbid_core_files()
    faulthandler.enable(all_threads=False)
    # Cases overflow and divide by zero on purpose.
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    connection = socket.socket(fileno=int(sys.argv.pop()))
    connection.set_inheritable(False)
    sending, server = threading.Lock(), _Server(int(sys.argv.pop()))
    threading.Thread(
        target=_report_compiling, args=(connection, sending, threading.get_ident()), daemon=True
    ).start()
    while True:
        try:
            request, arguments = wire.receive(connection)
        except (EOFError, OSError):
            os._exit(0)
        reply = getattr(server, request)(*arguments)
        with sending:
            wire.send(connection, reply)
        del arguments, reply


if __name__ == "__main__":
    main()
