"""Running jobs in the caller's process."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from opconform.cases.case import Case
from opconform.check.examiner import Examiner
from opconform.check.job import Job, JobRunner, Watcher
from opconform.results.model import Check, Failure
from opconform.testing.complaints import Variety, failed, idle, without_input
from opconform.testing.pair import Pair
from opconform.testing.progress import Progress
from opconform.testing.subject import Subject


def examine(
    jobs: Iterable[Job],
    examiner: Examiner,
    watch: Watcher | None = None,
    pair: Pair | None = None,
) -> tuple[list[Check], list[Failure]]:
    """The checks, and each failure once. The `pair` may add a program and a note to each."""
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
            if pair and pair.program:
                failure.snippet = pair.program(case, verdict, examiner)
            if pair and pair.explain and (note := pair.explain(case, verdict, examiner)):
                failure.clues.append(note)
    return checks, list(failures.values())


def examined(
    stages: Sequence[Sequence[Job]], examiner: Examiner, subject: Subject
) -> tuple[list[Check], list[Failure], str]:
    """The checks, the failures, and what is wrong. A stage is only tried once those before it are right."""
    pair, sketch = subject.pair, subject.pair.sketch if subject.pair else None
    progress = Progress(examiner.backend.name)
    variety = Variety(examiner, watches=bool(pair and pair.is_torch))

    def look_at(label: str, case: Case) -> None:
        progress(label, case)
        variety.look_at(case)

    every: list[Check] = []
    for jobs in stages:
        checks, failures = examine(jobs, examiner, look_at, pair)
        for name in pair.unused if pair else ():
            without_input(name, checks, failures)
        every += checks
        if complaint := failed(failures, sketch) or variety.complaint or idle(checks, subject.dtypes, sketch):
            return every, failures, complaint
        variety.watches = False
    return every, [], ""
