"""`opconform bench` and `run`, on small workloads. No test here looks at how long anything took."""

import statistics

import pytest

from opconform.bench.tasks import Variation, select_tasks
from opconform.runs.selection import Selection
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import evaluate_plainly
from opconform.tensors.containers import arrays_of
from opconform.tensors.invariants import defect
from opconform.workloads.cost import bytes_and_flops
from opconform.workloads.tensors import variant

KERNEL = """
    calls = []

    @backend.kernel("mul_scalar", "dense", dtypes=["float32"])
    def mul_scalar(data, *, scalar):
        calls.append(data * scalar)
        {ending}
"""
SMALL = ("mul_scalar", "--scale", 0.01, "--seed", 1, "--rounds", 6)


def bench(project, ending):
    outcome = project.run("bench", "--backend", project.backend(KERNEL.format(ending=ending)), *SMALL)
    return outcome, {
        (row["backend"], row["op"], row["workload"]): row
        for row in outcome.results("bench.json")["benchmarks"]
    }


def test_a_right_kernel_is_timed_against_the_reference(project):
    outcome, rows = bench(project, "return calls[-1]")
    mine, baseline = rows["mine", "mul_scalar", "dense"], rows["reference", "mul_scalar", "dense"]
    assert (outcome.status, len(mine["samples_s"])) == (0, 6)
    assert mine["median_s"] == statistics.median(mine["samples_s"])
    ratios = [theirs / own for theirs, own in zip(baseline["samples_s"], mine["samples_s"], strict=True)]
    assert mine["speedup_interval"] == pytest.approx([min(ratios), max(ratios)])
    assert min(ratios) <= mine["speedup"] <= max(ratios)
    assert mine["bytes"] == 8 * mine["flops"] > 0
    results = outcome.results("bench.json")
    assert [ceiling["device"] for ceiling in results["ceilings"]] == ["cpu"]
    assert "numpy" in results["backends"][1]["versions"]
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
        ("calls[0][...] = calls[-1]; return calls[0]", "fail"),
        ("return next(one for one in calls if (one == calls[-1]).all())", "fail"),
        ("return calls[-1] if len(calls) < 4 else os.abort()", "crash"),
    ],
)
def test_a_kernel_that_is_wrong_when_timed_gets_no_figure(project, ending, status):
    outcome, rows = bench(project, ending)
    mine = rows["mine", "mul_scalar", "dense"]
    assert (outcome.status, mine["status"], mine["median_s"], mine["speedup"]) == (1, status, None, None)


def test_a_kernel_that_returns_its_input_gets_no_figure(project):
    source = 'backend.kernel("copy", "csr")(lambda data: data)'
    outcome = project.run("bench", "--backend", project.backend(source), "copy", *SMALL[1:])
    assert (outcome.status, "shares its values with an input" in outcome.out) == (1, True)


def test_ceilings_are_there_when_a_run_is_cut_short(project):
    source = KERNEL.format(ending="os.kill(os.getppid(), 15); time.sleep(60)")
    results = project.run("bench", "--backend", project.backend(source), *SMALL).results("bench.json")
    assert (results["complete"], [ceiling["device"] for ceiling in results["ceilings"]]) == (False, ["cpu"])


def test_backends_get_equal_threads_and_stand_still_while_another_is_timed(project):
    source = """
        import pathlib, psutil
        pathlib.Path(f"{os.getpid()}.pid").touch()

        @backend.kernel("mul_scalar", "dense", dtypes=["float32"])
        def mul_scalar(data, *, scalar):
            assert len(os.sched_getaffinity(0)) == int(os.environ["OMP_NUM_THREADS"]) == 1
            workers = {int(path.stem) for path in pathlib.Path().glob("*.pid")} & set(psutil.pids())
            for other in workers - {os.getpid()}:
                pathlib.Path("met").touch()
                while psutil.Process(other).status() != "stopped":
                    time.sleep(0.01)
            return data * scalar
    """
    first, second = (project.backend(source, name) for name in ("a.py", "b.py"))
    outcome = project.run("bench", "-b", first, "--baseline", second, "--threads", 1, "--timeout", 2, *SMALL)
    assert (outcome.status, (project.directory / "met").exists()) == (0, True)
    assert outcome.results("bench.json")["runs"][0]["threads"] == 1


def test_a_density_sweep_times_each_point_as_sparse_and_as_dense(project):
    options = (
        "--workload",
        "csr",
        "--sweep",
        "density",
        "--pattern",
        "banded",
        "--scale",
        0.001,
        "--rounds",
        2,
    )
    outcome = project.run("bench", "where", "--direction", "forward", "-b", "reference", *options)
    rows = outcome.results("bench.json")["benchmarks"]
    assert {(row["sweep"]["form"], row["storage"][0]) for row in rows} == {
        ("sparse", "csr"),
        ("dense", "dense"),
    }
    assert ({row["sweep"]["pattern"] for row in rows}, len(rows)) == ({"banded"}, 14)
    assert "reference: sparse is ahead" in outcome.out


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
    tasks = select_tasks(Selection(), Variation(scale=0.002))
    assert {task.plan.operator.spec.name for task in tasks} == set(catalog().specs)
    for task in tasks:
        first, second = (variant(task, 0, number) for number in range(2))
        assert first.plan.rule is not None
        assert {defect(tensor) for tensor in first.inputs} == {None}
        arrays = [
            [array for tensor in case.inputs for array in arrays_of(tensor)] for case in (first, second)
        ]
        assert [array.shape for array in arrays[0]] == [array.shape for array in arrays[1]]
        assert (arrays[0][0] != arrays[1][0]).any()
        outputs = evaluate_plainly(first.operator, first.plan.rule, first.inputs, first.plan.attrs)
        moved, computed = bytes_and_flops(first, outputs)
        assert moved > 0 and (computed > 0 or first.operator.direction.accuracy.exact), task.title
