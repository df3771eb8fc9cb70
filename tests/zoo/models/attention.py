"""Attention on given queries, keys and values."""

from functools import partial

import numpy as np
from ml_dtypes import bfloat16

import opconform
from zoo.models.attention_parts import (
    LOG2_E,
    as_if_contiguous,
    ceil_div,
    distance,
    online_softmax,
    padded,
    rounded,
    sequential_product,
    softmax,
    split_softmax,
    tensor_core_product,
    to_tf32,
    widen,
)
from zoo.models.registry import model_kernel

HEADS = {"q": "b h s 64", "k": "b h t 64", "v": "b h t 64"}


def scaled_scores(q, k):
    return q @ np.swapaxes(k, -1, -2) / q.shape[-1] ** 0.5


def attention(q, k, v):
    return softmax(scaled_scores(q, k)) @ v


@model_kernel(
    attention,
    faults={
        "accumulator_not_rescaled": "formula",
        "padding_keys_score_zero": "size",
        "max_starts_at_zero": "non-finite",
        "accumulator_in_float16": "precision",
        "queries_read_as_contiguous": "stride",
    },
    inputs=HEADS,
    when="t > 0",
)
def flash_attention(q, k, v, *, fault):
    if fault == "queries_read_as_contiguous":
        q = as_if_contiguous(q)
    if fault == "padding_keys_score_zero" and k.shape[2] > 64:
        k, v = (padded(x, 2, ceil_div(x.shape[2], 64) * 64) for x in (k, v))
    return online_softmax(q @ k.mT * (LOG2_E / 8), v, exp=np.exp2, fault=fault)


@model_kernel(
    attention,
    faults={"operands_in_bfloat16": "precision", "scale_of_padded_head": "saturation"},
    inputs={"q": "h s d", "k": "h t d", "v": "h t e"},
    when="t > 0 and d > 0",
    precision="tf32",
)
def tf32_attention(q, k, v, *, fault):
    narrow = partial(rounded, dtype=bfloat16) if fault == "operands_in_bfloat16" else to_tf32
    width = ceil_div(q.shape[-1], 8) * 8 if fault == "scale_of_padded_head" else q.shape[-1]
    scores = tensor_core_product(narrow(q), narrow(k).mT, 8) * width**-0.5
    return tensor_core_product(narrow(softmax(scores)), narrow(v), 8)


def causal_attention(q, k, v):
    scores = np.where(distance(q.shape[-2], k.shape[-2]) >= 0, scaled_scores(q, k), -np.inf)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return opconform.may_round(weights) @ v / weights.sum(axis=-1, keepdims=True)


@model_kernel(
    causal_attention,
    faults={
        "mask_aligned_top_left": "mask",
        "last_tile_of_row_skipped": "size",
        "masked_with_minus_10000": "sentinel",
        "scores_in_16_bits": "precision",
    },
    inputs=HEADS,
    when="t > 0 and t >= s",
    dtypes=["bfloat16", "float16"],
)
def causal_flash_attention(q, k, v, *, fault):
    dtype, s, t = q.dtype, q.shape[2], k.shape[2]
    q, k, v = widen(q, k, v)
    scores = tensor_core_product(q, k.mT, 32)
    if fault == "scores_in_16_bits":
        scores = rounded(scores, dtype)
    visible = distance(s, t) >= (t - s if fault == "mask_aligned_top_left" else 0)
    if fault == "last_tile_of_row_skipped":
        tiles = np.maximum(ceil_div(np.arange(t - s, t), 128), 1)
        visible &= np.arange(t) < 128 * tiles[:, None]
    scores = np.where(visible, scores * 0.125, -1e4 if fault == "masked_with_minus_10000" else -np.inf)
    return online_softmax(scores, v, tile=128, product=tensor_core_product, weights_in=dtype).astype(dtype)


@model_kernel(
    attention,
    faults={
        "splits_weighted_by_peak_alone": "formula",
        "partial_split_dropped": "size",
        "only_32_splits_combined": "launch",
    },
    inputs={"q": "b h 1 128", "k": "b h t 128", "v": "b h t 128"},
    when="t > 0",
    dtypes=["float16"],
)
def split_kv_decode(q, k, v, *, fault):
    dtype, t = q.dtype, k.shape[2]
    if fault == "partial_split_dropped" and t > 512:
        k, v = k[:, :, : t - t % 64], v[:, :, : t - t % 64]
    q, k, v = widen(q, k, v)
    return split_softmax(q * 128**-0.5 @ k.mT, v, span=64, fault=fault).astype(dtype)


def window_attention(q, k, v, *, window):
    behind = distance(q.shape[-2], k.shape[-2])
    return softmax(np.where((behind >= 0) & (behind < window), scaled_scores(q, k), -np.inf)) @ v


@model_kernel(
    window_attention,
    faults={"window_one_too_wide": "mask", "masked_tile_gives_nan": "mask", "two_tiles_at_most": "size"},
    inputs={"q": "h s 64", "k": "h s 64", "v": "h s 64"},
    when="s > 0",
    attrs={"window": [4, 32, 100]},
)
def sliding_window_attention(q, k, v, *, window, fault):
    s = q.shape[1]
    behind = distance(s, s)
    visible = (behind >= 0) & (behind < window + (fault == "window_one_too_wide"))
    if fault == "two_tiles_at_most":
        tiles = np.arange(s) // 64
        visible &= tiles[:, None] - tiles < 2
    return online_softmax(np.where(visible, q @ k.mT * 0.125, -np.inf), v, fault=fault)


