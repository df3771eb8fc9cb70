"""Attention with its projections, and whole transformer blocks."""

import numpy as np
from scipy.special import erf

import opconform
from zoo.models.attention_parts import (
    LOG2_E,
    distance,
    online_softmax,
    rounded,
    sequential_product,
    softmax,
    split_softmax,
    tensor_core_product,
    widen,
)
from zoo.models.registry import model_kernel


def split_heads(x, heads):
    b, s, width = x.shape
    return x.reshape(b, s, heads, width // heads).transpose(0, 2, 1, 3)


def merge_heads(x):
    b, heads, s, width = x.shape
    return x.transpose(0, 2, 1, 3).reshape(b, s, heads * width)


def causal(scores):
    return np.where(distance(*scores.shape[-2:]) >= 0, scores, -np.inf)


def multi_head(x, wq, wk, wv, wo, bq, bo):
    q, k, v = (split_heads(y, 4) for y in (x @ wq + bq, x @ wk, x @ wv))
    return merge_heads(softmax(q @ k.transpose(0, 1, 3, 2) / 8) @ v) @ wo + bo


@model_kernel(
    multi_head,
    faults={
        "scale_of_model_width": "saturation",
        "query_bias_left_out": "parameter",
        "heads_merged_without_transpose": "stride",
        "keys_in_float16": "precision",
    },
    inputs={"x": "b s 256", **dict.fromkeys(["wq", "wk", "wv", "wo"], "256 256"), "bq": "256", "bo": "256"},
    when="s > 0",
)
def multi_head_attention(x, wq, wk, wv, wo, bq, bo, *, fault):
    q, k, v = np.split(x @ np.concatenate([wq, wk, wv], axis=1), 3, axis=-1)
    if fault != "query_bias_left_out":
        q = q + bq
    if fault == "keys_in_float16":
        k = rounded(k, np.float16)
    q, k, v = (split_heads(y, 4) for y in (q, k, v))
    scale = LOG2_E / (16 if fault == "scale_of_model_width" else 8)
    heads = online_softmax(q @ k.mT * scale, v, exp=np.exp2)
    merged = heads.reshape(x.shape) if fault == "heads_merged_without_transpose" else merge_heads(heads)
    return merged[..., :128] @ wo[:128] + merged[..., 128:] @ wo[128:] + bo


def causal_self_attention(x, wqkv, wo):
    q, k, v = (split_heads(y, 4) for y in np.split(opconform.may_round(x @ wqkv), 3, axis=-1))
    heads = softmax(causal(q @ k.transpose(0, 1, 3, 2) / 8)) @ v
    return opconform.may_round(merge_heads(heads)) @ wo


@model_kernel(
    causal_self_attention,
    faults={
        "sees_next_token": "mask",
        "queries_and_keys_swapped": "formula",
        "accumulator_not_rescaled": "size",
    },
    inputs={"x": "b s 256", "wqkv": "256 768", "wo": "256 256"},
    when="s > 0",
    dtypes=["bfloat16", "float16"],
)
def fused_causal_self_attention(x, wqkv, wo, *, fault):
    dtype, s = x.dtype, x.shape[1]
    x, wqkv, wo = widen(x, wqkv, wo)
    packed = rounded(tensor_core_product(x, wqkv, 32), dtype)
    q, k, v = (split_heads(y, 4) for y in np.split(packed, 3, axis=-1))
    if fault == "queries_and_keys_swapped":
        q, k = k, q
    visible = distance(s, s) >= (-1 if fault == "sees_next_token" else 0)
    heads = online_softmax(np.where(visible, q @ k.mT * 0.125, -np.inf), v, fault=fault)
    return tensor_core_product(rounded(merge_heads(heads), dtype), wo, 32).astype(dtype)


def layer_norm(x, gain):
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5) * gain


