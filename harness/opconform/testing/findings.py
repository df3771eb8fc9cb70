"""Running jobs in the caller's process, and putting their failures into words."""

import warnings
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from rich.console import Console

from opconform.cases.case import Case
from opconform.check.examiner import Examiner
from opconform.check.job import Job, JobRunner, Watcher
from opconform.judge.verdict import Verdict
from opconform.report.terminal import print_failure
from opconform.results.model import Check, Failure


def examine(
    jobs: Iterable[Job],
    examiner: Examiner,
    watch: Watcher | None = None,
    program: Callable[[Case, Verdict, Examiner], str | None] | None = None,
) -> tuple[list[Check], list[Failure]]:
    """The checks, and each failure once. `program` writes a failure's snippet."""
    checks, failures = [], {}
    # Cases hold NaN and extremes on purpose, and a test run may have made warnings into errors.
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        runners = [JobRunner(job, examiner, watch) for job in jobs]
        for finding in (finding for runner in runners for finding in runner.run()):
            checks += [finding.check] if finding.check else []
            if failure := finding.failure:
                failures[id(failure)] = failure
                failure.dtypes = list(dict.fromkeys([*failure.dtypes, finding.unit.dtype]))
        for case, verdict, failure in (cause for runner in runners for cause in runner.causes):
            failure.snippet = program(case, verdict, examiner) if program else failure.snippet
    return checks, list(failures.values())


def failures_as_text(failures: Sequence[Failure]) -> str:
    console = Console(color_system=None, soft_wrap=True, force_jupyter=False)
    with console.capture() as captured:
        for failure in failures:
            print_failure(console, failure)
    return captured.get().rstrip()
