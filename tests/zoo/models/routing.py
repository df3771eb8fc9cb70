"""Kernels that choose: argmax, top-k, routers and mixtures of experts."""

import numpy as np
from ml_dtypes import bfloat16

import opconform
from zoo.models import product_parts as parts
from zoo.models.registry import model_kernel


def take(values, indices):
    return np.take_along_axis(values, indices, axis=1)


def largest_first(scores, count):
    return np.argsort(-scores, axis=1, kind="stable")[:, :count].astype(np.int64)


def softmax(logits):
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def last_argmax(scores):
    return scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1)


def radix_keys(scores):
    """Positive integers in the order of the float32 scores, with NaN below them all."""
    bits = scores.view(np.int32).astype(np.int64)
    return np.where(np.isnan(scores), 1, 2**31 + np.where(bits < 0, -(bits & 0x7FFFFFFF), bits))


def select_by_rounds(scores, count, *, prefer_last=False, retire_equals=False):
    """Take the best of each row `count` times, and retire it each time."""
    keys, chosen = radix_keys(scores), np.empty((len(scores), count), np.int64)
    rows = np.arange(len(scores))
    for rank in range(count):
        chosen[:, rank] = best = last_argmax(keys) if prefer_last else keys.argmax(axis=1)
        if retire_equals:
            keys[keys == keys[rows, best, None]] = 0
        keys[rows, best] = 0
    return chosen


def row_argmax(x):
    return np.argmax(x, axis=1).astype(np.int64)


