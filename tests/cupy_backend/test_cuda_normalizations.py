"""The row kernels at each length where their blocks change shape, which a quick check does not reach."""

import ml_dtypes
import numpy as np
import pytest

from opconform_cupy.operators.normalizations import layer_normalization, rms_normalization, softmax

pytestmark = pytest.mark.slow

# Lanes of a warp, one warp, several warps, a whole block, and a tail; each in packs and in single elements.
LENGTHS = [1, 8, 17, 136, 512, 513, 1024, 1032, 3000, 16384, 16385, 32768, 32776, 50257, 57344]
ROUNDING = {np.float32: 1e-5, ml_dtypes.bfloat16: 2**-8 + 1e-5}


def drawn(shape, dtype, mean=0):
    return np.random.default_rng(shape).normal(mean, 1, shape).astype(dtype)


def assert_near(gpu, result, expected, dtype, atol=0):
    assert result.dtype == dtype
    np.testing.assert_allclose(gpu.download(result).astype(float), expected, ROUNDING[dtype], atol)


@pytest.mark.parametrize("dtype", ROUNDING)
def test_softmax_of_any_length_with_masked_and_spoilt_rows(gpu, dtype):
    for length in LENGTHS:
        x = drawn((5, length), dtype, mean=200)
        x[1, :-1] = x[2, 1:] = x[3] = -np.inf
        x[4, -1] = np.nan
        with np.errstate(invalid="ignore"):
            powers = np.exp(x.astype(float) - x.astype(float).max(1, keepdims=True))
        assert_near(gpu, softmax(gpu, gpu.upload(x), axis=-1), powers / powers.sum(1, keepdims=True), dtype)


@pytest.mark.parametrize("dtype", ROUNDING)
def test_normalizations_of_any_length(gpu, dtype):
    options = {"axis": 1, "epsilon": 0.25, "stash_type": "float32"}
    for rows, length in [(3500, 3), *((3, length) for length in LENGTHS)]:
        given = drawn((rows, length), dtype, mean=10), drawn((length,), dtype), drawn((rows, 1), dtype)
        placed, (x, scale, bias) = [*map(gpu.upload, given)], (one.astype(float) for one in given)
        mean, inverse = x.mean(1, keepdims=True), (x.var(1, keepdims=True) + 0.25) ** -0.5
        y, *statistics = layer_normalization(gpu, *placed, outputs=("Mean", "InvStdDev"), **options)
        assert_near(gpu, y, (x - mean) * inverse * scale + bias, dtype, atol=2e-5)
        for result, expected in zip(statistics, (mean, inverse), strict=True):
            assert_near(gpu, result, expected, np.float32)
        expected = x / np.sqrt((x * x).mean(1, keepdims=True) + 0.25) * scale
        assert_near(gpu, rms_normalization(gpu, *placed[:2], **options), expected, dtype)
