"""A call like an earlier one skips the routing, and must behave as the first did."""

import numpy as np
import pytest

from opconform import Backend, Csr, OperatorError, call


def matrix(columns=(0, 2)):
    return Csr(np.array([1, 2], "float32"), np.array(columns), np.array([0, 2]), (1, 3))


def test_a_malformed_input_is_refused_after_a_good_one():
    for _ in range(2):
        assert call("negative", matrix()).data.tolist() == [-1, -2]
    for columns, cause in (((2, 0), "must be sorted"), ((0, 3), "out of range"), ((-1, 0), "out of range")):
        with pytest.raises(OperatorError, match=cause):
            call("negative", matrix(columns))


def test_a_guarantee_is_checked_each_time():
    table = np.eye(2, dtype="float32")
    for _ in range(2):
        assert call("take", table, np.array([1.0], "float32")).tolist() == [[0, 1]]
    with pytest.raises(OperatorError, match="must be finite"):
        call("take", table, np.array([np.nan], "float32"))


def test_attributes_that_are_equal_but_not_the_same_are_told_apart():
    signs = [np.signbit(call("mul_scalar", np.ones(1), scalar=zero))[0] for zero in (0.0, -0.0) * 2]
    assert signs == [False, True, False, True]


def test_an_attribute_that_is_given_as_an_array_is_read_each_time():
    shapes = [call("onnx:Reshape", np.ones(6), np.array(shape)).shape for shape in ([2, 3], [2, 3], [3, 2])]
    assert shapes == [(2, 3), (2, 3), (3, 2)]


def test_a_kernel_gets_the_same_arguments_each_time():
    backend, seen = Backend("listening"), []

    @backend.kernel("mul_scalar", "dense", contiguous=True)
    def scale(data, *, scalar):
        seen.append((data.flags.c_contiguous, scalar))
        return data * scalar

    for data in (np.ones(2), np.ones(2), np.ones(4)[::2]):
        call("mul_scalar", data, scalar=2, backend=backend)
    assert seen == [(True, 2.0)] * 3
