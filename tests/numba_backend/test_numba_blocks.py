"""Integer division over several blocks, which drawn cases seldom reach without a zero divisor."""

import numpy as np
import pytest

import opconform
from opconform.backend.staging import same_tensors
from opconform.tensors.convert import from_dense
from opconform_numba.loops.blocks import BLOCK

SHAPE = (3 * BLOCK // 500, 501)


@pytest.mark.parametrize(
    ("op", "storage", "rhs_shape"),
    [
        ("elemwise_div", ("dense", "csr"), SHAPE),
        ("scatter_elemwise_div", ("row_sparse", "row_sparse"), SHAPE),
        ("broadcast_div", ("dense", "dense"), (SHAPE[0], 1)),
        ("broadcast_div", ("csr", "dense"), SHAPE[1:]),
    ],
)
def test_large_integer_division_is_right_until_the_last_divisor_is_zero(op, storage, rhs_shape):
    rng = np.random.default_rng(0)
    lhs = rng.integers(-1000, 1000, SHAPE, np.int32)
    rhs = rng.choice(np.array([-7, -1, 2, 30], np.int32), rhs_shape)
    inputs = list(map(from_dense, (lhs, rhs), storage))
    found, wanted = (opconform.call(op, *inputs, backend=name) for name in ("numba", "reference"))
    assert same_tensors(found, wanted)
    rhs.flat[-1] = 0
    with pytest.raises(opconform.OperatorError, match="division by zero"):
        opconform.call(op, inputs[0], from_dense(rhs, storage[1]), backend="numba")
