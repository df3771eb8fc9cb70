"""`opconform.call` and `opconform.grad`: refusals, write requests, dispatch and the fallback."""

import warnings

import numpy as np
import pytest

import opconform
from opconform import Backend, Csr, FallbackWarning, OperatorError, RowSparse, Unsupported, call, grad

BACKENDS = pytest.mark.parametrize("backend", ["reference", "numba"])


def f32(values):
    return np.array(values, "float32")


def csr(values):
    return call("cast_storage", f32(values), stype="csr")


def rows(values):
    return call("cast_storage", f32(values), stype="row_sparse")


@pytest.mark.parametrize(
    ("op", "inputs", "options", "message"),
    [
        ("tkae", [], {}, "Did you mean 'take'"),
        ("take", [f32([1])], {}, "takes 2 tensors"),
        ("take", [f32([1]), [0]], {}, "indices is malformed: it is a list"),
        ("take", [f32([1]), f32([0])], {"axsi": 0}, "Did you mean 'axis'"),
        ("take", [f32([1]), f32([0])], {"axis": 1}, "axis 1 is out of range"),
        ("take", [f32([1]), f32([0])], {"mode": "warp"}, "Did you mean 'wrap'"),
        ("take", [f32([1, 2]), f32([-0.5])], {"mode": "raise"}, "out of range"),
        ("take", [f32([]), f32([0])], {}, "empty axis"),
        ("where", [f32([1]), f32([1]), np.ones(1)], {}, "y is float64, but x is float32"),
        ("where", [f32([1, 0, 1]), f32([1, 2]), f32([1, 2])], {}, "shapes do not fit"),
        ("retain", [f32([[1]]), f32([0])], {}, "no fallback"),
        ("mul_scalar", [np.ones(1, "uint8")], {"scalar": -1}, "whole scalar"),
        ("div_scalar", [np.ones(1, "int32")], {"scalar": 0}, "division by zero"),
        ("mul_scalar", [np.ones(1, "complex64")], {}, "cannot be complex64"),
        ("logistic_regression_output", [np.ones(1, "int32")] * 2, {}, "cannot be int32"),
        ("cast_storage", [f32([1])], {}, "'stype' is required"),
        ("cast_storage", [f32([1])], {"stype": "csr"}, "2 axes"),
        ("mul_scalar", [Csr(f32([1, 2]), np.array([1, 0]), np.array([0, 2]), (1, 2))], {}, "must be sorted"),
        ("mul_scalar", [RowSparse(f32([[1]]), np.array([3]), (3, 1))], {}, "row 3 is out of range"),
        ("mul_scalar", [f32([1])], {"req": "add"}, "needs `out`"),
        ("mul_scalar", [f32([1])], {"out": np.ones(1)}, "`out` is dense float64"),
        ("mul_scalar", [f32([1])], {"out": f32([1]), "req": "inplace"}, "one of the inputs"),
        ("mul_scalar", [csr([[1]])], {"out": csr([[1]]), "req": "add"}, "refuses 'add'"),
        ("where", [csr([[1]]), f32([[1]]), f32([[1]])], {"out": f32([[1]]), "req": "add"}, "refuses 'add'"),
    ],
)
def test_a_refusal_names_its_cause(op, inputs, options, message):
    with pytest.raises(OperatorError, match=message):
        call(op, *inputs, **options)


INDEXING = {
    "take raise": lambda at, **on: call("take", f32([1, 2]), at, mode="raise", **on),
    "take clip": lambda at, **on: call("take", f32([1, 2]), at, mode="clip", **on),
    "take csr": lambda at, **on: call("take", csr([[1], [2]]), at, mode="wrap", **on),
    "retain": lambda at, **on: call("retain", rows([[1], [2]]), at, **on),
    "edge_id": lambda at, **on: call("edge_id", csr([[1], [2]]), np.zeros_like(at), at, **on),
    "embedding gradient": lambda at, **on: grad(
        "embedding", at, f32([[1], [2]]), input_dim=2, output_dim=1, **on
    ),
}