@model_kernel(
    row_argmax,
    faults={"tail_filled_with_zero": "mask", "nan_skipped": "non-finite", "index_in_16_bits": "index"},
    inputs={"x": "n v"},
    when="v > 0",
)
def two_pass_argmax(x, *, fault):
    n, width = x.shape
    tile = min(width, 1024)
    count = -(-width // tile)
    fill = 0 if fault == "tail_filled_with_zero" else -np.inf
    tiles = np.pad(x, ((0, 0), (0, count * tile - width)), constant_values=fill).reshape(n, count, tile)
    if fault == "nan_skipped":
        tiles[np.isnan(tiles)] = -np.inf
    winner = tiles.max(axis=2).argmax(axis=1)
    index = winner * tile + tiles.argmax(axis=2)[np.arange(n), winner]
    return index & 0xFFFF if fault == "index_in_16_bits" else index


@model_kernel(
    row_argmax,
    faults={"masked_row_gives_minus_one": "mask", "compared_as_integers": "formula", "grid_capped": "launch"},
    inputs={"x": "n v"},
    when="v > 0",
    dtypes=["bfloat16", "float16"],
)
def last_tie_argmax(x, *, fault):
    (scores,) = parts.widen(x)
    keys = np.where(np.isnan(scores), 2**31 - 1, scores.view(np.int32))
    if fault != "compared_as_integers":
        keys = np.where(keys < 0, -(keys & 0x7FFFFFFF), keys)
    index = last_argmax(keys)
    if fault == "masked_row_gives_minus_one":
        index[np.isneginf(scores).all(axis=1)] = -1
    if fault == "grid_capped":
        index[65535:] = 0
    return index


def greedy_token(x, embedding):
    return row_argmax(x @ embedding.T)


@model_kernel(
    greedy_token,
    faults={"bfloat16_logits": "precision", "partial_tile_skipped": "size"},
    inputs={"x": "n 256", "embedding": "v 256"},
    when="v > 0 and n <= 256",
    dtypes=["float16"],
)
def fused_greedy_head(x, embedding, *, fault):
    logits = parts.tensor_core_matmul(*parts.widen(x, embedding.T), 16)
    if fault == "bfloat16_logits":
        logits = parts.round_through(logits, bfloat16)
    if fault == "partial_tile_skipped" and len(embedding) > 128:
        logits = logits[:, : len(embedding) // 128 * 128]
    return last_argmax(logits)


def top_k(x, *, count):
    indices = largest_first(x, count)
    return take(x, indices), indices


@model_kernel(
    top_k,
    faults={"bucket_overflows": "capacity", "index_found_by_value": "index", "left_unsorted": "formula"},
    inputs={"x": "n v"},
    when="v >= 8",
    attrs={"count": [1, 8]},
)
def radix_top_k(x, *, count, fault):
    keys = radix_keys(x)
    buckets = keys >> 20
    threshold = np.partition(buckets, -count, axis=1)[:, -count, None]
    on_edge = buckets == threshold
    if fault == "bucket_overflows":
        on_edge &= np.cumsum(on_edge, axis=1) <= 2048
    candidates = np.where((buckets > threshold) | on_edge, keys, 0)
    indices = select_candidates(candidates, count)
    if fault == "index_found_by_value":
        indices = (keys[:, None] == take(keys, indices)[..., None]).argmax(axis=2)
    if fault == "left_unsorted":
        indices = np.sort(indices, axis=1)
    return take(x, indices), indices


def select_candidates(keys, count):
    """The order among equal keys is whatever the partition leaves."""
    best = np.argpartition(keys, -count, axis=1)[:, -count:]
    return take(best, np.argsort(take(keys, best), axis=1)[:, ::-1])


def softmax_router(x, gate, *, count):
    logits = x @ gate
    indices = largest_first(logits, count)
    return softmax(take(logits, indices)), indices


@model_kernel(
    softmax_router,
    faults={
        "not_renormalised": "formula",
        "maximum_not_subtracted": "non-finite",
        "equal_logits_retired_together": "mask",
        "bfloat16_logits": "precision",
    },
    inputs={"x": "n 512", "gate": "512 e"},
    when="4 <= e <= 256",
    attrs={"count": [2, 4]},
)
def sequential_router(x, gate, *, count, fault):
    logits = parts.sequential_matmul(x, gate)
    if fault == "bfloat16_logits":
        logits = parts.round_through(logits, bfloat16)
    indices = select_by_rounds(logits, count, retire_equals=fault == "equal_logits_retired_together")
    best = take(logits, indices)
    peak = 0 if fault == "maximum_not_subtracted" else best[:, :1]
    total = np.exp((logits if fault == "not_renormalised" else best) - peak).sum(axis=1, keepdims=True)
    return np.exp(best - peak) * (1 / total), indices


def biased_router(x, gate, bias, *, scale):
    scores = 1 / (1 + np.exp(-(x @ gate)))
    indices = largest_first(scores + bias, 6)
    best = take(scores, indices)
    return scale * best / (best.sum(axis=1, keepdims=True) + 1e-6), indices


@model_kernel(
    biased_router,
    faults={"bias_in_weights": "formula", "no_bias": "parameter", "one_winner_per_lane": "capacity"},
    inputs={"x": "n 2048", "gate": "2048 64", "bias": {"shape": "64", "dtype": "float32"}},
    attrs={"scale": [1.0, 2.5]},
    dtypes=["bfloat16"],
)
def split_sigmoid_router(x, gate, bias, *, scale, fault):
    partials = parts.tensor_core_matmul(*parts.split_operands(*parts.widen(x, gate), 512), 16)
    scores = parts.sigmoid(parts.combine_in_order(partials))
    ranked = scores if fault == "no_bias" else scores + bias
    if fault == "one_winner_per_lane":
        ranked = np.where(ranked < np.roll(ranked, 32, axis=1), -np.inf, ranked)
    indices = select_by_rounds(ranked, 6, prefer_last=True)
    best = take(ranked if fault == "bias_in_weights" else scores, indices)
    return (best * (scale / (best.sum(axis=1, keepdims=True) + 1e-6))).astype(x.dtype), indices


def mixture_of_experts(x, gate, experts):
    weights, indices = softmax_router(x, gate, count=2)
    outputs = take(np.einsum("nd,edh->neh", x, experts), indices[:, :, None])
    return (weights[:, :, None] * outputs).sum(axis=1)


@model_kernel(
    mixture_of_experts,
    faults={"tokens_dropped": "capacity", "weights_in_expert_order": "index", "scatter_overwrites": "index"},
    inputs={"x": "n 64", "gate": "64 8", "experts": "8 64 64"},
)
def grouped_experts(x, gate, experts, *, fault):
    logits = parts.sequential_matmul(x, gate)
    indices = select_by_rounds(logits, 2, prefer_last=True)
    weights = softmax(take(logits, indices))
    if fault == "weights_in_expert_order":
        indices = np.sort(indices, axis=1)
    out = np.zeros(x.shape, np.float32)
    for expert, matrix in enumerate(experts):
        tokens, ranks = np.nonzero(indices == expert)
        if fault == "tokens_dropped":
            capacity = max(64, len(x) // 2)
            tokens, ranks = tokens[:capacity], ranks[:capacity]
        share = weights[tokens, ranks, None] * (x[tokens] @ matrix)
        out[tokens] = share if fault == "scatter_overwrites" else out[tokens] + share
    return out


def switch_layer(x, logits, up, down):
    indices = largest_first(logits, 1)
    hidden = opconform.may_round(np.maximum(np.einsum("nd,edh->neh", x, up), 0))
    outputs = take(np.einsum("neh,ehd->ned", hidden, down), indices[:, :, None])
    return take(softmax(logits), indices) * outputs[:, 0]


@model_kernel(
    switch_layer,
    faults={"gate_not_applied": "saturation", "empty_expert_shifts": "index", "tile_tail_dropped": "size"},
    inputs={"x": "n 128", "logits": "n 4", "up": "4 128 256", "down": "4 256 128"},
    dtypes=["bfloat16"],
)
def sorted_switch_layer(x, logits, up, down, *, fault):
    values, logits, up, down = parts.widen(x, logits, up, down)
    indices = select_by_rounds(logits, 1, prefer_last=True)
    out = np.zeros_like(values)
    for position, expert in enumerate(np.unique(indices)):
        tokens = np.flatnonzero(indices == expert)
        if fault == "tile_tail_dropped" and len(tokens) > 64:
            tokens = tokens[: len(tokens) // 64 * 64]
        slot = position if fault == "empty_expert_shifts" else expert
        hidden = np.maximum(parts.tensor_core_matmul(values[tokens], up[slot], 32), 0)
        out[tokens] = parts.tensor_core_matmul(parts.round_through(hidden, x.dtype), down[slot], 32)
    if fault != "gate_not_applied":
        out *= take(softmax(logits), indices)
    return out.astype(x.dtype)
