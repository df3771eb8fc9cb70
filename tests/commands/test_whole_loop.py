"""Each command once, called in this process, so that the quick tests reach every package."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from opconform.cli.main import main

KERNEL = """
import numpy as np
from opconform import Backend

backend = Backend("mine")
backend.kernel("sigmoid", "dense", dtypes=["float32"])(lambda data: {})
"""
RIGHT = "(1 / (1 + np.exp(-data.astype(float)))).astype(data.dtype)"
CALLS = "sigmoid", "--storage=dense", "--dtype=float32", "--direction=forward", "--profile=quick", "--seed=1"


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("right.py").write_text(KERNEL.format(RIGHT))
    Path("wrong.py").write_text(KERNEL.format(f"np.nan_to_num({RIGHT})"))


def command(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_a_failure_is_found_replayed_and_listed_as_known():
    assert command("check", *CALLS, "-b", "wrong.py").exit_code == 1
    (failure,) = json.loads(Path("reports/check.json").read_text())["failures"]
    assert failure["case"]["inputs"][0]["data"] == ["nan"]
    assert [
        command("replay", failure["file"], "-b", name).exit_code for name in ("wrong.py", "right.py")
    ] == [1, 0]
    assert "Added 1" in command("known", "reports/check.json").output
    assert "1 known" in command("check", *CALLS, "-b", "wrong.py").output


def test_a_right_kernel_is_checked_timed_and_reported():
    assert command("run", *CALLS, "-b", "right.py", "--scale=0.001", "--rounds=2").exit_code == 0
    results = json.loads(Path("reports/results.json").read_text())
    assert (results["complete"], results["benchmarks"][-1]["speedup"] > 0) == (True, True)
    assert "sigmoid" in Path("reports/index.html").read_text()


def test_candidates_get_a_line_each():
    printed = command("judge", CALLS[0], "right.py", "wrong.py", *CALLS[1:], "--no-timing").stdout
    assert [json.loads(line)["verdict"] for line in printed.splitlines()] == ["pass", "fail"]


def test_the_commands_for_authors_write_what_they_say():
    assert "properties" in json.loads(command("schema").stdout)
    assert command("new", "backend", "fresh", "--op", "sigmoid").exit_code == 0
    assert "def sigmoid" in Path("fresh.py").read_text()
