"""The evidence of a pass: its errors against what was allowed, and what would have failed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opconform.report.text import evidence_lines
from opconform.results.model import Check, Unit


@dataclass(frozen=True)
class DtypeEvidence:
    """Each figure is the weakest among the checks of one dtype, or None if the results do not have it."""

    cases: int
    ulps: float | None
    share_of_bound: float | None
    share_of_typical: float | None
    percent_judged: float | None
    smallest_error: float | None
    """A result that is scaled by 1 + this would have failed."""
    checks: int
    checks_with_smallest_error: int


@dataclass(frozen=True)
class PassEvidence:
    dtypes: dict[str, DtypeEvidence]
    notes: list[str]
    """Sentences on the largest case, on wrong results that would have passed, and on cases left out."""


def evidence_of(units: Iterable[Unit]) -> PassEvidence | None:
    """Only the passes of native kernels count. None if there are none."""
    passed = [
        one for one in units if isinstance(one, Check) and (one.status, one.served) == ("pass", "native")
    ]
    by_dtype = defaultdict(list)
    for check in passed:
        by_dtype[check.dtype].append(check)
    if not passed:
        return None
    return PassEvidence({dtype: _of_dtype(checks) for dtype, checks in by_dtype.items()}, _notes(passed))


def _of_dtype(checks: Sequence[Check]) -> DtypeEvidence:
    def worst(name: str) -> float | None:
        return max((getattr(one, name) for one in checks if getattr(one, name) is not None), default=None)

    freed = worst("share_freed")
    return DtypeEvidence(
        sum(check.cases for check in checks),
        worst("worst_ulps"),
        worst("worst_share_of_bound"),
        worst("worst_share_of_typical"),
        None if freed is None else math.floor(1000 * (1 - min(max(freed, 0), 1))) / 10,
        worst("smallest_error"),
        len(checks),
        sum(check.smallest_error is not None for check in checks),
    )


def _notes(checks: Sequence[Check]) -> list[str]:
    largest = max(checks, key=lambda check: sum(map(math.prod, check.largest_shapes.values())))
    whole = largest.model_copy(
        update={
            "longest": {
                name: max(check.longest.get(name, 0) for check in checks)
                for name in dict.fromkeys(name for check in checks for name in check.longest)
            },
            "survivors": list(dict.fromkeys(name for check in checks for name in check.survivors)),
            "equivalents": [
                name for name in largest.equivalents if all(name in check.equivalents for check in checks)
            ],
            "unmade": sum(check.unmade for check in checks),
            "over_budget": sum(check.over_budget for check in checks),
        }
    )
    layouts = {name for check in checks if check.coverage for name in check.coverage.layouts}
    return [
        *evidence_lines(whole, with_figures=False),
        *dict.fromkeys(f"It {check.reason.rstrip('.')}." for check in checks if check.reason),
        *["Only contiguous inputs were checked."] * (layouts == {"contiguous"}),
    ]
