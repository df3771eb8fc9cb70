"""Where the errors of a large output lie, and how a failed workload is run again."""

import shlex

import numpy as np
import pytest

from opconform import Csr
from opconform.bench.tasks import Variation, select_tasks
from opconform.cli.main import main
from opconform.cli.workload_replay import add_replay_commands
from opconform.describing.error_map import error_map_of
from opconform.judge.verdict import Verdict
from opconform.results.model import BackendEntry, Results
from opconform.runs.selection import Selection
from samples import timing


def map_of(shape, where, **fields):
    wrong = np.zeros(shape, "int8")
    wrong[where] = 1
    return error_map_of(Verdict("fail", wrong=wrong, **fields))


def test_a_map_finds_a_head_and_a_tail():
    found = map_of((2, 8, 100, 130), np.s_[:, 3, :, 128:])
    assert [axis.ranges for axis in found.axes] == [[(0, 1)], [(3, 3)], [(0, 99)], [(128, 129)]]
    assert {found.count, np.sum(found.plane.counts), *(sum(axis.counts) for axis in found.axes)} == {400}
    assert (found.plane.axes, found.plane.block) == ((2, 3), (4, 4))
    assert found.plane.counts == [[0] * 32 + [16]] * 25


def test_a_map_of_a_sparse_output_is_of_its_stored_values():
    marks = np.arange(100) >= 96
    found = error_map_of(Verdict("fail", wrong=Csr(marks, np.arange(100), np.array([0, 100]), (1, 10**9))))
    assert (found.of_stored_values, found.axes[0].ranges, found.plane) == (True, [(96, 99)], None)


def test_a_small_output_and_a_bias_get_no_map():
    assert map_of((8, 8), 0) is None
    assert map_of(1000, 7, excess=3.0) is None
    assert map_of(1000, 7).count == 1


def tasks_of(arguments):
    given = main.commands["bench"].make_context("bench", arguments).params
    selection = Selection(given["ops"], dtypes=given["dtypes"], directions=given["directions"])
    variation = Variation(given["workloads"], given["scale"], given["patterns"], given["sweeps"])
    return given, select_tasks(selection, variation)


@pytest.mark.parametrize("options", ["", "--scale 0.1 --pattern banded --pattern uniform", "--sweep size"])
def test_the_replay_command_selects_the_same_work_and_no_other_workload(options):
    given, tasks = tasks_of(["retain", "where", "--seed=7", *options.split()])
    rows = [
        timing("mine", 1, op=task.operator.name, workload=task.name, sweep=task.sweep, status="fail")
        for task in tasks
    ]
    results = Results(backends=[BackendEntry(name="mine", source="my file.py")], benchmarks=rows)
    add_replay_commands(results, given)
    for task, row in list(zip(tasks, rows, strict=True))[:: 7 if "sweep" in options else 1]:
        again, found = tasks_of(shlex.split(row.replay)[2:])
        assert (again["seed"], again["backends"]) == (7, ("my file.py",))
        assert (task.title, task.describe()) in [(one.title, one.describe()) for one in found]
        assert len({(one.operator.name, one.sweep.name if one.sweep else one.name) for one in found}) == 1


def test_a_wrong_tail_of_a_workload_gets_a_map_and_a_command(project):
    source = """
        @backend.kernel("sigmoid", "dense", dtypes=["float32"])
        def sigmoid(data):
            out = 1 / (1 + np.exp(-data))
            out[..., -3:] = -1
            return out
    """
    outcome = project.run("bench", "sigmoid", "-b", project.backend(source), "--scale=0.001", "--rounds=2")
    (row,) = (row for row in outcome.results("bench.json")["benchmarks"] if row["status"] == "fail")
    last = row["error_map"]["axes"][-1]
    assert last["ranges"] == [[last["length"] - 3, last["length"] - 1]]
    assert "--scale 0.001" in row["replay"]
