"""What the mxnet adapter does besides naming operators. It runs in the interpreter of `make mxnet`."""

from pathlib import Path

import numpy as np
import pytest

import opconform
from opconform import Csr, OperatorError, RowSparse

ROOT = Path(__file__).parents[2]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (ROOT / ".venv-mxnet/bin/python").exists(), reason="run `make mxnet`"),
]


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    """Its settings name the interpreter."""
    monkeypatch.chdir(ROOT)


def floats(values):
    return np.array(values, np.float32)


def test_an_error_from_the_engine_is_a_refusal_and_does_not_reach_the_next_call():
    with pytest.raises(OperatorError, match="out of bound"):
        opconform.call("take", floats([1, 2]), floats([5]), mode="raise", backend="mxnet")
    assert opconform.call("take", floats([1, 2]), floats([1]), mode="raise", backend="mxnet") == [2]


def test_a_malformed_result_is_not_repaired():
    a = Csr(floats([1, 2]), np.array([0, 2]), np.array([0, 2]), (1, 3))
    b = Csr(floats([3]), np.array([1]), np.array([0, 1]), (1, 3))
    assert opconform.call("elemwise_add", a, b, backend="mxnet").indices.tolist() == [1, 2, 0]


def test_an_input_that_is_passed_twice_gets_two_gradients():
    x = floats([3])
    assert opconform.grad("elemwise_mul", x, x, out_grad=floats([2]), backend="mxnet") == ([6], [6])


def test_a_gradient_is_computed_from_the_output_that_is_given():
    assert opconform.grad("sqrt", floats([16]), out_grad=floats([8]), backend="mxnet") == ([1],)


def test_one_gradient_is_added_to_its_buffer_while_another_is_allocated():
    buffer, one = floats([10]), floats([1])
    found = opconform.grad(
        "elemwise_sub", one, one, out_grad=one, out=(buffer, None), req=("add", "write"), backend="mxnet"
    )
    assert (buffer, found[1]) == ([11], [-1])


def test_a_sparse_step_leaves_its_inputs_alone():
    weight, mom = floats([[1], [1]]), floats([[0], [0]])
    grad = RowSparse(floats([[1]]), np.array([1]), (2, 1))
    new_weight, new_mom = opconform.call("sgd_mom_update", weight, grad, mom, lr=1, backend="mxnet")
    assert (new_weight.tolist(), new_mom.tolist()) == ([[1], [0]], [[0], [-1]])
    assert (weight.tolist(), mom.tolist()) == ([[1], [1]], [[0], [0]])
