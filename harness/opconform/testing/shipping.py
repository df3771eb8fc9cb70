"""Getting a kernel that a test or a notebook defines into a worker, or else running it here."""

import copy
import os
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from opconform.backend.description import LoadFailure
from opconform.backend.discovery import Source, unpickled
from opconform.check.backends import LoadedBackend
from opconform.check.examiner import Examiner
from opconform.devices.recognizing import reach_of
from opconform.testing.forking import ForkedWorker, can_fork
from opconform.testing.pickling import pickled as _pickled
from opconform.worker.process import Limits, Worker
from opconform.worker.server import Server


class LocalWorker(Worker):
    """A worker's requests, answered in this process. No limit holds."""

    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._server: Server | None = None

    def stop(self) -> None:
        self._server = self._description = None

    def ask(self, request: str, *arguments: Any, **limits: Any) -> Any:
        self._server = self._server or Server(steps=None)
        # The copies do what the pipe would: neither side can change the other's arrays.
        given = arguments if request == "load" else copy.deepcopy(arguments)
        return copy.deepcopy(getattr(self._server, request)(*given))


class ShippingExaminer(Examiner):
    """For a subject whose source has `make`. `caller` names the module that defines it."""

    def __init__(self, backend: LoadedBackend, limits: Limits, caller: str) -> None:
        reach = reach_of(backend.source.make)
        # A call of `torch.ops.mine.kernel` pickles well, but a new process would not have the operator.
        is_registered = bool(reach.registered_namespaces)
        obstacle = None if is_registered else self._ship(backend, limits, caller, reloads_libraries=False)
        if is_registered or (obstacle and reach.calls_compiled_library):
            if can_fork():
                super().__init__(backend, limits, worker=ForkedWorker(backend.source, limits))
                return
            obstacle = self._ship(backend, limits, caller, reloads_libraries=True)
        if obstacle:
            risk = "a crash or a hang will be this process's own"
            warnings.warn(
                f"{backend.name} cannot be sent to a worker, so {risk} ({obstacle})", RuntimeWarning, 3
            )
            super().__init__(backend, limits, worker=LocalWorker(backend.source, limits))

    def _ship(
        self, backend: LoadedBackend, limits: Limits, caller: str, reloads_libraries: bool
    ) -> str | None:
        """What stood in the way, if the worker has not loaded the backend."""
        try:
            content = _pickled(backend.source.make, caller, reloads_libraries)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        path = tuple(entry or os.getcwd() for entry in sys.path)  # noqa: PTH109
        environment = (*backend.source.environment, *_jax_settings())
        shipped = replace(backend.source, make=partial(unpickled, content, path), environment=environment)
        super().__init__(replace(backend, source=shipped), limits)
        if isinstance(loaded := self._worker.load(), LoadFailure):
            self.restart()
            return loaded.reason
        return None


def _jax_settings() -> Iterator[tuple[str, str]]:
    """Those that a test sets for its whole process, and that change what a kernel computes."""
    config = getattr(sys.modules.get("jax"), "config", None)
    for name in ("jax_enable_x64", "jax_default_matmul_precision"):
        if value := getattr(config, name, None):
            yield name.upper(), str(value)
