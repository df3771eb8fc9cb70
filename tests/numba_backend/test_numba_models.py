"""The kernels of models: a check of each, and the sizes at which they change their way."""

import math

import numpy as np
import pytest

from opconform import call

OPERATORS = [
    "Attention",
    "CumSum",
    "LayerNormalization",
    "RMSNormalization",
    "RotaryEmbedding",
    "SoftmaxCrossEntropyLoss",
    "TopK",
]


@pytest.mark.parametrize("name", OPERATORS)
def test_a_kernel_passes_its_check(project, name):
    outcome = project.run(
        "check", f"onnx:{name}", "--dtype=bfloat16", "--profile=quick", "--seed=0", "--jobs=1"
    )
    assert outcome.status == 0, outcome.out
    assert {row["status"] for row in outcome.results()["checks"]} == {"pass"}


@pytest.mark.parametrize(
    ("queries", "keys", "size", "attributes"),
    [
        (1, 9000, 70, {}),
        (2, 4200, 256, {"left_window_size": 1}),
        (37, 300, 256, {}),
        (250, 250, 24, {"is_causal": True}),
        (250, 250, 24, {"is_causal": True, "left_window_size": 100}),
    ],
)
def test_attention_carries_its_sums_from_tile_to_tile(queries, keys, size, attributes):
    rng = np.random.default_rng(0)
    q, k, v = (
        rng.standard_normal((1, *shape, size), "float32") for shape in [(2, queries), *[(1, keys)] * 2]
    )
    # The largest score keeps rising, and the first query sees nothing of the first tiles.
    bias = np.tile(np.linspace(0, 8, keys, dtype="float32"), (queries, 1))
    bias[0, : keys // 2] = -np.inf
    expected = call("onnx:Attention", *(one.astype("float64") for one in (q, k, v, bias)), **attributes)
    got = call("onnx:Attention", q, k, v, bias, backend="numba", **attributes)
    np.testing.assert_allclose(got, expected, atol=1e-5)


def test_gelu_errs_by_at_most_two_roundings_of_its_input():
    x = np.arange(0, 1 << 32, 32749).astype(np.uint32).view(np.float32)
    x = x[np.isfinite(x)]
    exact = [one * math.erfc(-one / math.sqrt(2)) / 2 for one in x.tolist()]
    errors = np.abs(call("onnx:Gelu", x, backend="numba") - exact)
    assert (errors <= np.abs(x.astype(float)) * 2.0**-23 + 2.0**-149).all()


def test_softmax_keeps_small_shares_down_to_the_subnormals():
    gaps = np.linspace(-110, -17, 100_001, dtype="float32")
    shares = call("onnx:Softmax", np.stack([gaps, np.zeros_like(gaps)], 1), backend="numba")[:, 0]
    exact = np.exp(gaps.astype(float))
    assert (np.abs(shares - exact) <= 2 * np.spacing(exact.astype("float32")).astype(float)).all()
