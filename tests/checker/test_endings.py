"""However a run or its processes end, nothing that was found is lost and no process is left."""

import json
import os
import signal
import time
from types import SimpleNamespace

import psutil
import pytest

from opconform.runs import cluster
from opconform.runs.pool import RunnerLost
from opconform.worker import wait_clock
from opconform.worker.process import Limits

# The operators run in this order. The last one waits while the file `hold` is there.
SOURCE = """
    import pathlib, signal, subprocess

    def note(name):
        with open("calls", "a") as file:
            print(name, file=file)

    @backend.kernel("abs", "dense", dtypes=["float32"])
    def absolute(data):
        note("abs")
        return np.abs(data)

    @backend.kernel("negative", "dense", dtypes=["float32"])
    def negative(data):
        return -np.nan_to_num(data)

    @backend.kernel("relu", "dense", dtypes=["float32"])
    def relu(data):
        if os.path.exists("hold"):
            subprocess.Popen(["sleep", "1000"])
            open("held", "w")
            time.sleep(1000)
        for name, pid in (("worker", os.getpid()), ("runner", os.getppid())):
            if (mark := pathlib.Path(f"kill the {name}")).exists():
                mark.unlink()
                os.kill(pid, signal.SIGKILL)
                time.sleep(1000)
        return np.maximum(data, 0)
"""
CALLS = "--storage=dense", "--dtype=float32", "--direction=forward", "--backend=mine.py"
CHECK = "check", "abs", "negative", "relu", *CALLS, "--profile=quick", "--jobs=1", "--timeout=500"
VERDICTS = [("abs", "pass"), ("negative", "fail"), ("relu", "pass")]


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stored(project, name="check.json"):
    return json.loads((project.directory / "reports" / name).read_text())


def verdicts(results):
    return [(row["op"], row["status"]) for row in results["checks"]]


def ended_by(number, project, *arguments):
    def heed_signals():
        for one in (signal.SIGINT, signal.SIGHUP):
            signal.signal(one, signal.SIG_DFL)

    with project.start(*arguments, start_new_session=True, preexec_fn=heed_signals) as process:
        wait_for(lambda: (project.directory / "held").exists() or process.poll() is not None)
        assert process.returncode is None, process.communicate()
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, number)
        _, err = process.communicate(timeout=60)
    assert len(children) >= 3
    wait_for(lambda: not any(map(is_alive, children)))
    assert (process.returncode, "Traceback" in err) == (-9 if number == signal.SIGKILL else 1, False)
    (project.directory / "hold").unlink()
    (project.directory / "calls").unlink()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_ended_check_keeps_its_findings_and_resume_finishes_it(project, number):
    project.backend(SOURCE)
    (project.directory / "hold").touch()
    ended_by(number, project, *CHECK)
    before = stored(project)
    assert (before["complete"], verdicts(before), len(before["not_run"])) == (False, VERDICTS[:2], 1)
    assert (project.directory / before["failures"][0]["file"]).exists()
    assert project.run("report", "reports/check.json").status == 3
    assert project.run(*CHECK, "--resume").status == 1
    after = stored(project)
    assert (after["complete"], verdicts(after), after["failures"]) == (True, VERDICTS, before["failures"])
    assert [run["seed"] for run in after["runs"]] == [before["runs"][0]["seed"]]
    assert not (project.directory / "calls").exists()


def test_a_killed_benchmark_keeps_its_workloads_and_resume_finishes_it(project):
    project.backend(SOURCE)
    (project.directory / "hold").touch()
    workloads = [{"op": op, "name": "short", "inputs": {"data": {"shape": [100]}}} for op in ("abs", "relu")]
    (project.directory / "own.yaml").write_text(json.dumps({"workloads": workloads}))
    bench = "bench", "--workloads=own.yaml", *CALLS, "--rounds=2", "--timeout=500"
    ended_by(signal.SIGKILL, project, *bench)
    before = stored(project, "bench.json")
    assert (before["complete"], {row["op"] for row in before["benchmarks"]}) == (False, {"abs"})
    assert project.run(*bench, "--resume").status == 0
    after = stored(project, "bench.json")
    assert (after["complete"], after["benchmarks"][-1]["op"]) == (True, "relu")
    assert after["benchmarks"][: len(before["benchmarks"])] == before["benchmarks"]


def test_resume_keeps_no_verdict_on_other_code_or_options(project):
    project.backend(SOURCE.replace("np.abs(data)", "helper.absolute(data)") + "\n    import helper")
    (helper := project.directory / "helper.py").write_text("from numpy import absolute")
    assert project.run(*CHECK, "--resume", "--fail-fast").status == 1
    refused = project.run(*CHECK, "--resume", "--precision=tf32")
    assert (refused.status, "another --precision" in refused.err) == (2, True)
    assert verdicts(stored(project)) == VERDICTS[:2]
    helper.write_text("from numpy import square as absolute")
    resumed = project.run(*CHECK, "--resume")
    assert ("starts again" in resumed.err, verdicts(stored(project))[0]) == (True, ("abs", "fail"))


@pytest.mark.parametrize("victim", ["worker", "runner"])
def test_a_kill_from_outside_costs_no_verdict(project, victim):
    project.backend(SOURCE)
    (mark := project.directory / f"kill the {victim}").touch()
    project.run(*CHECK)
    assert (mark.exists(), stored(project)["complete"], verdicts(stored(project))) == (False, True, VERDICTS)


@pytest.mark.parametrize(
    ("cores_wanted", "cores_had", "charged"),
    [(0, 0, 1), (1, 1, 1), (2, 2, 1), (1, 0.15, 0.15), (2, 0.4, 0.04), (1, 0, 0.02)],
)
def test_a_time_limit_leaves_out_the_wait_for_a_core(monkeypatch, cores_wanted, cores_had, charged):
    now = [0.0]
    monkeypatch.setattr(wait_clock, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(wait_clock, "_cores_wanted", lambda process: cores_wanted)
    monkeypatch.setattr(psutil.Process, "cpu_times", lambda process: (now[0] * cores_had, 0))
    clock, readings = wait_clock.WaitClock(os.getpid()), []
    for now[0] in (1, 101):
        readings.append(clock.read())
    assert readings[1] - readings[0] == pytest.approx(100 * charged)


def test_only_threads_that_are_ready_want_a_core():
    with psutil.Popen(["sleep", "1000"]) as asleep:
        wait_for(lambda: asleep.status() == psutil.STATUS_SLEEPING)
        wanted = wait_clock._cores_wanted(asleep), wait_clock._cores_wanted(psutil.Process()) > 0
        asleep.kill()
    assert wanted == (0, True)


def test_a_cluster_that_loses_its_only_gpu_worker_ends_the_run(monkeypatch):
    staff = {"cpu": {"resources": {}}, "gpu": {"resources": {"GPU": 1}}}

    class Waiting:
        def done(self):
            staff.pop("gpu", None)
            return False

    client = SimpleNamespace(
        status="running",
        scheduler_info=lambda n_workers: {"workers": staff},
        submit=lambda *a, **k: Waiting(),
    )
    monkeypatch.setattr(cluster, "_WITHOUT_WORKERS_S", 0.2)
    remote = cluster.Cluster(Limits(), client=client)
    with pytest.raises(RunnerLost, match="no worker with a GPU"):
        for _ in zip(range(100), remote._finished(dict([remote._submit(True, print)])), strict=False):
            pass
