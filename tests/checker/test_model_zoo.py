"""The zoo's kernels of models, briefly: a sample of the wrong ones, and quick checks of the right ones.

benchmarks/model_zoo_scores.py gives every kernel a whole check.
"""

from dataclasses import replace

import pytest

from opconform.cases.profile import PROFILES
from zoo.models import RIGHT, WRONG
from zoo_runs import failure_of_model_kernel, is_planted

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*cannot be sent to a worker")]


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """Starting workers would take longer than most of these checks do."""
    monkeypatch.setattr("opconform.testing.shipping._pickled", None)


@pytest.mark.parametrize("name", dict.fromkeys([*list(WRONG)[::5], "int8_weight_gemm-lowest_code_clamped"]))
def test_a_wrong_kernel_fails_on_a_value_without_the_luck_of_a_seed(name, monkeypatch):
    monkeypatch.setitem(PROFILES, "default", replace(PROFILES["default"], searched=0))
    failure, evidence = failure_of_model_kernel(WRONG[name], [0])
    assert is_planted(failure), failure or evidence


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes(name, monkeypatch):
    monkeypatch.setitem(PROFILES, "quick", replace(PROFILES["quick"], work=1e9))
    failure, evidence = failure_of_model_kernel(RIGHT[name], [0], profile="quick")
    assert failure is None and "would have passed too" not in evidence
