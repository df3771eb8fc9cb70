"""Entering what a check found into its results."""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.check.backends import LoadedBackend, UnloadedBackend
from opconform.check.job import Finding, Job
from opconform.results.model import Check, Failure, Results
from opconform.results.storage import unit_key
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator


def record_findings(results: Results, jobs: Sequence[Job], findings: dict[Hashable, Finding]) -> None:
    """In the order of the jobs, so that the results do not depend on which process finished first."""
    causes: dict[Hashable, Failure] = {}
    is_reachable = cache(DispatchPath.is_reachable)
    for path, unit in ((job.path, job.unit(dtype)) for job in jobs for dtype in job.dtypes):
        finding = findings.get(unit_key(unit))
        if finding is None:
            # No run has a check for a path that no call takes, so a merge could never make it good.
            results.not_run += [unit] if is_reachable(path) else []
        elif finding.check:
            results.checks.append(finding.check)
            if found := finding.failure:
                cause = causes.setdefault(_cause(found), found)
                if not cause.id:
                    cause.id = str(len(results.failures) + 1)
                    results.failures.append(cause)
                if unit.dtype not in cause.dtypes:
                    cause.dtypes.append(unit.dtype)
                if unit.storage not in (cause.storage, *cause.other_storage):
                    cause.other_storage.append(unit.storage)
                finding.check.failure = cause.id


def unreached(backend: LoadedBackend, findings: Iterable[Finding]) -> list[Check]:
    """A kernel that no case came to must not hide behind the passes of the others."""
    own = [finding.reached for finding in findings if finding.unit.backend == backend.name]
    missed = {number for reached in own for number in reached}
    missed -= {number for reached in own for number in reached if reached[number]}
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
    kind, condition = failure.kind.replace("non-finite", "value"), re.sub(r"\d+", "", failure.condition)
    return failure.backend, failure.kernel, kind, failure.request, condition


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