def biased_attention(q, k, v, mask):
    return softmax(scaled_scores(q, k) + mask) @ v


@model_kernel(
    biased_attention,
    faults={
        "masked_tile_gives_nan": "mask",
        "mask_scaled_with_scores": "formula",
        "nan_score_lost": "non-finite",
    },
    inputs={"q": "h s 16", "k": "h t 16", "v": "h t 16", "mask": "s t"},
    when="t > 0",
)
def additive_mask_attention(q, k, v, mask, *, fault):
    scores = sequential_product(q, k.mT)
    scores = (scores + mask) * 0.25 if fault == "mask_scaled_with_scores" else scores * 0.25 + mask
    if fault == "nan_score_lost":
        scores = np.fmax(scores, -np.inf)
    return online_softmax(scores, v, tile=32, product=sequential_product, fault=fault)


def padded_attention(q, k, v, keep):
    return softmax(np.where(keep[:, None, None, :], scaled_scores(q, k), -np.inf)) @ v


@model_kernel(
    padded_attention,
    faults={"mask_taken_as_length": "mask", "masked_split_gives_nan": "mask", "mask_of_first_batch": "index"},
    inputs={**HEADS, "keep": {"shape": "b t", "dtype": "bool"}},
    when="t > 0",
    dtypes=["bfloat16"],
)
def key_padding_attention(q, k, v, keep, *, fault):
    dtype = q.dtype
    q, k, v = widen(q, k, v)
    if fault == "mask_taken_as_length":
        keep = np.arange(keep.shape[1]) < keep.sum(axis=1, keepdims=True)
    if fault == "mask_of_first_batch":
        keep = keep[:1]
    scores = np.where(keep[:, None, None, :], q @ k.mT * 0.125, -np.inf)
    return split_softmax(scores, v, span=32, fault=fault).astype(dtype)


def grouped_attention(q, k, v):
    group = np.arange(q.shape[1]) // (q.shape[1] // k.shape[1])
    return attention(q, k[:, group], v[:, group])


@model_kernel(
    grouped_attention,
    faults={"heads_dealt_in_turn": "index", "eight_heads_per_group_at_most": "launch"},
    inputs={"q": "b h s 64", "k": "b g t 64", "v": "b g t 64"},
    when="t > 0 and g > 0 and h > 0 and h % g == 0",
    dtypes=["bfloat16"],
)
def grouped_query_attention(q, k, v, *, fault):
    (b, h, s, d), g, dtype = q.shape, k.shape[1], q.dtype
    q, k, v = widen(q, k, v)
    order = np.arange(h).reshape(h // g, g).T.ravel() if fault == "heads_dealt_in_turn" else np.arange(h)
    packed = q[:, order].reshape(b, g, h // g * s, d)
    out = online_softmax(tensor_core_product(packed, k.mT) * (LOG2_E / 8), v, exp=np.exp2)
    out = out.reshape(b, g, h // g, s, d)
    if fault == "eight_heads_per_group_at_most":
        out[:, :, 8:] = 0
    return out.reshape(b, h, s, d)[:, np.argsort(order)].astype(dtype)


def capped_attention(q, k, v, *, cap):
    return softmax(cap * np.tanh(scaled_scores(q, k) / cap)) @ v


@model_kernel(
    capped_attention,
    faults={"clamp_for_tanh": "saturation", "tanh_overflows": "non-finite", "cap_always_50": "parameter"},
    inputs={"q": "h s 128", "k": "h t 128", "v": "h t 128"},
    when="t > 0",
    attrs={"cap": [50.0, 30.0]},
)
def soft_capped_attention(q, k, v, *, cap, fault):
    if fault == "cap_always_50":
        cap = 50.0
    x = q @ k.mT * (128**-0.5 / cap)
    squashed = np.clip(x, -1, 1) if fault == "clamp_for_tanh" else np.tanh(x)
    if fault == "tanh_overflows":
        squashed = np.expm1(2 * x) / (np.expm1(2 * x) + 2)
    return online_softmax(squashed * cap, v)


def cached_attention(q, keys, values, slots):
    return attention(q, keys[slots], values[slots])


@model_kernel(
    cached_attention,
    faults={"slots_assumed_consecutive_in_page": "index", "scores_buffer_of_2048": "capacity"},
    inputs={"q": "b 1 64", "keys": "c 64", "values": "c 64", "slots": {"shape": "b t", "index_into": "c"}},
    when="t > 0 and c > 0",
)
def paged_decode(q, keys, values, slots, *, fault):
    if fault == "slots_assumed_consecutive_in_page":
        page, offset = np.divmod(np.arange(slots.shape[1]), 16)
        slots = (slots[:, page * 16] + offset) % len(keys)
    if fault == "scores_buffer_of_2048":
        slots = slots[:, :2048]
    scores = sequential_product(q, keys[slots].mT) * 0.125
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return sequential_product(weights, values[slots]) / np.cumsum(weights, axis=-1)[..., -1:]


@model_kernel(
    attention,
    faults={"scale_left_out": "saturation", "max_not_subtracted": "non-finite"},
    inputs=HEADS,
    when="t > 0",
    dtypes=["bfloat16", "float16"],
    precision="stepwise",
)
def eager_attention(q, k, v, *, fault):
    dtype = q.dtype
    q, k, v = widen(q, k, v)
    scores = rounded(q @ k.mT, dtype)
    if fault != "scale_left_out":
        scores = rounded(scores / 8, dtype)
    weights = softmax(scores)
    if fault == "max_not_subtracted":
        weights = np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)
    return (rounded(weights, dtype) @ v).astype(dtype)
