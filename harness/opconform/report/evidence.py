"""What ran and how accurate it was, summed over some checks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from opconform.results.model import Check


@dataclass
class Evidence:
    cases: int = 0
    nontrivial: int = 0
    largest: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    requests: Counter[str] = field(default_factory=Counter)
    layouts: Counter[str] = field(default_factory=Counter)
    attributes: dict[str, list[str]] = field(default_factory=dict)
    claims: list[str] = field(default_factory=list)
    accuracy: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    """By dtype, for kernels that passed: the worst ulps, share of the bound, and share of elements freed."""


def gather(checks: Iterable[Check]) -> Evidence:
    evidence = Evidence()
    for check in checks:
        evidence.cases += check.cases
        evidence.nontrivial += check.nontrivial
        if check.claim and check.claim not in evidence.claims:
            evidence.claims.append(check.claim)
        if coverage := check.coverage:
            evidence.largest = max(evidence.largest, coverage.largest)
            evidence.classes.update(coverage.classes)
            evidence.requests.update(coverage.requests)
            evidence.layouts.update(coverage.layouts)
            for name, values in coverage.attributes.items():
                evidence.attributes[name] = sorted({*evidence.attributes.get(name, ()), *values})
        if check.status == "pass" and check.worst_ulps is not None:
            ulps, share, freed = evidence.accuracy.get(check.dtype, (0.0, 0.0, 0.0))
            evidence.accuracy[check.dtype] = (
                max(ulps, check.worst_ulps),
                max(share, check.worst_share_of_bound or 0),
                max(freed, check.share_freed or 0),
            )
    return evidence
