"""Softmax, and the losses that are built on it or on a sigmoid."""

import numpy as np

from zoo.models.layer_parts import (
    F32,
    LN_2,
    fast_exp,
    lane_sum,
    round_to,
    sequential_sum,
    sigmoid,
    tensor_core_matmul,
    tiles,
    widen,
)
from zoo.models.registry import model_kernel

PROBABILITY = [0, 1]


def softmax(x):
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def log_softmax(x):
    shifted = x - x.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _shift(peak):
    """What to subtract before `exp`, so that a wholly masked tile adds zero and not NaN."""
    return np.where(peak == -np.inf, F32(0), peak)


def _split_statistics(x, width):
    """The maximum of each split of a row, and its sum of exponentials relative to that maximum."""
    splits = tiles(x, width, -np.inf)
    peaks = splits.max(axis=-1)
    return peaks, lane_sum(fast_exp(splits - _shift(peaks)[..., None]))


def _combine(peaks, sums):
    """The maximum of each row, and the logarithm of its sum of exponentials relative to that maximum."""
    peak = peaks.max(axis=-1)
    return peak, np.log2(sequential_sum(sums * fast_exp(peaks - peak[:, None]))) * LN_2


def _pick(x, columns):
    return x[np.arange(x.shape[0]), columns]


@model_kernel(
    softmax,
    faults={"masked_first_tile": "mask", "sum_not_rescaled": "size", "maximum_starts_at_zero": "sentinel"},
    inputs={"x": "n c"},
    when="c > 0",
    dtypes=["float32", "float16"],
)
def softmax_online(x, *, fault):
    (values,) = widen(x)
    blocks = tiles(values, 512, -np.inf)
    peaks = np.maximum.accumulate(blocks.max(axis=-1), axis=-1)
    if fault == "maximum_starts_at_zero":
        peaks = np.maximum(peaks, 0)
    shifts = peaks if fault == "masked_first_tile" else _shift(peaks)
    sums = lane_sum(fast_exp(blocks - shifts[..., None]))
    total = sums[:, 0]
    for tile in range(1, sums.shape[1]):
        if fault != "sum_not_rescaled":
            total = total * fast_exp(peaks[:, tile - 1] - shifts[:, tile])
        total = total + sums[:, tile]
    return (fast_exp(values - peaks[:, -1:]) * (1 / total[:, None])).astype(x.dtype)


def tempered_log_softmax(x, temperature):
    return log_softmax(x / temperature)


@model_kernel(
    tempered_log_softmax,
    faults={"at_most_32_splits": "capacity", "log_of_probability": "non-finite"},
    inputs={"x": "n c"},
    when="c > 0",
    attrs={"temperature": [1.0, 0.7, 2.0]},
)
def log_softmax_in_splits(x, *, temperature, fault):
    logits = x * F32(1 / temperature)
    peaks, sums = _split_statistics(logits, 4096)
    if fault == "at_most_32_splits":
        peaks, sums = peaks[:, :32], sums[:, :32]
    peak, log_sum = _combine(peaks, sums)
    out = logits - peak[:, None] - log_sum[:, None]
    return np.log(np.exp(out)) if fault == "log_of_probability" else out


def mean_cross_entropy(logits, target):
    counted = target != -100
    losses = -_pick(log_softmax(logits), np.where(counted, target, 0))
    return np.where(counted, losses, 0).sum() / np.maximum(counted.sum(), 1)


@model_kernel(
    mean_cross_entropy,
    faults={
        "ignored_rows_in_divisor": "sentinel",
        "ignored_rows_times_zero": "non-finite",
        "class_zero_ignored": "index",
        "target_in_int16": "index",
    },
    inputs={"logits": "n c", "target": {"shape": "n", "index_into": "c"}},
    when="c > 0",
)
def cross_entropy_sequential(logits, target, *, fault):
    counted = target > 0 if fault == "class_zero_ignored" else target != -100
    columns = np.where(counted, target, 0)
    if fault == "target_in_int16":
        columns = columns.astype(np.int16)
    shifted = logits - logits.max(axis=-1, keepdims=True)
    losses = np.log(sequential_sum(np.exp(shifted))) - _pick(shifted, columns)
    losses = losses * counted if fault == "ignored_rows_times_zero" else np.where(counted, losses, 0)
    count = len(target) if fault == "ignored_rows_in_divisor" else np.count_nonzero(counted)
    return np.array(sequential_sum(losses) / F32(max(count, 1)))


def smoothed_cross_entropy(logits, target, smoothing):
    counted, log_p = target != -100, log_softmax(logits)
    picked = _pick(log_p, np.where(counted, target, 0))
    return np.where(counted, -(1 - smoothing) * picked - smoothing * log_p.mean(axis=-1), 0)


