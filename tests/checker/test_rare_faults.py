"""Faults that need a rare call are found by the cases that every seed gets."""

from dataclasses import replace

import pytest

from opconform.cases.profile import PROFILES
from rare_faults import FAULTS
from zoo_runs import verdicts_in


@pytest.mark.parametrize(("name", "op"), FAULTS.items())
def test_a_rare_fault_shows_as_a_wrong_result(name, op, zoo_worker):
    found = verdicts_in(zoo_worker, f"rare_faults:{name}", op, replace(PROFILES["default"], searched=0))
    failure = next((verdict for verdict in found if verdict.failed), None)
    assert failure, "no case shows it"
    assert failure.kind != "exception", failure.message