def encoder_block(x, gain1, wqkv, wo, gain2, up, bias, down):
    q, k, v = (split_heads(y, 4) for y in np.split(layer_norm(x, gain1) @ wqkv, 3, axis=-1))
    x = x + merge_heads(softmax(q @ k.transpose(0, 1, 3, 2) / 4) @ v) @ wo
    hidden = layer_norm(x, gain2) @ up + bias
    return x + (0.5 * hidden * (1 + erf(hidden / 2**0.5))) @ down


def sequential_layer_norm(x, gain, fault):
    centred = x - np.cumsum(x, axis=-1)[..., -1:] / x.shape[-1]
    count = x.shape[-1] - (fault == "unbiased_variance")
    variance = np.cumsum(centred * centred, axis=-1)[..., -1:] / count
    return centred * (1 / np.sqrt(variance + (1e-6 if fault == "eps_too_small" else 1e-5))) * gain


@model_kernel(
    encoder_block,
    faults={
        "relu_for_gelu": "saturation",
        "eps_too_small": "sentinel",
        "unbiased_variance": "formula",
        "first_gain_used_twice": "parameter",
    },
    inputs={
        "x": "b s 64",
        "gain1": "64",
        "wqkv": "64 192",
        "wo": "64 64",
        "gain2": "64",
        "up": "64 256",
        "bias": "256",
        "down": "256 64",
    },
    when="s > 0",
)
def transformer_encoder_block(x, gain1, wqkv, wo, gain2, up, bias, down, *, fault):
    packed = sequential_layer_norm(x, gain1, fault) @ wqkv
    q, k, v = (split_heads(y, 4) for y in np.split(packed, 3, axis=-1))
    x = x + sequential_product(merge_heads(split_softmax(q * 0.25 @ k.mT, v, span=32)), wo)
    hidden = sequential_layer_norm(x, gain1 if fault == "first_gain_used_twice" else gain2, fault) @ up + bias
    active = (
        np.maximum(hidden, 0) if fault == "relu_for_gelu" else 0.5 * hidden * (1 + erf(hidden * 0.5**0.5))
    )
    return x + active @ down


def rms_norm(x, gain):
    return x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6) * gain


def decoder_block(x, gain1, wqkv, wo, gain2, gate, up, down):
    q, k, v = (split_heads(y, 2) for y in np.split(rms_norm(x, gain1) @ wqkv, 3, axis=-1))
    x = x + merge_heads(softmax(causal(q @ k.transpose(0, 1, 3, 2) / 8)) @ v) @ wo
    normed = rms_norm(x, gain2)
    gated = normed @ gate
    return x + (gated / (1 + np.exp(-gated)) * (normed @ up)) @ down


@model_kernel(
    decoder_block,
    faults={"not_causal": "mask", "gate_and_up_swapped": "formula", "residual_after_norm": "formula"},
    inputs={
        "x": "b s 128",
        "gain1": "128",
        "wqkv": "128 384",
        "wo": "128 128",
        "gain2": "128",
        "gate": "128 256",
        "up": "128 256",
        "down": "256 128",
    },
    when="s > 0",
    dtypes=["bfloat16"],
    precision="stepwise",
)
def eager_decoder_block(x, gain1, wqkv, wo, gain2, gate, up, down, *, fault):
    dtype = x.dtype
    x, gain1, wqkv, wo, gain2, gate, up, down = widen(x, gain1, wqkv, wo, gain2, gate, up, down)

    def store(y):
        return rounded(y, dtype)

    if fault == "gate_and_up_swapped":
        gate, up = up, gate
    packed = store(store(rms_norm(x, gain1)) @ wqkv)
    q, k, v = (split_heads(y, 2) for y in np.split(packed, 3, axis=-1))
    scores = store(q @ k.mT) * 0.125
    weights = store(softmax(scores if fault == "not_causal" else causal(scores)))
    x = store(x + store(merge_heads(store(weights @ v)) @ wo))
    normed = store(rms_norm(x, gain2))
    gated = store(normed @ gate)
    hidden = store(store(gated / (1 + np.exp(-gated))) * store(normed @ up))
    return ((normed if fault == "residual_after_norm" else x) + store(hidden @ down)).astype(dtype)
