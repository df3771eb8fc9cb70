"""ONNX's operators on the array libraries, where the adapters translate attributes."""

import numpy as np
import pytest

import opconform
from opconform_libraries import jax, torch

pytestmark = pytest.mark.slow

rng = np.random.default_rng(0)
X, W, SCALE = (rng.standard_normal(shape, np.float32) for shape in [(2, 4, 5, 6), (6, 2, 3, 3), 6])


@pytest.mark.parametrize("backend", [torch.backend, jax.backend], ids=["torch", "jax"])
def test_attributes_keep_their_meaning(backend):
    pytest.importorskip(backend.name)
    for op, inputs, attributes in [
        ("Reshape", [X, [0, -1, 3]], {}),
        ("Slice", [X, [-4, 1], [100, 3], [-1, 1], [2, 1]], {}),
        ("Split", [X], {"axis": 2, "num_outputs": 3}),
        ("Pad", [X, [1, 0, 2, 3], None, [-1, 1]], {}),
        ("ReduceSum", [X, [-1, 1]], {"keepdims": False}),
        ("TopK", [X, [2]], {"axis": 1}),
        ("Conv", [X, W], {"group": 2, "pads": [1, 2, 1, 2], "strides": [2, 1], "dilations": [1, 2]}),
        ("LayerNormalization", [X, SCALE], {"epsilon": 0.5}),
        ("Attention", [X, X[:, :2] + 1, X[:, 2:] * 2], {"is_causal": True}),
    ]:
        results = [
            opconform.call(f"onnx:{op}", *inputs, **attributes, backend=b) for b in (backend, "reference")
        ]
        for got, wanted in zip(*(one if isinstance(one, tuple) else [one] for one in results), strict=True):
            if wanted is not None:
                np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, strict=True, err_msg=op)
