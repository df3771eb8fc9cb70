"""coo and bsr in calls, checks and workloads."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import opconform
from opconform import Backend, Bsr, Coo, FallbackWarning, OperatorError, assert_conforms
from opconform.cases.outlines.dispatch_path import paths_of
from opconform.spec.catalog import catalog
from opconform.tensors.convert import from_dense
from opconform.tensors.invariants import defect
from opconform.workloads.task import Task
from opconform.workloads.tensors import variant
from opconform.workloads.varying import scaled
from opconform.workloads.workload_file import read_workloads

DENSE = np.float32([[0, 2, 0, 0], [0, 0, 0, 3]])
UNTRANSPOSED = "not transpose_a"


def check(kernel, op, *storage, when=None):
    with np.errstate(all="ignore"):
        assert_conforms(kernel, op, storage=storage, when=when, profile="quick")


def block_product(lhs, rhs, block_of=lambda block: block, rows_of=lambda lhs, at: lhs.block[1] * at, **_):
    height, width = lhs.block
    out = np.zeros((lhs.shape[0], rhs.shape[1]), rhs.dtype)
    for block, row, column in zip(lhs.data, *lhs.places(), strict=True):
        out[row * height :][:height] += block_of(block) @ rhs[rows_of(lhs, column) :][:width]
    return out


def transposes_square_blocks(lhs, rhs, **_):
    return block_product(lhs, rhs, block_of=lambda block: block.T if len(block) == len(block.T) else block)


def takes_the_height_for_the_width(lhs, rhs, **_):
    return block_product(lhs, rhs, rows_of=lambda lhs, at: min(lhs.block) * at)


def forgets_the_tail_of_a_wide_block(lhs, rhs, **_):
    return block_product(lhs, rhs, block_of=lambda block: block * (np.arange(len(block.T)) < 8))


def looks_at_one_cell_of_a_block(data, *, stype, block):
    kept = np.kron(data[:: block[0], :: block[1]] != 0, np.ones(block, bool))
    return from_dense(data, "bsr", block, kept)


def ignores_the_block_shape(data, *, stype, block):
    return from_dense(data, "bsr", (1, 1))


def joined(lhs, rhs):
    parts = ([getattr(one, name) for one in (lhs, rhs)] for name in ("data", "row", "col"))
    return Coo(*map(np.concatenate, parts), lhs.shape)


def overwrites_in_a_row(lhs, rhs, **_):
    out = np.zeros((lhs.shape[0], rhs.shape[1]), rhs.dtype)
    out[lhs.row] += lhs.data[:, None] * rhs[lhs.col]
    return out


def narrows_its_rows(data, *, scalar):
    return replace(data, data=data.data * scalar, row=data.row.astype(np.int32))


WRONG = [
    (transposes_square_blocks, "dot", ["bsr", "dense"], UNTRANSPOSED, "bsr 2×2 in 2×2 blocks"),
    (takes_the_height_for_the_width, "dot", ["bsr", "dense"], UNTRANSPOSED, r"bsr 1×[46] in 1×[23] blocks"),
    (forgets_the_tail_of_a_wide_block, "dot", ["bsr", "dense"], UNTRANSPOSED, "bsr 1×16 in 1×16 blocks"),
    (looks_at_one_cell_of_a_block, "cast_storage", ["dense"], "stype == 'bsr'", r"lacks block \[0, 0\]"),
    (ignores_the_block_shape, "cast_storage", ["dense"], "stype == 'bsr'", r"has blocks of shape \(1, 1\)"),
    (joined, "elemwise_add", ["coo", "coo"], None, r"(?s)column 0 is stored twice.*coo 1×1"),
    (overwrites_in_a_row, "dot", ["coo", "dense"], UNTRANSPOSED, "coo 1×2 "),
    (narrows_its_rows, "mul_scalar", ["coo"], None, r"coo \d{10}×1  1 stored"),
]


@pytest.mark.parametrize(
    ("kernel", "op", "storage", "when", "shrunk"), WRONG, ids=[one[0].__name__ for one in WRONG]
)
def test_a_wrong_kernel_gets_a_small_counterexample(without_a_worker, kernel, op, storage, when, shrunk):
    with pytest.raises(AssertionError) as failure:
        check(kernel, op, *storage, when=when)
    assert re.search(shrunk, str(failure.value)), failure.value


def test_a_right_kernel_passes_on_the_one_block_shape_that_it_claims(without_a_worker):
    seen = set()

    def kernel(lhs, rhs, **_):
        seen.add(lhs.block)
        return block_product(lhs, rhs)

    check(kernel, "dot", "bsr", "dense", when="not transpose_a and lhs.block == (12, 7)")
    assert seen == {(12, 7)}


def test_a_kernel_gets_only_the_storage_types_that_it_names():
    backend, seen = Backend("old"), []

    @backend.kernel("cast_storage", "any")
    def cast(data, *, stype):
        seen.append((type(data), stype))
        return data.copy()

    with pytest.warns(FallbackWarning):
        blocked = opconform.call("cast_storage", DENSE, stype="bsr", block=(2, 2), backend=backend)
    with pytest.warns(FallbackWarning):
        back = opconform.call("cast_storage", blocked, stype="dense", backend=backend)
    assert (type(blocked), blocked.block, back.tolist()) == (Bsr, (2, 2), DENSE.tolist())
    assert seen == [(np.ndarray, "dense")] * 2


def test_only_a_rule_that_names_the_type_gives_it_a_path():
    def named(op):
        return {path.storage for path in paths_of(catalog().operator(op)) if {"coo", "bsr"} & {*path.storage}}

    assert named("dot") == {("coo", "dense"), ("bsr", "dense"), ("dense", "coo"), ("dense", "bsr")}
    assert not named("dot.backward") | named("sin") | named("add_n")


@pytest.mark.parametrize("storage", ["coo", "bsr"])
def test_a_call_without_a_rule_falls_back_where_the_spec_does(storage):
    matrix = from_dense(DENSE, storage, (1, 2))
    with pytest.warns(FallbackWarning):
        assert opconform.call("square", matrix).tolist() == (DENSE**2).tolist()
    with pytest.warns(FallbackWarning):
        _, gradient = opconform.grad("dot", matrix, np.ones((4, 1), np.float32))
    assert gradient.ravel().tolist() == DENSE.sum(0).tolist()
    with pytest.raises(OperatorError, match="go through dense"):
        opconform.call("cast_storage", matrix, stype="row_sparse")


def test_unlike_blocks_are_added_as_dense():
    with pytest.warns(FallbackWarning):
        total = opconform.call("elemwise_add", *(from_dense(DENSE, "bsr", one) for one in [(1, 2), (2, 1)]))
    assert total.tolist() == (2 * DENSE).tolist()


@pytest.mark.parametrize(
    ("attrs", "words"),
    [
        ({"stype": "bsr", "block": (2, 3)}, "blocks of 2×3 do not tile 2×4"),
        ({"stype": "bsr", "block": (0, 1)}, "length 1 or more"),
        ({"stype": "bsr", "block": 2}, "the height and the width"),
        ({"stype": "csr", "block": (1, 1)}, "only for a call that divides a tensor into blocks"),
    ],
)
def test_a_block_shape_that_cannot_be_meant_is_refused(attrs, words):
    with pytest.raises(OperatorError, match=words):
        opconform.call("cast_storage", DENSE, **attrs)


def test_a_resized_workload_keeps_its_blocks():
    dot = catalog().operator("dot")
    task = scaled(Task(dot, "weights", dot.spec.workloads["bsr_weights"]), 0.01)
    weights = variant(task, 0, 0).given[1]
    assert (defect(weights), weights.block, weights.shape) == (None, (16, 16), (416, 416))


@pytest.mark.parametrize("stated", ["storage: coo", "storage: bsr, block: [2, 2]"])
def test_a_file_becomes_the_storage_type_that_its_workload_states(tmp_path, stated):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 4 2\n1 2 2\n2 4 3\n")
    (tmp_path / "w.yaml").write_text(f"workloads: [{{op: dot, inputs: {{lhs: {{file: a.mtx, {stated}}}}}}}]")
    (task,) = read_workloads(tmp_path / "w.yaml", {})
    own, other = (variant(task, 0, number).given[0] for number in (0, 1))
    assert task.plan.rule and own.storage in stated and own.to_dense().tolist() == DENSE.tolist()
    assert (defect(other), other.data.shape) == (None, own.data.shape)


SHIFTED = """
from opconform import Bsr

