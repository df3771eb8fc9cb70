"""Entering what a check found into its results."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.check.backends import LoadedBackend, UnloadedBackend
from opconform.check.job import Finding, Job, unreached_kernels
from opconform.results.model import Check, Failure, Results, Unit
from opconform.results.storage import unit_key
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator


@dataclass
class Recorder:
    """Gathers the findings of some jobs, which may arrive in any order."""

    jobs: Sequence[Job]
    save: Callable[[Failure], None]
    """It is given each failure that the results show, once."""
    _findings: dict[Hashable, Finding] = field(default_factory=dict)
    _saved: set[Hashable] = field(default_factory=set)
    _is_reachable: Callable[[DispatchPath], bool] = field(
        default_factory=lambda: cache(DispatchPath.is_reachable)
    )

    @cached_property
    def _units(self) -> dict[Hashable, tuple[DispatchPath, Unit]]:
        pairs = ((job.path, job.unit(dtype)) for job in self.jobs for dtype in job.dtypes)
        return {unit_key(unit): (path, unit) for path, unit in pairs}

    @property
    def counts(self) -> tuple[int, int]:
        """The findings that are in, and all that there will be."""
        return len(self._findings), len(self._units)

    def add(self, finding: Finding) -> None:
        self._findings[unit_key(finding.unit)] = finding

    def adopt(self, earlier: Results) -> None:
        """Take over the findings of an unfinished run."""
        failures = {failure.id: failure for failure in earlier.failures}
        for check in (check for check in earlier.checks if unit_key(check) in self._units):
            self.add(Finding(check, check, failures.get(check.failure or "")))
            self._saved.add(unit_key(check))

    def remaining(self) -> list[Job]:
        jobs = (
            replace(
                job, dtypes=tuple(one for one in job.dtypes if unit_key(job.unit(one)) not in self._findings)
            )
            for job in self.jobs
        )
        return [job for job in jobs if job.dtypes]

    def entered(self, heading: Results) -> Results:
        """A copy of `heading` with the findings, in the order of the jobs and not of their arrival."""
        checks, failures, not_run = list(heading.checks), list(heading.failures), []
        causes: dict[Hashable, Failure] = {}
        for key, (path, unit) in self._units.items():
            finding = self._findings.get(key)
            if finding is None:
                # No run has a check for a path that no call takes, so a merge could never make it good.
                not_run += [unit] if self._is_reachable(path) else []
            elif finding.check:
                checks.append(finding.check)
                if found := finding.failure:
                    if _cause(found) not in causes:
                        causes[_cause(found)] = self._entry(key, found, str(len(failures) + 1))
                        failures.append(causes[_cause(found)])
                    finding.check.failure = _shared_with(causes[_cause(found)], unit).id
        return heading.model_copy(update={"checks": checks, "failures": failures, "not_run": not_run})

    def _entry(self, key: Hashable, failure: Failure, number: str) -> Failure:
        if key not in self._saved:
            self._saved.add(key)
            self.save(failure)
        return failure.model_copy(update={"id": number, "dtypes": failure.dtypes[:1], "other_storage": []})


def _shared_with(failure: Failure, unit: Unit) -> Failure:
    if unit.dtype not in failure.dtypes:
        failure.dtypes.append(unit.dtype)
    if unit.storage not in (failure.storage, *failure.other_storage):
        failure.other_storage.append(unit.storage)
    return failure


def unreached(backend: LoadedBackend, checks: Iterable[Check]) -> list[Check]:
    """A kernel that no case came to must not hide behind the passes of the others."""
    missed = unreached_kernels(check for check in checks if check.backend == backend.name)
    return [
        Check(
            backend=backend.name,
            op=catalog().operator(claim.op).name,
            storage=list(claim.storage),
            status="unsupported",
            served="native",
            claim=claim.when,
            reason=f"the kernel {claim.function} was not checked: no case came to it",
        )
        for claim in backend.description.claims
        if claim.number in missed
    ]


def _cause(failure: Failure) -> Hashable:
    """One kernel that fails in one way, under like conditions, is taken to have one cause."""
    condition = re.sub(r"\d+", "", failure.condition)
    return failure.backend, failure.kernel, failure.family, failure.request, condition


def record_absence(results: Results, backend: UnloadedBackend, operators: Sequence[Operator]) -> None:
    status, reason, number = backend.status, backend.failure.reason, None
    if status != "unavailable":
        number = str(len(results.failures) + 1)
        results.failures.append(
            Failure(id=number, backend=backend.name, op="", status=status, kind="import", message=reason)
        )
    results.checks += [
        Check(backend=backend.name, op=op.name, status=status, reason=reason, failure=number)
        for op in operators
    ]
