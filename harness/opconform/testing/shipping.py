"""Getting a kernel that a test or a notebook defines into a worker, or else running it here."""

import copy
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from opconform.backend.description import LoadFailure
from opconform.backend.discovery import Source, unpickled
from opconform.check.backends import LoadedBackend
from opconform.check.examiner import Examiner
from opconform.devices.recognizing import reach_of
from opconform.errors import InputError, Unavailable
from opconform.testing.forking import ForkedWorker, can_fork
from opconform.testing.pickling import pickled as _pickled
from opconform.testing.subject import Subject
from opconform.worker.conditions import CHECKING, Conditions, for_timing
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


def loaded_here(subject: Subject, source: Source) -> LoadedBackend:
    """Ask a backend that this process makes what it claims."""
    loaded = LocalWorker(source, Limits()).load()
    if isinstance(loaded, LoadFailure):
        raise (Unavailable if loaded.status == "unavailable" else InputError)(loaded.reason)
    return subject.backend(source, loaded)


def shipped(source: Source, limits: Limits, conditions: Conditions, caller: str) -> Worker | str:
    """A worker for a source that has `make`, or else what stands in the way.

    `caller` names the module that defines the kernel.
    """
    reach = reach_of(source.make)
    # A call of `torch.ops.mine.kernel` pickles well, but a new process would not have the operator.
    if not reach.registered_namespaces:
        sent = _sent(source, limits, conditions, caller, reloads_libraries=False)
        if isinstance(sent, Worker) or not reach.calls_compiled_library:
            return sent
    if can_fork():
        return ForkedWorker(source, limits, conditions)
    return _sent(source, limits, conditions, caller, reloads_libraries=True)


def examiner_for(backend: LoadedBackend, limits: Limits, caller: str) -> Examiner:
    worker = shipped(backend.source, limits, CHECKING, caller)
    if isinstance(worker, str):
        risk = "a crash or a hang will be this process's own"
        warnings.warn(f"{backend.name} cannot be sent to a worker, so {risk} ({worker})", RuntimeWarning, 3)
        worker = LocalWorker(backend.source, limits)
    return Examiner(backend, limits, worker=worker)


def timing_workers(
    backends: Sequence[LoadedBackend], limits: Limits, threads: int, caller: str
) -> dict[LoadedBackend, Worker]:
    """A fork has this process's allocator and threads. So if one backend needs a fork, all get one."""
    conditions, workers = for_timing(threads), {}
    with ExitStack() as stack:
        for backend in backends:
            worker = shipped(backend.source, limits, conditions, caller)
            if isinstance(worker, str) and not can_fork():
                raise InputError(
                    f"{backend.name} cannot be sent to a worker, so it cannot be timed ({worker})"
                )
            if isinstance(worker, str | ForkedWorker):
                return {one: ForkedWorker(one.source, limits, conditions) for one in backends}
            workers[backend] = stack.enter_context(worker)
            worker.pause()
        stack.pop_all()
    return workers


def _sent(
    source: Source, limits: Limits, conditions: Conditions, caller: str, reloads_libraries: bool
) -> Worker | str:
    try:
        content = _pickled(source.make, caller, reloads_libraries)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    path = tuple(entry or os.getcwd() for entry in sys.path)  # noqa: PTH109
    environment = (*source.environment, *_jax_settings())
    worker = Worker(
        replace(source, make=partial(unpickled, content, path), environment=environment), limits, conditions
    )
    if isinstance(loaded := worker.load(), LoadFailure):
        worker.stop()
        return loaded.reason
    return worker


def _jax_settings() -> Iterator[tuple[str, str]]:
    """Those that a test sets for its whole process, and that change what a kernel computes."""
    config = getattr(sys.modules.get("jax"), "config", None)
    for name in ("jax_enable_x64", "jax_default_matmul_precision"):
        if value := getattr(config, name, None):
            yield name.upper(), str(value)