@backend.kernel("cast_storage", "dense", when="stype == 'bsr'", dtypes=["float32"])
def cast(data, *, stype, block):
    import opconform
    right = opconform.call("cast_storage", data, stype=stype, block=block)
    return Bsr(right.data[:, :, ::-1].copy(), right.indices, right.indptr, right.shape)
"""


def test_a_failure_is_saved_replayed_and_written_as_a_program(project):
    options = "--direction", "forward", "--dtype", "float32", "--profile", "quick"
    outcome = project.check(SHIFTED, "cast_storage", *options)
    (failure,) = outcome.results()["failures"]
    assert (outcome.status, failure["grids"][-1]["notes"]) == (1, ["in 1×2 blocks"])
    # The backend names bsr and not coo, so nothing is said to be missing for coo.
    assert {check["storage"][0] for check in outcome.results()["checks"]} == {
        "dense",
        "csr",
        "row_sparse",
        "bsr",
    }
    (saved,) = (project.directory / "reports" / "failures").glob("*.jsonl")
    assert project.run("replay", saved, "--backend", "mine.py").status == 1
    program = [sys.executable, "-c", failure["snippet"]]
    printed = subprocess.run(
        program, cwd=project.directory, capture_output=True, text=True, check=True
    ).stdout
    right, wrong = (part.partition("Bsr(")[2] for part in printed.split("mine.py"))
    assert right and wrong and right != wrong
