"""The results of one call, in the form that reports read."""

from collections.abc import Sequence

from opconform.check.backends import LoadedBackend
from opconform.describing.manual import describe
from opconform.results.model import FAILING, Check, Failure, OperatorEntry, Results, Run
from opconform.testing.subject import Subject


def operator_entries(subject: Subject) -> list[OperatorEntry]:
    """A spec that was made up for a user's function is not described, since the user never wrote it."""
    return [OperatorEntry(name=one.name) if subject.pair else describe(one) for one in subject.operators]


def check_results(
    run: Run,
    subject: Subject,
    backend: LoadedBackend,
    checks: Sequence[Check],
    found: Sequence[Failure],
    complaint: str,
) -> Results:
    failures = [one.model_copy(update={"id": str(number)}) for number, one in enumerate(found, 1)]
    # A complaint without a failure means that the cases showed nothing, so no check may count as passed.
    doubt = "" if failures else complaint
    return Results(
        runs=[run.model_copy(update={"left_out": [doubt] * bool(doubt)})],
        backends=[backend.entry()],
        operators=operator_entries(subject),
        checks=[_entered(check, failures, doubt) for check in checks],
        failures=failures,
    )


def _entered(check: Check, failures: Sequence[Failure], doubt: str) -> Check:
    if check.status in FAILING:
        own = (one for one in failures if (one.op, one.storage) == (check.op, check.storage))
        return check.model_copy(
            update={"failure": next((one.id for one in own if check.dtype in one.dtypes), None)}
        )
    return check.model_copy(update={"status": "unsupported", "reason": doubt}) if doubt else check
