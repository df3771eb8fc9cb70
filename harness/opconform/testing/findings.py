"""Running jobs in the caller's process, and putting their failures into words."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np
from rich.console import Console

from opconform.check.examiner import Examiner
from opconform.check.job import Job, JobRunner, Watcher
from opconform.report.terminal import print_failure
from opconform.results.model import Check, Failure


def examine(
    jobs: Iterable[Job], examiner: Examiner, watch: Watcher | None = None
) -> tuple[list[Check], list[Failure]]:
    """The checks, and each failure once."""
    checks, failures = [], {}
    # Cases hold NaN and extremes on purpose, and a test run may have made warnings into errors.
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for finding in (finding for job in jobs for finding in JobRunner(job, examiner, watch).run()):
            checks += [finding.check] if finding.check else []
            if failure := finding.failure:
                failures[id(failure)] = failure
                failure.dtypes = list(dict.fromkeys([*failure.dtypes, finding.unit.dtype]))
    return checks, list(failures.values())


def failures_as_text(failures: Sequence[Failure]) -> str:
    console = Console(color_system=None, soft_wrap=True, force_jupyter=False)
    with console.capture() as captured:
        for failure in failures:
            print_failure(console, failure)
    return captured.get().rstrip()
