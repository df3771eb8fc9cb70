"""`opconform bench` and `run`, on small workloads. No test here looks at how long anything took."""

import statistics

import pytest

from opconform.bench import workloads
from opconform.bench.run import Options, select_tasks
from opconform.spec.catalog import catalog
from opconform.tensors.containers import arrays_of
from opconform.tensors.invariants import defect

KERNEL = """
    calls = []

    @backend.kernel("mul_scalar", "dense", dtypes=["float32"])
    def mul_scalar(data, *, scalar):
        calls.append(data * scalar)
        {ending}
"""
SMALL = ("mul_scalar", "--scale", 0.01, "--seed", 1)


def bench(project, ending):
    outcome = project.run("bench", "--backend", project.backend(KERNEL.format(ending=ending)), *SMALL)
    return outcome, {
        (row["backend"], row["op"], row["workload"]): row
        for row in outcome.results("bench.json")["benchmarks"]
    }


def test_a_right_kernel_is_timed_against_the_reference(project):
    outcome, rows = bench(project, "return calls[-1]")
    mine, baseline = rows["mine", "mul_scalar", "dense"], rows["reference", "mul_scalar", "dense"]
    assert (outcome.status, len(mine["samples_s"])) == (0, 5)
    assert mine["median_s"] == statistics.median(mine["samples_s"])
    assert mine["speedup"] == baseline["median_s"] / mine["median_s"]
    assert (rows["mine", "mul_scalar", "csr"]["status"], rows["mine", "mul_scalar", "csr"]["median_s"]) == (
        "unsupported",
        None,
    )


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("return calls[0]", "fail"),
        ("return calls[-1] + (len(calls) == 5)", "fail"),
        ("data[0] = 0; return calls[-1]", "fail"),
        ("return calls[-1] if len(calls) < 4 else os.abort()", "crash"),
    ],
)
def test_a_kernel_that_is_wrong_when_timed_gets_no_figure(project, ending, status):
    outcome, rows = bench(project, ending)
    mine = rows["mine", "mul_scalar", "dense"]
    assert (outcome.status, mine["status"], mine["median_s"], mine["speedup"]) == (1, status, None, None)


def test_an_emulated_backend_is_never_timed(project):
    source = "\n    backend = Backend('mine', emulated=True)" + KERNEL.format(ending="return calls[-1]")
    outcome = project.run("bench", "--backend", project.backend(source), *SMALL)
    assert (outcome.status, "never timed" in outcome.out) == (3, True)
    assert {row["median_s"] for row in outcome.results("bench.json")["benchmarks"]} == {None}


def test_run_checks_times_and_reports_and_gives_a_failed_kernel_no_speedup(project):
    source = KERNEL.format(ending="return np.nan_to_num(calls.pop())")
    outcome = project.run("run", "--backend", project.backend(source), *SMALL, "--profile", "quick")
    index = project.directory / "reports" / "index.html"
    assert (outcome.status, str(index) in outcome.out, "mul_scalar(dense)" in index.read_text()) == (
        1,
        True,
        True,
    )
    assert {
        row["speedup"] for row in outcome.results("results.json")["benchmarks"] if row["backend"] == "mine"
    } == {None}


def test_every_workload_is_a_native_call_whose_variants_fit_the_same_memory():
    tasks = select_tasks(Options(seed=0, scale=0.002))
    assert {task.plan.operator.spec.name for task in tasks} == set(catalog().specs)
    for task in tasks:
        first, second = workloads.variants(task.plan, task.workload, 0, 2)
        assert first.plan.rule is not None
        assert {defect(tensor) for tensor in first.inputs} == {None}
        arrays = [
            [array for tensor in case.inputs for array in arrays_of(tensor)] for case in (first, second)
        ]
        assert [array.shape for array in arrays[0]] == [array.shape for array in arrays[1]]
        assert (arrays[0][0] != arrays[1][0]).any()
