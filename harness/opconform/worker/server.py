"""The process that runs a backend's code. It needs only the standard library and NumPy."""

import faulthandler
import hashlib
import os
import platform
import re
import socket
import sys
import threading
import time
import warnings
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from opconform.backend import discovery, plugin
from opconform.backend.description import Description, LoadFailure
from opconform.backend.hosting import run_on_host
from opconform.backend.invocation import Invocation, Outputs, Trial
from opconform.backend.observation import Observation, describe_exception, observing
from opconform.devices.cuda import benchmarking, free_gpu_mib
from opconform.devices.device import Device, ImmutableDevice, LibraryDevice, is_host
from opconform.devices.triton_emulation.installing import install_on_import
from opconform.devices.triton_emulation.state import Emulation, current, emulating
from opconform.errors import InputError, Unavailable
from opconform.tensors.dtypes import DTYPES, dtype_named
from opconform.timing.ceilings import measure_ceilings
from opconform.timing.stopwatch import Stopwatch
from opconform.worker import wire
from opconform.worker.limits import forbid_core_files
from opconform.worker.trial import run_trial
from opconform.worker.wire import COMPILING

_COMPILER_FUNCTIONS = ("compile", "_compile", "_compile_for_args")
# Waiting for a turn on a GPU is no more the kernel's time than compiling is.
_COMPILER_MODULES = ("compiler", "subprocess", "gpu_lock")


class Server:
    """The worker's side. Each public method answers the request of its name."""

    backend: plugin.Backend
    stopwatch: Stopwatch

    def __init__(self, steps: int | None) -> None:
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
            on_host=is_host(backend.device),
            negative_strides=backend.device.negative_strides,
            emulated=backend.emulated,
            flush_to_zero=backend.flush_to_zero,
            ulps=backend.ulps,
            known_failures=backend.known_failures,
            conventions=tuple(backend.conventions),
            versions=_versions(),
            code=_code_digest(),
            converts=plugin.conversion_of(backend) is not None,
            immutable=isinstance(backend.device, ImmutableDevice),
            lacking_dtypes=tuple(name for name in DTYPES if not _can_hold(backend.device, name)),
            free_gpu_mib=free_gpu_mib(backend.device),
        )

    def call(self, call: Invocation, outs: Outputs) -> Observation:
        observation = Observation()
        with observing(self.backend.device, observation):
            observation.results.append(run_on_host(self.backend, call, outs))
        return observation

    def trials(self, trials: Sequence[Trial], gpu_mib: int | None = None) -> list[Observation]:
        """Run the trials in order, and stop after one that may have damaged this process."""
        observations: list[Observation] = []
        for step, trial in enumerate(trials):
            if self._steps is not None:
                os.pwrite(self._steps, bytes([step]), 0)
            observations.append(run_trial(self.backend, trial, gpu_mib))
            if observations[-1].is_damaging:
                break
        return observations

    def apply(self, function: Callable[[plugin.Backend], Any]) -> Any:
        return function(self.backend)

    def timing(self, step: str, *arguments: Any) -> Any:
        with benchmarking(self.backend.device), emulating(Emulation(is_timed=True)):
            return getattr(self.stopwatch, step)(*arguments)

    def host_ceilings(self, threads: int) -> dict[str, float | None]:
        """Every library on the host meets the same ceilings, so NumPy measures them, with no backend."""
        return measure_ceilings(Device(), threads)

    def device_ceilings(self, threads: int) -> dict[str, float | None]:
        with benchmarking(self.backend.device):
            return measure_ceilings(self.backend.device, threads)


def _can_hold(device: Device, dtype: str) -> bool:
    if not find_spec(DTYPES[dtype].library):
        return False
    return is_host(device) or not isinstance(device, LibraryDevice) or device.can_hold(dtype_named(dtype))


def _versions() -> dict[str, str]:
    """The versions of the interpreter, and of the packages that the backend has imported."""
    versions = {"python": platform.python_version()}
    for name, module in sorted(sys.modules.items()):
        is_package = name.isidentifier() and name[0] != "_" and name not in sys.stdlib_module_names
        if is_package and isinstance(version := getattr(module, "__dict__", {}).get("__version__"), str):
            versions[name] = "".join(version)  # A subclass of str would not cross the pipe.
    return versions


def _code_digest() -> str:
    """A digest of the loaded modules and shared libraries. An installed one counts by its size."""
    files = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    with suppress(OSError):
        files |= set(re.findall(r" (/.*\.so[.\d]*)$", Path("/proc/self/maps").read_text(), re.MULTILINE))
    installed, parts = (sys.prefix, sys.base_prefix, "/usr/", "/lib"), []
    for file in (file for file in files if isinstance(file, str)):
        with suppress(OSError):
            is_installed = file.startswith(installed) and "/lib" in file
            parts.append(os.stat(file).st_size if is_installed else zlib.crc32(Path(file).read_bytes()))  # noqa: PTH116
    return hashlib.sha256(repr(sorted(parts)).encode()).hexdigest()[:16]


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
    """A launch that gets on in Triton's interpreter is reported in the same way."""
    progress = 0
    while True:
        time.sleep(0.2)
        before, progress = progress, current().progress
        with sending:
            if _is_compiling(thread) or progress not in (0, before):
                wire.send(connection, COMPILING)


def main() -> None:
    connection = int(sys.argv.pop())
    serve(int(sys.argv.pop()), connection)


def serve(steps: int, descriptor: int) -> None:
    forbid_core_files()
    install_on_import()
    faulthandler.enable(all_threads=False)
    # Cases overflow and divide by zero on purpose.
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    connection = socket.socket(fileno=descriptor)
    connection.set_inheritable(False)
    sending, server = threading.Lock(), Server(steps)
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
