"""The zoo, briefly. benchmarks/zoo_scores.py runs it on many seeds, with shrinking."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

from opconform.backend.discovery import Source
from opconform.cases.profile import PROFILES
from opconform.worker.conditions import CHECKING
from opconform.worker.process import Limits, Worker
from zoo import RIGHT, WRONG
from zoo_runs import shows_its_fault, verdicts_in


# Whether threads collide is up to the scheduler, so a race is no matter for a test that must always pass.
@pytest.mark.parametrize("name", [name for name, entry in WRONG.items() if entry.kind != "race"])
def test_a_wrong_kernel_fails_without_the_luck_of_a_seed(name, zoo_worker):
    entry, no_search = WRONG[name], replace(PROFILES["default"], searched=0)
    limits = Limits(timeout_s=1, memory_mib=600) if entry.kind == "crash" else Limits()
    with ExitStack() as stack:
        # A kernel that crashes, or leaves a thread behind, must not meet the next one.
        is_messy = entry.kind in ("crash", "timing")
        worker = stack.enter_context(Worker(Source("", ""), limits, CHECKING)) if is_messy else zoo_worker
        found = verdicts_in(worker, entry.source, entry.op, no_search, limits)
        failure = next((verdict for verdict in found if verdict.failed), None)
    assert failure and shows_its_fault(WRONG[name], failure.kind, failure.message), failure


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes(name, zoo_worker):
    found = list(verdicts_in(zoo_worker, RIGHT[name].source, RIGHT[name].op, PROFILES["quick"]))
    assert [verdict.message for verdict in found if verdict.failed] == []
    assert sum(verdict.status == "pass" and not verdict.trivial for verdict in found) > 10
