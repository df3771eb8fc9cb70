"""Getting a kernel that a test or a notebook defines into a worker, or else running it here."""

import copy
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

import cloudpickle

from opconform.backend.description import LoadFailure
from opconform.backend.discovery import Source, unpickled
from opconform.backend.plugin import Backend
from opconform.check.backends import LoadedBackend
from opconform.check.examiner import Examiner
from opconform.worker.process import Limits, Worker
from opconform.worker.server import Server


class LocalWorker(Worker):
    """A worker's requests, answered in this process. No limit holds."""

    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._server: Server | None = None

    @property
    def is_running(self) -> bool:
        return self._server is not None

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
        assert backend.source.make is not None
        try:
            content = _pickled(backend.source.make, caller)
        except Exception as error:
            obstacle = f"{type(error).__name__}: {error}"
        else:
            path = tuple(entry or os.getcwd() for entry in sys.path)  # noqa: PTH109
            shipped = replace(backend.source, make=partial(unpickled, content, path))
            super().__init__(replace(backend, source=shipped), limits)
            if not isinstance(loaded := self._worker.load(), LoadFailure):
                return
            self.restart()
            obstacle = loaded.reason
        risk = "a crash or a hang will be this process's own"
        warnings.warn(f"{backend.name} cannot be sent to a worker, so {risk} ({obstacle})", RuntimeWarning, 3)
        super().__init__(backend, limits)
        self._worker = LocalWorker(backend.source, limits)


def _pickled(make: Callable[[], Backend], caller: str) -> bytes:
    """What the caller's module defines goes as it is now. What a worker can import goes by name."""
    modules = [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and module.__name__ == name
        and (name == caller or _is_test_support(name))
    ]
    with _by_value(modules):
        content: bytes = cloudpickle.dumps(make)
    return content


def _is_test_support(name: str) -> bool:
    """pytest loads such modules from places that are not on the path."""
    last = name.rpartition(".")[2]
    is_test = last == "conftest" or last.startswith("test_") or last.endswith("_test")
    return is_test and (last == "conftest" or PathFinder.find_spec(name.partition(".")[0]) is None)


@contextmanager
def _by_value(modules: list[ModuleType]) -> Iterator[None]:
    added = [
        module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
