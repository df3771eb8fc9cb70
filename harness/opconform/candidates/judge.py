"""One verdict for each candidate, from cases and oracles that are made once."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from opconform.backend.description import LoadFailure
from opconform.backend.locating import locate
from opconform.bench.tasks import Variation, select_tasks
from opconform.candidates.line import Line
from opconform.candidates.speed import CandidateTimer
from opconform.cases.profile import PROFILES
from opconform.check.backends import LoadedBackend, backend_of
from opconform.check.case_cache import CaseCache
from opconform.check.examiner import HUGE, TILED, Examiner
from opconform.check.job import Finding, JobRunner, jobs_for, unreached_kernels
from opconform.errors import InputError, suggestion
from opconform.judge.precision import Precision
from opconform.results.model import Check
from opconform.runs.selection import Selection
from opconform.tensors.dtypes import DTYPES
from opconform.worker.conditions import CHECKING
from opconform.worker.process import Limits, Worker
from opconform.workloads.choosing import UserWorkloads
from opconform.workloads.tensors import variant

_CACHE_BYTES = 2 << 30

PathLike = str | os.PathLike[str]


class CandidateJudge:
    """Judges backend files for one operator, each in a process of its own. See docs/candidates.md."""

    def __init__(
        self,
        op: str,
        *,
        baseline: str | None = "reference",
        dtypes: Iterable[str] = (),
        storage: Iterable[str] = (),
        directions: Iterable[str] = (),
        workloads: Iterable[PathLike] = (),
        inputs: Mapping[str, PathLike] | None = None,
        scale: float = 1.0,
        profile: str = "default",
        precision: str = "strict",
        seed: int = 0,
        timeout: float = Limits.timeout_s,
        memory_limit: int | None = None,
    ) -> None:
        selection = Selection(
            (op,), dtypes=_listed(dtypes), storage=_listed(storage), directions=_listed(directions)
        )
        for noun, word, known in [
            ("profile", profile, tuple(PROFILES)),
            *(("dtype", one, DTYPES) for one in selection.dtypes),
        ]:
            if word not in known:
                raise InputError(f"unknown {noun} '{word}'.{suggestion(word, known)}")
        self._precision = Precision.named(precision)
        self._paths = selection.paths()
        self._profile, self._seed = PROFILES[profile], seed
        self._limits = Limits(timeout, memory_limit or Limits.memory_mib)
        self._cache = CaseCache(_CACHE_BYTES)
        files = {name: Path(path) for name, path in (inputs or {}).items()}
        own = selection.own_tasks(UserWorkloads(tuple(map(Path, _listed(workloads))), files))
        self._own_cases = [variant(task, seed, 0) for task in own]
        tasks = select_tasks(selection, Variation(scale=scale), own)
        self._timer = (
            None if baseline is None else CandidateTimer(tasks, baseline, seed, timeout, memory_limit)
        )
        self._timed_cases = [] if own or baseline is None else [variant(task, seed, 0) for task in tasks]

    def __enter__(self) -> "CandidateJudge":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._timer:
            self._timer.close()

    def judge(self, candidate: PathLike) -> dict[str, Any]:
        """Whatever is wrong with the candidate is in the answer, and is never raised."""
        line, start = Line(os.fspath(candidate), self._seed, self._precision.name), time.monotonic()
        with np.errstate(all="ignore"):
            backend = self._check(line)
        line.check_s = round(time.monotonic() - start, 3)
        if backend and self._timer:
            line.stage = "timing"
            self._timer.time(backend, line)
        line.stage = "done" if line.verdict == "pass" else line.stage
        return line.as_dict()

    def _check(self, line: Line) -> LoadedBackend | None:
        """Load and check the candidate. It returns the backend if that passed."""
        try:
            source = locate(line.candidate)
        except InputError as error:
            line.end("fail", str(error))
            return None
        with Worker(source, self._limits, CHECKING) as worker:
            loaded = worker.load()
            if isinstance(loaded, LoadFailure):
                line.end("fail" if loaded.status == "usage" else loaded.status, loaded.reason)
                return None
            line.stage = "claim"
            try:
                # A candidate does not get to set its own terms.
                backend = backend_of(
                    replace(source, name=source.label), replace(loaded, conventions=(), ulps={})
                )
            except InputError as error:
                line.end("fail", str(error))
                return None
            assert isinstance(backend, LoadedBackend)
            backend = replace(backend, precision=self._precision)
            _enter(line, backend, self._findings(Examiner(backend, self._limits, self._cache, worker)))
        return backend if line.verdict == "pass" else None

    def _findings(self, examiner: Examiner) -> list[Finding]:
        """Check the candidate's own kernels, up to the first failure."""
        backend, findings = examiner.backend, []
        paths = [(path, backend.claimed(path, dtypes)) for path, dtypes in self._paths]
        for job in jobs_for(
            backend, paths, self._profile, self._seed, workloads=self._own_cases, timed=self._timed_cases
        ):
            for finding in JobRunner(job, examiner).run():
                findings.append(finding)
                if finding.failure:
                    return findings
        return findings


def _listed(given: Any) -> tuple[Any, ...]:
    return (given,) if isinstance(given, str | os.PathLike) else tuple(given)


def _enter(line: Line, backend: LoadedBackend, findings: Sequence[Finding]) -> None:
    checks = [one.check for one in findings if one.check and one.check.served == "native"]
    line.enter_checks(checks)
    line.flush_to_zero = backend.description.flush_to_zero
    missed = unreached_kernels(one.check for one in findings if one.check)
    if findings and (failure := findings[-1].failure):
        line.stage = "check"
        line.enter_failure(failure)
    elif missed or not checks:
        names = ", ".join(backend.description.claims[number].function for number in sorted(missed))
        line.end(
            "unsupported",
            f"no case came to its kernel {names}" if missed else "it has no kernel for these calls",
        )
    elif short := next((one for one in checks if one.status != "pass" or _declined_by_choice(one)), None):
        line.stage = "check"
        line.end("unsupported", f"{short.op} {short.reason}")


def _declined_by_choice(check: Check) -> bool:
    """Whether the kernel declined a case for another reason than a huge shape's size."""
    return check.declined > 0 and HUGE not in str(check.reason) and TILED not in str(check.reason)
