"""What was asked for and not checked is no success, in any form that a result takes."""

from xml.etree.ElementTree import parse

import pytest

RELU = """
@backend.kernel("relu", "dense", dtypes=["float32"])
def relu(data):
    {}
"""
RIGHT = RELU.format("return np.maximum(data, 0)")
DECLINES = RELU.format("raise Unsupported('not today')")
QUICK = ("--profile", "quick", "--direction", "forward")
SUMMARIES = ("--junit", "j.xml", "--markdown", "s.md")


def errors(project):
    return [one.get("message") for one in parse(project.directory / "j.xml").iter("error")]


@pytest.mark.parametrize(
    ("source", "arguments", "sentence"),
    [
        (RIGHT, ["relu", "exp"], "Nothing of exp ran on mine: it has no kernel"),
        (RIGHT, ["relu", "--storage", "csr"], "Nothing ran on mine: only the dense fallback ran"),
        (RIGHT, ["relu", "dot", "--storage", "dense"], "Nothing of dot ran on mine"),
        (DECLINES, ["relu"], "not today"),
    ],
    ids=["no kernel", "fallback", "other operator", "declined"],
)
def test_every_output_names_what_was_not_checked(project, source, arguments, sentence):
    checked = project.check(source, *arguments, *QUICK, *SUMMARIES)
    assert (checked.status, sentence in checked.out) == (3, True)
    assert [sentence in message for message in errors(project)] == [True]
    reported = project.run("report", "reports/check.json", *SUMMARIES)
    assert (reported.status, sentence in reported.out) == (3, True)
    assert [sentence in message for message in errors(project)] == [True]
    for name in ("s.md", "reports/index.html"):
        text = (project.directory / name).read_text()
        assert sentence in text and "that was checked passed" not in text


def test_what_was_not_named_may_lack_a_kernel(project):
    assert project.check(RIGHT, "--tag", "unary", "--storage", "dense", *QUICK, *SUMMARIES).status == 0
    assert (project.run("report", "reports/check.json").status, errors(project)) == (0, [])


@pytest.mark.parametrize(("source", "status"), [(RIGHT, 0), (DECLINES, 3)], ids=["right", "declined"])
def test_merged_shards_end_as_the_whole_run_does(project, source, status):
    for index in (1, 2):
        project.check(source, "relu", *QUICK, "--shard", f"{index}/2", "--out", f"{index}.json")
    assert project.run("report", "1.json", "2.json", *SUMMARIES).status == status
    assert bool(errors(project)) == bool(status)


def test_a_report_of_a_run_that_was_cut_short_is_no_success(project):
    assert project.check(RIGHT, "--time-budget", "0.001").status == 3
    assert project.run("report", "reports/check.json").status == 3


def test_a_timing_of_one_operator_joins_a_check_of_another(project):
    assert project.check(RIGHT, "relu", *QUICK, "-b", "reference").status == 0
    timing = ("exp", "--direction", "forward", "-b", "reference", "--scale", "0.001", "--rounds", "2")
    assert project.run("bench", *timing).status == 0
    assert project.run("report", "reports/check.json", "reports/bench.json").status == 0


def test_a_kernel_that_no_case_reaches_is_no_success(project):
    outcome = project.check(
        RIGHT + 'backend.kernel("relu", "csr", when="data.size > 1e30")(relu)', "relu", *QUICK
    )
    assert (outcome.status, "no case came to it" in outcome.out) == (3, True)


def test_a_workload_that_no_kernel_takes_is_no_success(project):
    workload = "{op: relu, name: wide, dtype: float64, inputs: {data: {shape: [9]}}}"
    (project.directory / "own.yaml").write_text(f"workloads: [{workload}]")
    outcome = project.check(RIGHT, "--workloads=own.yaml", *QUICK, *SUMMARIES)
    assert (outcome.status, "wide is not checked on mine" in errors(project)[0]) == (3, True)


def test_a_saved_failure_that_cannot_be_read_is_no_success(project):
    (saved := project.directory / "reports/failures").mkdir(parents=True)
    (saved / "mine-relu-1.jsonl").write_text('{"op": "relu", "inputs"')
    outcome = project.check(RIGHT, "relu", "--storage=dense", *QUICK)
    assert (outcome.status, "mine-relu-1.jsonl:1: not valid JSON" in outcome.out) == (3, True)


def test_an_empty_workload_is_not_ranked(project):
    (project.directory / "own.yaml").write_text("workloads: [{op: relu, inputs: {data: {shape: [0, 9]}}}]")
    outcome = project.run("bench", "--workloads=own.yaml", "-b", project.backend(RIGHT))
    assert (outcome.status, "nothing to time" in outcome.out) == (3, True)
