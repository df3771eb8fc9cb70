"""One process, shards and a Dask cluster give the same verdicts."""

import json

import pytest

SOURCE = """
    import pathlib, signal

    @backend.kernel("mul_scalar", "dense", dtypes=["float32"])
    def mul_scalar(data, *, scalar):
        return np.nan_to_num(data * scalar)

    @backend.kernel("mul_scalar.backward", "dense", dtypes=["float32"])
    def mul_scalar_backward(out_grad, *, scalar, wrt):
        return (out_grad * scalar,)

    @backend.kernel("relu", "dense", dtypes=["float32"])
    def relu(data):
        if (mark := pathlib.Path(__file__).with_name("kill")).exists():
            mark.unlink()
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
        return np.maximum(data, 0)

    @backend.kernel("relu", "csr", when="data.size > 1e30")
    def out_of_reach(data):
        return data
"""
OPTIONS = "mul_scalar", "relu", "--profile", "quick"


def verdicts(results):
    checks = sorted(json.dumps({**row, "failure": bool(row["failure"])}) for row in results["checks"])
    return results["complete"], results["not_run"], checks, [row["message"] for row in results["failures"]]


@pytest.fixture
def whole(project):
    outcome = project.check(SOURCE, *OPTIONS, "--failures", "whole")
    assert (outcome.status, outcome.statuses()) == (1, {"pass", "fail", "unsupported"})
    return verdicts(outcome.results())


def test_shards_merge_into_the_whole_run_and_a_missing_one_is_noticed(project, whole):
    shards = [project.check(SOURCE, *OPTIONS, "--shard", f"{i}/3", "--out", f"{i}.json") for i in (1, 2, 3)]
    assert sorted(shard.status for shard in shards) == [0, 1, 3]
    merged = project.run("report", "1.json", "2.json", "3.json", "--merged", "reports/all.json")
    assert verdicts(merged.results("all.json")) == whole
    partial = project.run("report", "1.json", "3.json", "3.json", "--merged", "reports/all.json")
    assert (partial.status, "shard 2 of 3 is missing" in partial.out) == (3, True)
    assert not partial.results("all.json")["complete"] and partial.results("all.json")["not_run"]


def test_a_later_run_makes_good_what_an_interrupted_one_missed(project):
    stopped = project.check(SOURCE, *OPTIONS, "--fail-fast", "--out", "1.json")
    project.check(SOURCE, "relu", "--profile", "quick", "--out", "2.json")
    project.check(SOURCE, "mul_scalar", "--profile", "quick", "--out", "3.json")
    assert "Incomplete" in stopped.out
    for files, is_complete in ((["1.json", "2.json"], False), (["1.json", "2.json", "3.json"], True)):
        merged = project.run("report", *files, "--merged", "reports/all.json")
        assert merged.results("all.json")["complete"] == is_complete


def test_shards_of_different_runs_do_not_make_a_whole(project):
    project.check(SOURCE, "relu", "--profile", "quick", "--shard", "1/2", "--out", "1.json")
    project.check(SOURCE, "abs", "--profile", "quick", "--shard", "2/2", "--out", "2.json")
    assert "different options" in project.run("report", "1.json", "2.json").out


def test_a_dask_cluster_gives_the_same_verdicts_when_a_worker_is_killed(project, whole):
    distributed = pytest.importorskip("distributed")
    (mark := project.directory / "kill").touch()
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, local_directory=project.directory / "dask") as cluster:
        outcome = project.check(SOURCE, *OPTIONS, "--scheduler", cluster.scheduler_address)
    assert (outcome.status, mark.exists(), verdicts(outcome.results())) == (1, False, whole)


def test_a_path_that_no_call_takes_is_not_listed_as_missed(project):
    options = "norm", "--direction", "backward", "--dtype", "float32", "--profile", "quick"
    project.check(SOURCE, *options, "--time-budget", "0.001", "--out", "1.json")
    project.check(SOURCE, *options, "--out", "2.json")
    merged = project.run("report", "1.json", "2.json", "--merged", "reports/all.json").results("all.json")
    assert [bool(run["stopped"]) for run in merged["runs"]] == [True, False]
    assert merged["complete"] and not merged["not_run"]
