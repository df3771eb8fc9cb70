"""Faults that need a rare call are found by the cases that every seed gets."""

from dataclasses import replace

import pytest

from opconform.cases.profile import PROFILES
from opconform.check.backends import load_backends
from opconform.worker.process import Limits
from rare_faults import FAULTS
from zoo_runs import verdicts


@pytest.mark.usefixtures("zoo_is_importable")
@pytest.mark.parametrize(("name", "op"), FAULTS.items())
def test_a_rare_fault_shows_as_a_wrong_result(name, op):
    (backend,) = load_backends([f"rare_faults:{name}"], Limits())
    found = verdicts(backend, op, replace(PROFILES["default"], searched=0), [0], Limits())
    failure = next((verdict for verdict in found if verdict.failed), None)
    assert failure, "no case shows it"
    assert failure.kind != "exception", failure.message
