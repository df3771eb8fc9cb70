"""Running saved cases again, just as they are."""

from collections.abc import Iterator, Sequence

from opconform.cases.case import Case
from opconform.check.backends import LoadedBackend
from opconform.check.diagnosis import Diagnosis
from opconform.check.examiner import Examiner
from opconform.check.failure import failure_of
from opconform.judge.verdict import Verdict
from opconform.results.model import Failure
from opconform.worker.process import Limits


def replay(
    backend: LoadedBackend, cases: Sequence[Case], limits: Limits
) -> Iterator[tuple[Case, Verdict, Failure | None]]:
    with Examiner(backend, limits) as examiner:
        for case in cases:
            route = examiner.route(case)
            if route is None:
                yield case, Verdict("declined", message="no kernel claims this case"), None
                continue
            verdict = examiner.examine_again(case, route)
            if route.densifies and verdict.status == "pass":
                verdict = Verdict("pass", message="by dense fallback")
            yield (
                case,
                verdict,
                failure_of(Diagnosis(case, verdict, []), backend, route) if verdict.failed else None,
            )