@BACKENDS
@pytest.mark.parametrize("name", INDEXING)
def test_an_index_that_is_no_int64_is_refused(backend, name):
    wild = [f32([0, index]) for index in (np.nan, np.inf, -np.inf, 1e30, 2**63, -(2**63))]
    for indices in [*wild, *(wild[0].astype(dtype) for dtype in ("float16", "bfloat16", "float64"))]:
        with pytest.raises(OperatorError, match="must be finite and smaller than 2⁶³"):
            INDEXING[name](indices, backend=backend)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("dtype", "largest"), [("float64", 2**63 - 1024), ("float16", 65504)])
def test_the_largest_floating_index_is_clipped(dtype, largest):
    assert call("take", f32([1, 2]), np.array([largest, -largest], dtype)).tolist() == [2, 1]


@BACKENDS
@pytest.mark.parametrize(("req", "wanted"), [("write", [2, 4]), ("add", [12, 14]), ("null", [10, 10])])
def test_write_requests(backend, req, wanted):
    data, buffer = f32([1, 2]), f32([10, 0, 10, 0])
    out = buffer[::2]
    assert call("mul_scalar", data, scalar=2, out=out, req=req, backend=backend) is out
    assert (out.tolist(), buffer[1::2].tolist(), data.tolist()) == (wanted, [0, 0], [1, 2])


@BACKENDS
def test_where_may_write_over_x(backend):
    x = f32([[1, 2]])
    call("where", csr([[1, 0]]), x, f32([[7, 8]]), out=x, backend=backend)
    assert x.tolist() == [[1, 8]]


@BACKENDS
def test_an_out_that_overlaps_an_input_gets_the_right_result(backend):
    buffer = np.arange(6, dtype="float32")
    call("mul_scalar", buffer[:-1], scalar=2, out=buffer[1:], backend=backend)
    assert buffer.tolist() == [0, 0, 2, 4, 6, 8]


@BACKENDS
def test_a_sparse_out_takes_the_results_pattern(backend):
    out = csr([[5, 0]])
    assert call("mul_scalar", csr([[0, 2]]), scalar=np.nan, out=out, backend=backend) is out
    np.testing.assert_array_equal(out.to_dense(), [[0, np.nan]])


@BACKENDS
def test_each_gradient_has_its_own_request(backend):
    outs = (None, f32([10, 10]), f32([10, 10]))
    found = grad(
        "where",
        f32([1, 0]),
        f32([0, 0]),
        f32([0, 0]),
        out_grad=f32([1, 2]),
        out=outs,
        req=("null", "add", "write"),
        backend=backend,
    )
    assert (found[0], found[1].tolist(), found[2].tolist()) == (None, [11, 10], [0, 2])


@BACKENDS
def test_a_labels_gradient_is_dense_zeros_when_asked_for(backend):
    inputs = f32([[1, 2]]), csr([[0, 5]])
    assert grad("linear_regression_output", *inputs, backend=backend)[1] is None
    data_grad, label_grad = grad("linear_regression_output", *inputs, wrt=[0, 1], backend=backend)
    assert (data_grad.tolist(), label_grad.tolist()) == ([[0.5, -1.5]], [[0, 0]])


@BACKENDS
@pytest.mark.filterwarnings("ignore::opconform.FallbackWarning")
def test_dots_csr_operand_has_a_gradient_only_on_request(backend):
    inputs = csr([[0, 1]]), f32([[2], [3]])
    assert grad("dot", *inputs, backend=backend)[0] is None
    assert grad("dot", *inputs, wrt=[0], backend=backend)[0].tolist() == [[2, 3]]


@BACKENDS
def test_an_index_without_axes_drops_the_axis(backend):
    assert call("take", f32([[1, 2], [3, 4]]), np.int64(1), backend=backend).tolist() == [3, 4]


@BACKENDS
def test_a_huge_sparse_shape_costs_what_is_stored(backend):
    data = RowSparse(f32([[1], [2]]), np.array([5, 2**40]), (2**41, 1))
    kept = call("retain", data, np.array([2**40, 2**40]), backend=backend)
    assert (kept.indices.tolist(), kept.data.tolist()) == ([2**40], [[2]])


def dense_only(op, kernel, inputs=1):
    backend = Backend("dense only")
    backend.kernel(op, *["default"] * inputs)(kernel)
    return backend


