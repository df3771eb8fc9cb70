"""The zoo, briefly. benchmarks/zoo_scores.py runs it on many seeds, with shrinking."""

from dataclasses import replace

import pytest

from opconform.cases.profile import PROFILES
from opconform.check.backends import load_backends
from opconform.worker.process import Limits
from zoo import RIGHT, WRONG
from zoo_runs import shows_its_fault, verdicts

pytestmark = pytest.mark.usefixtures("zoo_is_importable")


def verdicts_on(entry, profile, limits):
    (backend,) = load_backends([entry.source], Limits())
    return verdicts(backend, entry.op, profile, [0], limits)


# Whether threads collide is up to the scheduler, so a race is no matter for a test that must always pass.
@pytest.mark.parametrize("name", [name for name, entry in WRONG.items() if entry.kind != "race"])
def test_a_wrong_kernel_fails_without_the_luck_of_a_seed(name):
    no_search = replace(PROFILES["default"], searched=0)
    limits = Limits(timeout_s=1, memory_mib=600) if WRONG[name].kind == "crash" else Limits()
    failure = next(
        (verdict for verdict in verdicts_on(WRONG[name], no_search, limits) if verdict.failed), None
    )
    assert failure and shows_its_fault(WRONG[name], failure.kind, failure.message), failure


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes(name):
    found = list(verdicts_on(RIGHT[name], PROFILES["quick"], Limits()))
    assert [verdict.message for verdict in found if verdict.failed] == []
    assert sum(verdict.status == "pass" and not verdict.trivial for verdict in found) > 10
