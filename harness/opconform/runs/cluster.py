"""A check's work on a Dask cluster, one task for each backend and operator."""

import io
import os
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

import numpy as np

from opconform.backend.claims import ClaimIndex
from opconform.backend.description import Description, LoadFailure
from opconform.backend.discovery import Source
from opconform.cases.case import Case
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.check.backends import LoadedBackend
from opconform.check.examiner import Examiner
from opconform.check.job import Finding, Job, JobRunner
from opconform.errors import InputError
from opconform.runs.pool import Pool, RunnerLost
from opconform.runs.shards import parcels
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator
from opconform.spec.sources import SPECS_VARIABLE, variable_for_elsewhere

_CONNECT_S = 10
_WITHOUT_WORKERS_S = 60
_GPU = {"GPU": 1}
_examiners: dict[tuple[str, int], Examiner] = {}
"""On a Dask worker: by run and thread, so that a backend is not loaded anew for each task."""


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install '.[dask]' in opconform's checkout") from None
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None


@dataclass(frozen=True)
class Cluster(Pool):
    client: Any = None
    _run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def load(self, source: Source) -> Description | LoadFailure:
        """Only a loaded backend tells its device, so it is loaded beside a GPU if there is one."""
        loaded: Description | LoadFailure = self._one(True, Pool(self.limits).load, source)
        return loaded

    def still_failing(self, backend: LoadedBackend, cases: Sequence[Case]) -> list[bool]:
        failing: list[bool] = self._one(_wants_gpu(backend), Pool(self.limits).still_failing, backend, cases)
        return failing

    def findings(self, jobs: Sequence[Job], deadline: float | None) -> Generator[Finding, None, None]:
        futures = [
            self._submit(_wants_gpu(parcel[0].backend), _run_parcel, self._run, Pool(self.limits), parcel)
            for parcel in parcels(jobs)
        ]
        try:
            for found in self._results(futures, deadline):
                yield from found
        finally:
            if self.client.status == "running":
                self.client.cancel(futures)
                self.client.run(_dismiss, self._run, on_error="ignore")

    def _one(self, wants_gpu: bool, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return next(self._results([self._submit(wants_gpu, function, *arguments)], None))
        except RunnerLost as lost:
            raise InputError(str(lost)) from None

    def _submit(self, wants_gpu: bool, function: Callable[..., Any], *arguments: Any) -> Any:
        has_gpu = wants_gpu and any("GPU" in worker["resources"] for worker in self._workers())
        call, specs = _packed((function, arguments)), variable_for_elsewhere()
        return self.client.submit(
            _unpack_and_call, specs, call, pure=False, resources=_GPU if has_gpu else None
        )

    def _workers(self) -> list[dict[str, Any]]:
        return list(self.client.scheduler_info(n_workers=-1)["workers"].values())

    def _results(self, futures: Sequence[Any], deadline: float | None) -> Generator[Any, None, None]:
        """Dask itself runs the task of a lost worker again."""
        pending, staffed = list(futures), time.monotonic()
        while pending and (deadline is None or time.monotonic() < deadline):
            if done := next((future for future in pending if future.done()), None):
                pending.remove(done)
                yield _result(done)
                continue
            time.sleep(0.1)
            if self.client.status != "running":
                raise RunnerLost("the connection to the Dask scheduler was lost")
            if self._workers():
                staffed = time.monotonic()
            elif time.monotonic() > staffed + _WITHOUT_WORKERS_S:
                raise RunnerLost(f"the Dask cluster had no worker for {_WITHOUT_WORKERS_S} s")


def _wants_gpu(backend: LoadedBackend) -> bool:
    return backend.description.device != "cpu" and not backend.description.emulated


def _result(future: Any) -> Any:
    try:
        return future.result()
    except InputError:
        raise
    except Exception as error:
        raise RunnerLost(f"a task failed on the Dask cluster: {type(error).__name__}: {error}") from None


def _run_parcel(run: str, pool: Pool, jobs: Sequence[Job]) -> list[Finding]:
    key, backend = (run, threading.get_ident()), jobs[0].backend
    if key in _examiners and _examiners[key].backend.name != backend.name:
        _examiners.pop(key).restart()
    examiner = _examiners.setdefault(key, Examiner(backend, pool.limits))
    with np.errstate(all="ignore"):
        return [finding for job in jobs for finding in JobRunner(job, examiner).run()]


def _dismiss(run: str) -> None:
    for key in [key for key in _examiners if key[0] == run]:
        _examiners.pop(key).restart()


def _unpack_and_call(specs: str, call: bytes) -> Any:
    os.environ[SPECS_VARIABLE] = specs
    function, arguments = pickle.loads(call)
    return function(*arguments)


class _Packer(pickle.Pickler):
    """What belongs to the catalog goes by name, as its parts are compared by identity."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Operator):
            return _operator, (value.name, len(value.spec.inputs))
        if isinstance(value, DispatchPath):
            return _path, (value.operator, value.storage, value.rule_number)
        if isinstance(value, LoadedBackend):
            return _loaded_backend, (pickle.dumps((value.name, value.source, value.description)),)
        if isinstance(value, Case):
            return Case, tuple(getattr(value, one.name) for one in fields(value))
        return NotImplemented


def _packed(value: Any) -> bytes:
    stream = io.BytesIO()
    _Packer(stream).dump(value)
    return stream.getvalue()


def _operator(name: str, inputs: int) -> Operator:
    return catalog().operator(name).with_inputs(inputs)


def _path(operator: Operator, storage: tuple[str, ...], rule: int | None) -> DispatchPath:
    return DispatchPath(operator, storage, None if rule is None else operator.direction.storage[rule - 1])


@lru_cache(maxsize=8)
def _loaded_backend(packed: bytes) -> LoadedBackend:
    name, source, description = pickle.loads(packed)
    return LoadedBackend(name, source, description, ClaimIndex(description.claims, catalog()))
