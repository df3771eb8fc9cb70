"""`assert_conforms(out=…)` writes results that tell the same story as the call."""

from contextlib import nullcontext

import numpy as np
import pytest

from opconform import assert_conforms
from opconform.report.html import write_report
from opconform.results.outcome import exit_status
from opconform.results.storage import read_results
from opconform.tensors.text import tensor_text

pytestmark = pytest.mark.slow


def double(x):
    return 2 * x


@pytest.mark.parametrize(
    ("kernel", "reference", "status", "code"),
    [(double, double, "pass", 0), (abs, double, "fail", 1), (np.zeros_like, np.zeros_like, "unsupported", 3)],
)
def test_the_file_has_the_verdict(tmp_path, kernel, reference, status, code):
    out = tmp_path / "check.json"
    with pytest.raises(AssertionError) if code else nullcontext():
        evidence = assert_conforms(
            kernel, reference, example=(np.float32([1, -2]),), profile="quick", out=out
        )
        assert "Only the example's shapes" in str(evidence)
    results = read_results(out)
    assert ({check.status for check in results.checks}, exit_status(results, False)) == ({status}, code)
    assert [check.failure for check in results.checks if check.failure] == [
        one.id for one in results.failures
    ]
    write_report(results, tmp_path)
    (page,) = tmp_path.glob("operators/*.html")
    assert "memory." not in page.read_text()


@pytest.mark.parametrize(
    ("first", "count", "shown"),
    [
        (-np.inf, 97, "-inf (97 times), 2, 2, 2"),
        (np.nan, 9, "nan (9 times), 2, 2, 2, …"),
        (1, 100, "1, 1, 1, 1, 1, 1, …"),
    ],
)
def test_a_long_counterexample_shows_where_its_first_value_ends(first, count, shown):
    assert tensor_text(np.float32([first] * count + [2] * (100 - count))) == f"100  [{shown}]"
