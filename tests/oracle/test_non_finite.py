"""On NaN, infinities and extremes, a kernel fails only for what no right algorithm would do."""

import numpy as np
import pytest
from scipy.special import erf

from formulas import softmax
from judging import passes

nan, inf = np.nan, np.inf


def padded_convolution(x, w):
    return np.lib.stride_tricks.sliding_window_view(np.pad(x, 1), 3) @ w


def causal(scores, v):
    return softmax(np.where(np.tri(2, dtype=bool), scores, -inf)) @ v


def gelu(x):
    return 0.5 * x * (1 + erf(x / np.sqrt(2)))


@pytest.mark.parametrize(
    ("reference", "inputs", "result", "is_right"),
    [
        (lambda x: np.maximum(x, 0), [[nan, 1]], [0, 1], False),
        (softmax, [[-inf, -inf, 0]], [nan, nan, nan], False),
        (lambda x: x - np.logaddexp.reduce(x), [[-inf, 0]], [nan, 0], False),
        (lambda x, mask: softmax(x + mask), [[1, 2], [-inf, -inf]], [0, 0], True),
        (lambda x, mask: softmax(x + mask), [[nan, 2], [-inf, 0]], [0, 1], True),
        (padded_convolution, [[1, 2], [inf, 1, 1]], [3, inf], True),
        (padded_convolution, [[1, 2], [nan, 1, 1]], [3, nan], True),
        (padded_convolution, [[1, 2], [nan, 1, 1]], [3, 2], False),
        (causal, [[[0, 0], [0, 0]], [[1], [nan]]], [[1], [nan]], True),
        (causal, [[[0, 0], [0, 0]], [[1], [nan]]], [[1], [0.5]], False),
        (np.matmul, [[[1, 1], [nan, 1]], [[1], [1]]], [[nan], [nan]], False),
        (np.matmul, [[[inf, 1]], [[1], [1]]], [[nan]], True),
        (np.matmul, [[[inf, 1]], [[1], [1]]], [[3e38]], False),
        (gelu, [[3e38]], [inf], True),
        (gelu, [[1e30]], [inf], False),
        (softmax, [[200, 100]], [nan, nan], False),
    ],
)
def test_the_verdict(reference, inputs, result, is_right):
    assert passes(reference, list(map(np.float32, inputs)), np.float32(result)) == is_right
