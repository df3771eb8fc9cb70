"""torch's own kernels of models pass, with no option but the precision."""

import numpy as np
import pytest
from scipy.special import erf

from formulas import attention, layer_norm, softmax
from opconform import assert_conforms

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
functional = torch.nn.functional


def causal_attention(q, k, v):
    scores = q @ k.mT / q.shape[-1] ** 0.5
    return softmax(np.where(np.tri(q.shape[-2], dtype=bool), scores, -np.inf)) @ v


def convolution(x, w):
    padded = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
    return np.einsum("nchwij,ocij->nohw", np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3)), w)


def gelu(x):
    return 0.5 * x * (1 + erf(x / np.sqrt(2)))


def top_five(x):
    chosen = np.argsort(-x, axis=-1, kind="stable")[:, :5]
    return np.take_along_axis(x, chosen, -1), chosen


def cross_entropy(x, labels):
    shifted, kept = x - x.max(-1, keepdims=True), labels != -100
    picked = shifted[np.arange(len(x)), np.where(kept, labels, 0)]
    return np.where(kept, np.log(np.exp(shifted).sum(-1)) - picked, 0)


def rotary(x, cos, sin, join=np.concatenate):
    half = x.shape[-1] // 2
    return x * cos + join([-x[..., half:], x[..., :half]], -1) * sin


def keeping_nan_rows(q, k, v, is_causal=False):
    """On a short sequence torch takes a row of NaN scores for a masked one. The findings show it."""
    scores = q.float() @ k.float().mT
    hidden = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1) & is_causal
    has_nan = (scores.isnan() & ~hidden).any(-1, keepdim=True)
    return functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal).masked_fill(
        has_nan, torch.nan
    )


HEADS, NOT_EMPTY = dict.fromkeys("qkv", "b h s d"), "b > 0 and h > 0 and s > 0 and d > 0"
KERNELS = {
    "attention": (keeping_nan_rows, attention, HEADS, NOT_EMPTY),
    "causal attention": (lambda *x: keeping_nan_rows(*x, is_causal=True), causal_attention, HEADS, NOT_EMPTY),
    "convolution": (
        lambda x, w: functional.conv2d(x, w, padding=1),
        convolution,
        {"x": "n c a b", "w": "o c 3 3"},
        "c > 0 and o > 0 and a > 0 and b > 0",
    ),
    "mlp": (
        lambda x, up, down: functional.gelu(x @ up) @ down,
        lambda x, up, down: gelu(x @ up) @ down,
        {"x": "n d", "up": "d f", "down": "f d"},
        None,
    ),
    "gelu": (lambda x: functional.gelu(x), gelu, {"x": "n w"}, None),
    "top-k": (lambda x: tuple(x.topk(5)), top_five, {"x": "n w"}, "w >= 50"),
    "router": (
        lambda x, w: tuple((x @ w).topk(5)),
        lambda x, w: top_five(x @ w),
        {"x": "n 128", "w": "128 e"},
        "e >= 8",
    ),
    "cross-entropy": (
        lambda x, labels: functional.cross_entropy(x, labels, reduction="none"),
        cross_entropy,
        {"x": "n c", "labels": {"shape": "n", "index_into": "c"}},
        "c > 0",
    ),
    "rotary": (
        lambda *x: rotary(*x, torch.cat),
        rotary,
        {"x": "b s 2*h", "cos": "s 2*h", "sin": "s 2*h"},
        None,
    ),
    "layer norm": (lambda x: functional.layer_norm(x, x.shape[-1:]), layer_norm, {"x": "n w"}, "w > 0"),
}


@pytest.mark.parametrize("name", KERNELS)
def test_the_kernel_passes(name):
    kernel, reference, inputs, when = KERNELS[name]
    options = {"inputs": inputs, "when": when, "arrays": "torch", "dtypes": ["float32", "bfloat16"]}
    evidence = assert_conforms(kernel, reference, precision="stepwise", profile="quick", **options)
    assert evidence.share_judged > 0.8 and evidence.smallest_error <= 0.02
