"""What the specs of ONNX's layers demand, and what they leave open."""

import numpy as np
import pytest

from opconform import OperatorError, call
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.outputs import judge_outputs
from opconform.spec.arguments import split_arguments
from opconform.spec.catalog import catalog
from opconform.spec.plan import infer, info_of
from opconform.tensors.dtypes import cast

f16, f32, f64, u8 = np.float16, np.float32, np.float64, np.uint8
NAN, INF = np.nan, np.inf
ROW = f64([[0.1, 0.7, -1.3, 2.9]])
NORMAL = (ROW - ROW.mean()) / ROW.std()
KEYS = f32([[[[0], [0]]]])


def passes(op, inputs, attrs, result):
    operator, tensors, attrs = split_arguments(catalog().operator(f"onnx:{op}"), inputs, attrs)
    tensors = list(map(np.asarray, tensors))
    plan = infer(operator, list(map(info_of, tensors)), attrs)
    nothing = (None,) * len(plan.outputs)
    results = [*(result if isinstance(result, tuple) else [result]), *nothing]
    observed = tuple(
        info and cast(np.reshape(one, info.shape), info.dtype)
        for info, one in zip(plan.outputs, results, strict=False)
    )
    oracle = Oracle(plan, tensors, nothing, Allowances())
    return not judge_outputs(oracle, observed, ["write"] * len(nothing), nothing).failed


# The operator, its inputs and attributes, results that are right, and results that are wrong.
VERDICTS = {
    "an exact tie goes to even": (
        "QuantizeLinear", (f32([1, 5]), f32(2), u8(1)), {}, [[1, 3]], [[2, 3], [1, 4]],
    ),
    "a near-tie goes either way": (
        "QuantizeLinear", (f32([0.25, 0.31]), f32(0.1)), {}, [[2, 3], [3, 3]], [[2, 4], [5, 3]],
    ),
    "a quantized NaN is open, and an infinity saturates": (
        "QuantizeLinear", (f32([NAN, INF]), f32(1)), {}, [[0, 255], [77, 255]], [[0, 0]],
    ),
    "an 8-bit float takes the nearest value": (
        "QuantizeLinear", (f32([1000, 3]), f32(1)), {"output_dtype": "float8_e5m2", "saturate": False},
        [[1024, 3]], [[896, 3]],
    ),
    "a requantized tie goes to even before the zero point is added": (
        "QLinearMatMul", (u8([[5]]), f32(1), u8(0), u8([[1]]), f32(1), u8(0), f32(2), u8(1)), {},
        [[3]], [[4]],
    ),
    "any of equal maxima may be named": (
        "MaxPool", (f32([[[3, 3, 1]]]),), {"kernel_shape": [3], "outputs": ["Indices"]},
        [(3, 0), (3, 1)], [(3, 2)],
    ),
    "only the window of a NaN is open": (
        "MaxPool", (f32([[[NAN, 1, -INF, -INF]]]),), {"kernel_shape": [2], "strides": [2]},
        [[NAN, -INF], [1, -INF]], [[1, np.finfo(f32).min]],
    ),
    "a window of padding is open": (
        "MaxPool", (u8([[[7]]]),), {"kernel_shape": [1], "pads": [1, 0]}, [[0, 7], [9, 7]], [[0, 0]],
    ),
    "what ceil_mode adds may count as padding": (
        "AveragePool", (f32([[[2, 4, 8]]]),),
        {"kernel_shape": [2], "strides": [2], "ceil_mode": True, "count_include_pad": True},
        [[3, 4], [3, 8]], [[3, 6]],
    ),
    "a query without keys gives zeros": (
        "Attention", (KEYS, KEYS, f32([[[[2], [4]]]]), np.array([[False, False], [True, True]])), {},
        [[0, 3]], [[NAN, 3], [3, 3]],
    ),
    "causal queries follow the past keys": (
        "Attention", (KEYS, KEYS, f32([[[[4], [8]]]]), None, KEYS, f32([[[[1], [1]]]])), {"is_causal": True},
        [[2, 3.5]], [[1, 1]],
    ),
    "float64 may be standardized in the default stash type": (
        "GroupNormalization", (ROW, np.ones(4), np.zeros(4)), {"num_groups": 1, "epsilon": 0},
        [NORMAL, f32(NORMAL)], [f16(NORMAL)],
    ),
    "but not if the stash type is float64": (
        "GroupNormalization", (ROW, np.ones(4), np.zeros(4)),
        {"num_groups": 1, "epsilon": 0, "stash_type": "float64"}, [NORMAL], [f32(NORMAL)],
    ),
    "a float32 result of float64 inputs may underflow": (
        "RMSNormalization", (f64([1e-60]), f32([1])), {"epsilon": 1}, [[0]], [[1e-30]],
    ),
    "softplus may not overflow": ("Softplus", (f32([100, -30]),), {}, [[100, 0]], [[INF, 0]]),
    "an exact tie between pixels follows nearest_mode": (
        "Resize", (f32([1, 2, 3, 4]),), {"scales": [0.5]}, [[1, 3]], [[2, 4]],
    ),
    "a rounded position may take either pixel": (
        "Resize", (u8([1, 2]),), {"sizes": [3]}, [[1, 1, 2], [1, 2, 2]], [[2, 2, 2]],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", VERDICTS)
def test_a_verdict(name):
    op, inputs, attrs, right, wrong = VERDICTS[name]
    verdicts = [passes(op, inputs, attrs, result) for result in (*right, *wrong)]
    assert verdicts == [True] * len(right) + [False] * len(wrong)


IMAGE, MATRIX = np.ones((1, 2, 4), f32), np.ones((2, 3), f32)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Conv", (IMAGE, np.ones((1, 2, 5), f32)), {}, "a window of 5 does not fit"),
        ("Conv", (IMAGE, np.ones((1, 2, 3), f32)), {"strides": [1, 1]}, "strides must be 1 integers"),
        ("MaxPool", (IMAGE,), {"kernel_shape": [2], "pads": [1, 0], "auto_pad": "VALID"}, "pads cannot be"),
        ("Einsum", (MATRIX, MATRIX), {"equation": "ij,jk"}, "the label j has the lengths 3 and 2"),
        ("Einsum", (MATRIX,), {"equation": "ij->ik"}, "distinct labels of the terms"),
        ("Resize", (MATRIX, None, [1, 2], [2, 6]), {}, "either scales or sizes"),
        ("Pad", (MATRIX, [0, -3, 0, 1]), {"mode": "edge"}, "nothing is left"),
        ("Attention", (KEYS, KEYS, KEYS, None, KEYS), {}, "go together"),
        ("LayerNormalization", (MATRIX, np.ones(3, f32)), {"axis": 2}, "axis is out of range"),
    ],
)
def test_a_call_that_the_standard_does_not_allow(op, inputs, attrs, message):
    with pytest.raises(OperatorError, match=message):
        call(f"onnx:{op}", *inputs, **attrs)
