"""Inputs that repeat or are optional, and outputs that depend on them."""

import numpy as np
import pytest

import opconform
from drawn import boundary_cases, native_paths
from opconform import Csr, OperatorError, RowSparse
from opconform.cases.primer import primer_call
from opconform.describing.manual import kernel_signature
from opconform.spec.catalog import catalog
from opconform.workloads.task import Task
from opconform.workloads.varying import scaled

GRAPH = Csr(np.arange(10, 15), np.array([1, 2, 0, 0, 2]), np.array([0, 2, 3, 5]), (3, 3))


@pytest.fixture(params=["reference", "numba", "cupy-emulated"])
def backend(request):
    try:
        opconform.call("add_n", np.ones(1, np.float32), backend=request.param)
    except opconform.Unavailable as reason:
        pytest.skip(str(reason))
    return request.param


@pytest.mark.parametrize("count", [4, 8, 9, 17])
def test_counts_that_no_check_covers(backend, count):
    terms = [np.full((3, 2), at, np.float16) for at in range(count)]
    total = sum(range(count))
    assert (opconform.call("concat", *terms, backend=backend) == np.hstack(terms)).all()
    assert len(opconform.grad("concat", *terms, backend=backend)) == count
    assert len(opconform.grad("add_n", *terms, backend=backend)) == count
    rows = RowSparse(np.ones((1, 2), np.float16), np.array([1]), (3, 2))
    assert (opconform.call("add_n", *terms, rows, backend=backend) == total + rows.to_dense()).all()
    assert opconform.call("add_n", *terms, out=terms[-1], backend=backend) is terms[-1]
    assert (terms[-1] == total).all()


def test_more_inputs_than_python_has_frames():
    assert opconform.call("add_n", *[np.ones(1, np.int32)] * 1500) == 1500


def test_a_count_must_be_the_number_of_inputs():
    with pytest.raises(OperatorError, match="num_args is 3, but the inputs make it 2"):
        opconform.call("add_n", np.ones(1), np.ones(1), num_args=3)


@pytest.mark.parametrize(("count", "no_bias"), [(2, False), (3, True)])
def test_an_optional_input_agrees_with_its_attribute(count, no_bias):
    inputs = np.ones((1, 2)), np.ones((3, 2)), np.ones(3)
    with pytest.raises(OperatorError, match="either a bias or no_bias"):
        opconform.call("fully_connected", *inputs[:count], num_hidden=3, no_bias=no_bias)


def test_absent_outputs_are_left_out_and_each_kind_stays_together(backend):
    lists = np.array([0, 2]), np.array([0, 1])
    for return_mapping, wanted in (
        (False, [[0, 1, 2], [0, 1]]),
        (True, [[0, 1, 2], [0, 1], [11, 13, 14], [10, 12]]),
    ):
        results = opconform.call(
            "dgl_subgraph", GRAPH, *lists, return_mapping=return_mapping, backend=backend
        )
        assert [result.data.tolist() for result in results] == wanted


@pytest.mark.parametrize("bad", [[2, 0], [1, 1], [0, 3], [-1, 0]])
def test_every_copy_of_an_index_input_is_tested(backend, bad):
    with pytest.raises(OperatorError):
        opconform.call(
            "dgl_subgraph", GRAPH, np.arange(2), np.array(bad), return_mapping=False, backend=backend
        )


def test_a_primer_keeps_sorted_indices_sorted():
    primed = [case for case in boundary_cases(native_paths("dgl_subgraph")[1], "int64") if case.primer]
    assert primed
    for case in primed:
        inputs, attrs = primer_call(case)
        opconform.call("dgl_subgraph", *inputs, **attrs)


def test_a_scaled_workload_keeps_its_length_attributes():
    operator = catalog().operator("embedding")
    plan = scaled(Task(operator, "dense", operator.spec.workloads["dense"]), 0.01).plan
    assert plan.attrs["input_dim"] == plan.inputs[1].shape[0] == 2000


def test_a_signature_stars_what_repeats():
    assert kernel_signature(catalog().operator("concat.backward")) == (
        'def concat_backward(out_grad, *data, num_args, dim, wrt, out=None, req="write"): ...'
        "  # returns (*data_grad,)"
    )


WRONG = """
    @backend.kernel("concat", "dense...", dtypes=["float32"])
    def concat(*data, num_args, dim):
        return np.concatenate([*data[:2], *(part * 0 for part in data[2:])], axis=dim)
"""


def test_a_fault_in_the_third_input_is_found_and_replayed(project):
    outcome = project.check(
        WRONG, "concat", "--direction=forward", "--storage=dense", "--dtype=float32", "--profile", "quick"
    )
    assert outcome.status == 1
    assert outcome.statuses(storage=["dense"] * 2) == {"pass"}
    assert outcome.statuses(storage=["dense"] * 3) == {"fail"}
    (saved,) = (project.directory / "reports" / "failures").glob("*.jsonl")
    assert project.run("replay", saved, "--backend", "mine.py").status == 1
