"""Faults that need a size, or other values at a workload's size, through the commands."""

import json
from dataclasses import replace

import numpy as np
import pytest

from opconform.cases.case_file import decode_case, encode_case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.cases.recipes.tiling import tiled_case
from opconform.check.backends import load_backends
from opconform.check.examiner import Examiner
from opconform.spec.catalog import catalog
from opconform.tensors.memory import Tiling
from opconform.worker.process import Limits

COLUMN_SUM = """
@backend.kernel("sum", "dense", dtypes=["float32"], when="data.ndim == 2 and axis == 0 and not exclude")
def column_sum(data, *, axis, keepdims, exclude):
    rows = LIMIT if data.shape[1] > 1 else None
    return data[:rows].sum(0, np.float64, keepdims=keepdims).astype(data.dtype)
"""


def test_a_capped_grid_is_found_by_default(project):
    outcome = project.check(COLUMN_SUM.replace("LIMIT", "524_280"), "sum", "--storage", "dense")
    assert outcome.status == 1 and outcome.results()["failures"][0]["kind"] == "value"


def test_a_users_workload_gets_whole_numbers_and_repeats(project):
    workloads = "workloads:\n  - {op: sum, inputs: {data: {shape: [100000, 2]}}, attributes: {axis: 0}}\n"
    (project.directory / "own.yaml").write_text(workloads)
    options = "--workloads", "own.yaml", "--profile", "quick", "--storage", "dense", "--direction", "forward"
    right = project.check(COLUMN_SUM.replace("LIMIT", "None"), *options)
    (check,) = (one for one in right.results()["checks"] if one["served"] == "native")
    assert right.status == 0 and check["coverage"]["classes"]["workload values"] > 19
    assert check["smallest_error"] < 1e-5 and check["largest_shapes"] == {"data": [100000, 2]}
    assert project.check(COLUMN_SUM.replace("LIMIT", "99_999"), *options).status == 1


def test_a_candidate_is_checked_at_the_timed_size_with_other_values(project):
    project.backend("""
    @backend.kernel("sigmoid", "dense", dtypes=["float32"])
    def sigmoid(data):
        data = np.clip(data, -2, 2) if data.size > 50_000 else data
        return (1 / (1 + np.exp(-data.astype(float)))).astype("f")
    """)
    outcome = project.run("judge", "sigmoid", "mine.py", "--profile", "quick", "--scale", "0.02")
    assert (json.loads(outcome.out)["verdict"], json.loads(outcome.out)["stage"]) == ("fail", "check")


def test_the_callers_precision_is_in_the_results_and_the_replay_line(project):
    source = """
    @backend.kernel("dot", "dense", "dense", dtypes=["float32"], when="lhs.ndim == rhs.ndim == 2")
    def dot(lhs, rhs, *, transpose_a, transpose_b, forward_stype):
        a, b = (np.where(abs(x) > 1e-37, (x.copy().view("u4") & 0xFFFFE000).view("f"), x) for x in (lhs, rhs))
        return ((a.T if transpose_a else a) @ (b.T if transpose_b else b)) * np.float32(FACTOR)
    """
    options = "dot", "--profile", "quick", "--storage", "dense", "--direction", "forward"
    assert 'precision="tf32"' in project.check(source.replace("FACTOR", "1"), *options).out
    allowed = project.check(source.replace("FACTOR", "1"), *options, "--precision", "tf32")
    assert allowed.status == 0 and "precision tf32" in allowed.out
    assert {check["precision"] for check in allowed.results()["checks"]} == {"tf32"}
    assert (
        "mine.py --precision tf32"
        in project.check(source.replace("FACTOR", "1.1"), *options, "--precision", "tf32").out
    )


def test_a_check_that_zeros_would_pass_exits_as_nothing_checked(project):
    specs = project.directory / "specs"
    specs.mkdir()
    (specs / "lost.py").write_text("def lost(x):\n    return (x / 3 + 1e12) - 1e12\n")
    (specs / "lost.yaml").write_text(
        "name: lost\nsummary: x\nreference: lost.py:lost\ninputs: {x: {}}\nshapes: [{x: n, output: n}]\n"
    )
    source = 'backend.kernel("lost", "dense", dtypes=["float32"])(lambda x: x / 3)'
    outcome = project.check(source, "lost", "--specs", "specs", "--profile", "quick")
    assert outcome.status == 3 and "returning zeros would have passed" in outcome.out


def test_a_leak_gets_no_note_about_sizes_or_values(project):
    source = """
    kept = []
    @backend.kernel("relu", "dense", dtypes=["float32"])
    def relu(data):
        kept.append(np.ones(20 << 20, "u1"))
        return np.maximum(data, 0)
    """
    outcome = project.check(
        source, "relu", "--profile", "quick", "--storage", "dense", "--memory-limit", "400"
    )
    (failure,) = outcome.results()["failures"]
    assert failure["kind"] == "crash" and failure["clues"] == [
        "One call may pass. It fails within 50 calls in a row."
    ]


def dense_path(op):
    return next(path for path in paths_of(catalog().operator(op)) if set(path.storage) == {"dense"})


@pytest.mark.parametrize(("wrong_from", "status"), [(10**9, "pass"), (40_000, "fail")])
def test_every_tile_of_a_repeated_case_is_judged(project, wrong_from, status):
    project.backend(f"""
    @backend.kernel("relu", "dense", dtypes=["float32"])
    def relu(data):
        out = np.maximum(data, 0)
        out[{wrong_from}:][:1] += 1
        return out
    """)
    case = tiled_case(Drawer(dense_path("relu"), "float32", Constraints()))
    assert case.given[0].size * case.tiling.times > 2**31
    case = decode_case(
        json.loads(json.dumps(encode_case(replace(case, tiling=Tiling(("data",), 50))))), catalog()
    )
    (backend,) = load_backends([str(project.directory / "mine.py")], Limits())
    with Examiner(backend, Limits()) as examiner, np.errstate(all="ignore"):
        assert examiner.examine(case, examiner.route(case)).status == status
