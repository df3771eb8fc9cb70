"""`opconform.benchmark`. No test here looks at how long anything took."""

import threading

import numpy as np
import pytest

from opconform import benchmark
from opconform.errors import InputError

pytestmark = pytest.mark.slow

EXAMPLE = {"x": np.random.default_rng(0).standard_normal((50, 40)), "power": 2}


def reference(x, power):
    return (x**power).sum(axis=1)


def squares(x, power):
    return np.einsum("ij,ij->i", x, x)


def test_a_right_kernel_gets_a_speedup_and_a_rival_that_remembers_gets_none(project, without_ceilings):
    kept = []

    def remembering(x, power):
        kept.append(reference(x, power))
        return kept[0].copy()

    out = project.directory / "timing.json"
    timing = benchmark(squares, reference, example=EXAMPLE, rivals=[remembering], out=out)
    assert timing.interval[0] <= timing.speedup <= timing.interval[1]
    assert {row["backend"]: row["status"] for row in timing.rows} == {
        "reference": "pass",
        "squares": "pass",
        "remembering": "fail",
    }
    assert "FAIL  remembering" in repr(timing)
    assert "memory." not in out.read_text()
    project.run("report", out, "--out", "pages")
    assert "remembering" in (project.directory / "pages" / "index.html").read_text()


def test_a_wrong_kernel_raises_even_if_it_cannot_be_pickled(tmp_path, without_ceilings):
    lock = threading.Lock()

    def locked(x, power):
        with lock:
            return squares(x, power) * 1.001

    with pytest.raises(AssertionError, match=r"locked has no speed-up(.|\n)*expected"):
        benchmark(locked, reference, example=EXAMPLE, out=tmp_path / "timing.json")
    assert '"status": "fail"' in (tmp_path / "timing.json").read_text()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"rivals": [3]}, TypeError, "only functions and modules"),
        ({"threads": 0}, InputError, "threads is from 1"),
        ({"rival": squares}, TypeError, "Did you mean 'rivals'"),
        ({"example": {"x": np.zeros((0, 3)), "power": 2}}, InputError, "empty"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(options, error, words):
    with pytest.raises(error, match=words):
        benchmark(squares, reference, **{"example": EXAMPLE} | options)