def test_the_fallback_keeps_the_rules_pattern_and_warns_once():
    backend = dense_only("div_scalar", lambda data, scalar: data * f32(np.nan))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = [call("div_scalar", csr([[0, 2]]), scalar=np.nan, backend=backend) for _ in range(2)]
    assert [(warning.category, warning.filename) for warning in caught] == [(FallbackWarning, __file__)]
    np.testing.assert_array_equal(results[0].to_dense(), [[0, np.nan]])


def test_the_fallback_does_not_multiply_unstored_zeros_by_nan():
    with pytest.raises(Unsupported, match="unstored zeros"):
        call(
            "dot", csr([[0, 1]]), f32([[np.nan], [1]]), backend=dense_only("dot", lambda a, b, **_: a @ b, 2)
        )


@pytest.mark.filterwarnings("ignore::opconform.FallbackWarning")
def test_a_fallback_converts_to_the_requested_storage():
    result = call("dot", rows([[1], [0]]), f32([[2, 0]]), forward_stype="csr")
    assert (type(result), result.data.tolist()) == (Csr, [2])


def test_the_first_kernel_whose_claim_matches_serves():
    backend = Backend("several")
    for mark, claim in enumerate([{"dtypes": ["float64"]}, {"when": "data.shape[-1] % 2 == 0"}, {}]):
        backend.kernel("mul_scalar", "dense", **claim)(
            lambda data, scalar, mark=mark: np.full_like(data, mark)
        )
    marks = [call("mul_scalar", data, backend=backend)[0] for data in (np.ones(2), f32([1, 1]), f32([1]))]
    assert marks == [0, 1, 2]


def test_a_kernel_that_asks_gets_contiguous_inputs_and_calls_that_fall_back():
    backend, seen = Backend("picky"), []

    @backend.kernel("where", "any...", contiguous=True, serves_fallback=True)
    def where(condition, x, y):
        seen.append((type(condition), x.flags.c_contiguous))
        return x.copy()

    call("where", rows([1, 0]), f32([1, 2, 3, 4])[::2], f32([1, 2]), backend=backend)
    assert seen == [(RowSparse, True)]


def test_a_backward_kernel_needs_no_forward_kernel():
    backend = Backend("backward only")
    backend.kernel("logistic_regression_output.backward", "dense...")(
        lambda g, output, label, **_: (output, None)
    )
    assert grad("logistic_regression_output", f32([0]), f32([1]), backend=backend)[0].tolist() == [0.5]
    with pytest.raises(Unsupported, match="no kernel"):
        call("logistic_regression_output", f32([0]), f32([1]), backend=backend)


def test_the_public_names_are_the_documented_ones():
    from pathlib import Path

    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    assert [
        name for name in opconform.__all__ if f"`{name}" not in manual or not hasattr(opconform, name)
    ] == []


def test_two_outputs_cannot_share_memory():
    inputs, block = (f32([1, 2]), f32([3, 4]), f32([5, 6])), f32([0] * 4)
    with pytest.raises(OperatorError, match="share memory"):
        call("sgd_mom_update", *inputs, lr=1, out=(block[:2], block[1:3]))
    call("sgd_mom_update", *inputs, lr=1, out=(block[::2], block[1::2]))
    assert block.tolist() == [-2, -3, -2, -4]


def test_a_mask_is_never_dropped_or_taken_for_positions():
    with pytest.raises(OperatorError, match="masked"):
        call("relu", np.ma.masked_array(f32([1, 2]), [0, 1]))
    with pytest.raises(OperatorError, match="input positions"):
        grad("elemwise_add", f32([1]), f32([2]), wrt=[False, True])


def test_a_call_does_not_get_the_plan_of_one_with_equal_but_other_attributes():
    signs = [np.signbit(call("mul_scalar", f32([1]), scalar=zero))[0] for zero in (0.0, -0.0, 0.0)]
    assert signs == [False, True, False]
    axes = [0]
    assert call("sum", f32([[1, 2]]), axis=axes).tolist() == [1, 2]
    axes[0] = 1
    assert call("sum", f32([[1, 2]]), axis=axes).tolist() == [3]
