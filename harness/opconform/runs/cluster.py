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
        raise InputError("--scheduler needs Dask: pip install distributed") from None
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

    def kinds_of_failure(self, backend: LoadedBackend, cases: Sequence[Case]) -> list[str | None]:
        return list(self._one(_wants_gpu(backend), Pool(self.limits).kinds_of_failure, backend, cases))

    def findings(self, jobs: Sequence[Job]) -> Generator[Finding | None, None, None]:
        futures = dict(
            self._submit(_wants_gpu(parcel[0].backend), _run_parcel, self._run, Pool(self.limits), parcel)
            for parcel in parcels(jobs)
        )
        try:
            for done in self._finished(futures):
                yield from _result(done) if done else [None]
        finally:
            if self.client.status == "running":
                self.client.cancel(list(futures))
                self.client.run(_dismiss, self._run, on_error="ignore")

    def _one(self, wants_gpu: bool, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            futures = dict([self._submit(wants_gpu, function, *arguments)])
            return _result(next(filter(None, self._finished(futures))))
        except RunnerLost as lost:
            raise InputError(str(lost)) from None

    def _submit(self, wants_gpu: bool, function: Callable[..., Any], *arguments: Any) -> tuple[Any, bool]:
        """The future, and whether only a worker with a GPU may take it."""
        needs_gpu = wants_gpu and True in self._staff()
        call, specs = _packed((function, arguments)), variable_for_elsewhere()
        resources = _GPU if needs_gpu else None
        return self.client.submit(_unpack_and_call, specs, call, pure=False, resources=resources), needs_gpu

    def _staff(self) -> set[bool]:
        """Holds True if some worker has a GPU, and False if some worker has none."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return {"GPU" in worker["resources"] for worker in workers}

    def _finished(self, futures: dict[Any, bool]) -> Generator[Any, None, None]:
        """Each future when it is done, and None while none is. Dask runs a lost worker's task again."""
        pending, staffed = dict(futures), time.monotonic()
        while pending:
            if done := next((future for future in pending if future.done()), None):
                del pending[done]
                yield done
                continue
            yield None
            time.sleep(0.1)
            if self.client.status != "running":
                raise RunnerLost("the connection to the Dask scheduler was lost")
            staff = self._staff()
            if True in staff or (staff and not all(pending.values())):
                staffed = time.monotonic()
            elif time.monotonic() > staffed + _WITHOUT_WORKERS_S:
                lacking = "worker with a GPU" if staff else "worker"
                raise RunnerLost(f"the Dask cluster had no {lacking} for {_WITHOUT_WORKERS_S} s")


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
        _examiners.pop(key).close()
    examiner = _examiners.setdefault(key, Examiner(backend, pool.limits))
    with np.errstate(all="ignore"):
        return [finding for job in jobs for finding in JobRunner(job, examiner).run()]


def _dismiss(run: str) -> None:
    for key in [key for key in _examiners if key[0] == run]:
        _examiners.pop(key).close()


def _unpack_and_call(specs: str, call: bytes) -> Any:
    os.environ[SPECS_VARIABLE] = specs
    function, arguments = pickle.loads(call)
    return function(*arguments)


class _Packer(pickle.Pickler):
    """What belongs to the catalog goes by name, as its parts are compared by identity."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Operator):
            return _operator, (value.name, len(value.spec.inputs), value.skipped, value.parts)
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


def _operator(name: str, inputs: int, skipped: tuple[str, ...], parts: int | None) -> Operator:
    return catalog().operator(name).with_inputs(inputs).variant(skipped, parts)


def _path(operator: Operator, storage: tuple[str, ...], rule: int | None) -> DispatchPath:
    return DispatchPath(operator, storage, None if rule is None else operator.direction.storage[rule - 1])


@lru_cache(maxsize=8)
def _loaded_backend(packed: bytes) -> LoadedBackend:
    name, source, description = pickle.loads(packed)
    return LoadedBackend(name, source, description, ClaimIndex(description.claims, catalog()))