@model_kernel(
    smoothed_cross_entropy,
    faults={
        "spread_over_other_classes": "formula",
        "ignored_rows_smoothed": "sentinel",
        "mean_over_padded_row": "size",
    },
    inputs={"logits": "n c", "target": {"shape": "n", "index_into": "c"}},
    when="c > 0",
    attrs={"smoothing": [0.1, 0.3]},
    dtypes=["bfloat16", "float32"],
)
def cross_entropy_smoothed(logits, target, *, smoothing, fault):
    (values,) = widen(logits)
    counted, classes = target != -100, logits.shape[1]
    peak, log_sum = _combine(*_split_statistics(values, 1024))
    gaps = peak[:, None] - values
    picked, total = _pick(gaps, np.where(counted, target, 0)), lane_sum(gaps, 256)
    if fault == "spread_over_other_classes" and classes > 1:
        total, classes = total - picked, classes - 1
    if fault == "mean_over_padded_row" and classes > 1024:
        classes += -classes % 1024
    uniform = F32(smoothing) * (total / F32(classes) + log_sum)
    losses = F32(1 - smoothing) * (picked + log_sum) + uniform
    return np.where(counted, losses, uniform if fault == "ignored_rows_smoothed" else 0).astype(logits.dtype)


def linear_cross_entropy(x, weight, target):
    counted = target != -100
    return np.where(counted, -_pick(log_softmax(x @ weight.T), np.where(counted, target, 0)), 0)


@model_kernel(
    linear_cross_entropy,
    faults={
        "ignore_index_clamped": "sentinel",
        "padded_classes_count": "mask",
        "target_at_chunk_start_missed": "index",
        "logits_in_16_bits": "precision",
    },
    inputs={"x": "n 128", "weight": "v 128", "target": {"shape": "n", "index_into": "v"}},
    when="v > 0",
    dtypes=["bfloat16", "float16"],
)
def linear_cross_entropy_in_chunks(x, weight, target, *, fault):
    chunk = 512
    if fault == "ignore_index_clamped":
        target = np.maximum(target, 0)
    picked, peaks, sums = np.zeros(len(x), F32), [], []
    for start in range(0, len(weight), chunk):
        logits = tensor_core_matmul(x, weight[start : start + chunk].T, 16)
        if fault == "logits_in_16_bits":
            logits = round_to(logits, x.dtype)
        if fault == "padded_classes_count":
            logits = np.pad(logits, [(0, 0), (0, -logits.shape[1] % 8)])
        first = start + 1 if fault == "target_at_chunk_start_missed" and start else start
        rows = np.flatnonzero((target >= first) & (target < start + chunk))
        picked[rows] = logits[rows, target[rows] - start]
        chunk_peak, chunk_sum = _split_statistics(logits, chunk)
        peaks.append(chunk_peak)
        sums.append(chunk_sum)
    peak, log_sum = _combine(np.hstack(peaks), np.hstack(sums))
    return np.where(target != -100, peak - picked + log_sum, 0).astype(x.dtype)


def kl_divergence(log_q, p):
    return np.where(p == 0, 0, p * (np.log(np.where(p == 0, 1, p)) - log_q)).sum(axis=-1)


@model_kernel(
    kl_divergence,
    faults={"zero_times_log_zero": "non-finite", "eps_inside_log": "sentinel", "vector_tail_dropped": "size"},
    inputs={"log_q": "n c", "p": {"shape": "n c", "domain": PROBABILITY}},
)
def kl_divergence_sequential(log_q, p, *, fault):
    terms = p * (np.log(p + F32(1e-8) if fault == "eps_inside_log" else p) - log_q)
    if fault != "zero_times_log_zero":
        terms = np.where(p == 0, 0, terms)
    if fault == "vector_tail_dropped" and p.shape[1] >= 1024:
        terms = terms[:, : p.shape[1] // 4 * 4]
    return sequential_sum(terms).copy()


def binary_cross_entropy(logits, target, positive_weight):
    positive, negative = np.logaddexp(0, -logits), np.logaddexp(0, logits)
    return (positive_weight * target * positive + (1 - target) * negative).mean(axis=-1)


def _softplus(x, fault):
    if fault == "softplus_overflows":
        return np.log1p(np.exp(x))
    if fault == "probability_clamped":
        return -np.log(np.maximum(sigmoid(-x), F32(1e-7)))
    return np.maximum(x, 0) + np.log1p(fast_exp(-np.abs(x)))


@model_kernel(
    binary_cross_entropy,
    faults={
        "softplus_overflows": "non-finite",
        "probability_clamped": "saturation",
        "weight_on_both_terms": "parameter",
        "soft_targets_rounded": "formula",
        "mean_of_split_means": "size",
    },
    inputs={
        "logits": "n c",
        "target": {"shape": "n c", "domain": PROBABILITY},
        "positive_weight": {"shape": "c", "domain": [0, float("inf")]},
    },
    when="c > 0",
    dtypes=["float32", "float16"],
)
def binary_cross_entropy_in_splits(logits, target, positive_weight, *, fault):
    values, target, weight = widen(logits, target, positive_weight)
    if fault == "soft_targets_rounded":
        target = np.rint(target)
    negative = (1 - target) * _softplus(values, fault)
    if fault == "weight_on_both_terms":
        negative *= weight
    sums = lane_sum(tiles(weight * target * _softplus(-values, fault) + negative, 1024))
    if fault == "mean_of_split_means":
        counts = tiles(np.ones_like(weight), 1024).sum(axis=-1)
        return (sums / counts).mean(axis=-1).astype(logits.dtype)
    return (sequential_sum(sums) * F32(1 / len(weight))).astype(logits.dtype)
