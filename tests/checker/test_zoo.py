"""One seed of the zoo. benchmarks/zoo_scores.py runs many, with shrinking."""

import pytest

from opconform.backend.process import Limits
from opconform.cases.outline import paths_of
from opconform.cases.profile import PROFILES
from opconform.check.examiner import Examiner
from opconform.check.subject import enlist
from opconform.check.supply import Supply
from opconform.spec.catalog import catalog
from zoo import RIGHT, WRONG

pytestmark = pytest.mark.usefixtures("zoo_is_importable")


def verdicts(entry, profile, limits):
    (subject,) = enlist([entry.source], Limits())
    operator = catalog().operator(entry.op)
    with Examiner(subject, limits) as examiner:
        for path in paths_of(operator):
            supply = Supply(subject, path, PROFILES[profile], seed=0)
            for dtype in operator.dtypes:
                for claim in supply.kernels(dtype) if supply.kernels(dtype) and path.outlines else ():
                    for _, case in supply.for_kernel(claim, dtype):
                        yield examiner.examine(case, examiner.route(case))


# Whether threads collide is up to the scheduler, so a race is no matter for a test that must always pass.
@pytest.mark.parametrize("name", [name for name, entry in WRONG.items() if entry.kind != "race"])
def test_a_wrong_kernel_fails(name):
    limits = Limits(timeout_s=1, memory_mib=600) if WRONG[name].kind == "crash" else Limits()
    assert any(verdict.failed for verdict in verdicts(WRONG[name], "default", limits))


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes(name):
    found = list(verdicts(RIGHT[name], "quick", Limits()))
    assert [verdict.message for verdict in found if verdict.failed] == []
    assert sum(verdict.status == "pass" and not verdict.trivial for verdict in found) > 10
