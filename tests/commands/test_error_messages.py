"""An error says what to change, in the words of the interface that the user called."""

import numpy as np
import pytest

import opconform
from opconform.errors import InputError

KERNEL = 'backend.kernel("mul_scalar", "dense", dtypes=["float32"])(lambda data, *, scalar: data * scalar)'
SMALL = ("mul_scalar", "--workload=dense", "--direction=forward", "--scale=0.001", "--rounds=2", "--seed=1")


def test_the_baseline_may_be_named_as_the_results_name_it(project):
    file = project.backend(KERNEL, "kernels.py")
    outcome = project.run("bench", *SMALL, "-b", file, "-b", "reference", "--baseline", "mine")
    rows = {(row["backend"], row["baseline"]) for row in outcome.results("bench.json")["benchmarks"]}
    assert (outcome.status, rows) == (0, {("mine", "mine"), ("reference", "mine")})
    outcome = project.run("bench", *SMALL, "-b", file, "--baseline", "theirs")
    assert (outcome.status, "This run has: mine." in outcome.err) == (2, True)


def test_only_a_command_is_told_of_an_option(project):
    assert "Did you mean --backend mine.py?" in project.run("check", "mine.py").err
    for call in (
        lambda: opconform.call("mine.py", np.ones(1)),
        lambda: opconform.assert_conforms(abs, "mine.py"),
        lambda: opconform.CandidateJudge("relu", inputs={"x": "x.npy"}),
    ):
        with pytest.raises((InputError, opconform.OperatorError), match=r"operator") as caught:
            call()
        assert "--" not in str(caught.value)


def test_a_misspelled_argument_gets_the_nearest_one():
    with pytest.raises(TypeError, match=r"no argument 'dtype'\. Did you mean 'dtypes'"):
        opconform.assert_conforms(abs, "abs", dtype="float16")
