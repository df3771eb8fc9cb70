"""Layer, RMS, group and batch norms, and two of their backward passes."""

import numpy as np

import opconform
from zoo.models.layer_parts import (
    F32,
    lane_sum,
    read_as_contiguous,
    round_to,
    rsqrt,
    sequential_sum,
    tiles,
    widen,
)
from zoo.models.registry import model_kernel


def layer_norm(x, weight, bias, eps=1e-5):
    centered = x - x.mean(axis=-1, keepdims=True)
    variance = (centered * centered).mean(axis=-1, keepdims=True)
    return centered / np.sqrt(variance + eps) * weight + bias


def _welford_lanes(x):
    """The count, mean and sum of squared deviations of each lane. Their number is a power of two."""
    rows, length = x.shape
    lanes = min(32 if length <= 4096 else 1024, 1 << (length - 1).bit_length())
    count, mean, m2 = np.zeros(lanes, F32), np.zeros((rows, lanes), F32), np.zeros((rows, lanes), F32)
    for start in range(0, length, lanes):
        values = x[:, start : start + lanes]
        active = values.shape[1]
        count[:active] += 1
        delta = values - mean[:, :active]
        mean[:, :active] += delta / count[:active]
        m2[:, :active] += delta * (values - mean[:, :active])
    return count, mean, m2


@model_kernel(
    layer_norm,
    faults={"unbiased_variance": "formula", "eps_outside_root": "sentinel", "lanes_weigh_alike": "size"},
    inputs={"x": "n d", "weight": "d", "bias": "d"},
    when="d > 0",
    attrs={"eps": [1e-5, 1e-12]},
)
def layer_norm_welford(x, weight, bias, *, eps, fault):
    count, mean, m2 = _welford_lanes(x)
    while len(count) > 1:
        half = len(count) // 2
        left, right = count[:half], count[half:]
        share = right / np.maximum(left + right, 1)
        if fault == "lanes_weigh_alike":
            share = np.where(right > 0, F32(0.5), F32(0))
        delta = mean[:, half:] - mean[:, :half]
        m2 = m2[:, :half] + m2[:, half:] + delta * (delta * (left * share))
        count, mean = left + right, mean[:, :half] + delta * share
    variance = m2 / (np.maximum(count - 1, 1) if fault == "unbiased_variance" else count)
    scale = 1 / (np.sqrt(variance) + F32(eps)) if fault == "eps_outside_root" else rsqrt(variance + F32(eps))
    return (x - mean) * scale * weight + bias


@model_kernel(
    layer_norm,
    faults={"mean_of_squares": "precision", "bias_left_out": "parameter", "rows_read_packed": "stride"},
    inputs={"x": "n 768", "weight": "768", "bias": "768"},
)
def layer_norm_two_passes(x, weight, bias, *, fault):
    if fault == "rows_read_packed":
        x = read_as_contiguous(x)
    mean = sequential_sum(x)[:, None] * F32(1 / 768)
    centered = x - mean
    variance = sequential_sum(centered * centered)[:, None] * F32(1 / 768)
    if fault == "mean_of_squares":
        variance = np.maximum(sequential_sum(x * x)[:, None] * F32(1 / 768) - mean * mean, 0)
    scaled = centered * rsqrt(variance + F32(1e-5)) * weight
    return scaled if fault == "bias_left_out" else scaled + bias


@model_kernel(
    layer_norm,
    faults={"padding_in_variance": "mask", "first_block_only": "size", "mean_in_16_bits": "precision"},
    inputs={"x": "n d", "weight": "d", "bias": "d"},
    when="d > 0",
    dtypes=["float16", "bfloat16"],
)
def layer_norm_padded_blocks(x, weight, bias, *, fault):
    values, weight, bias = widen(x, weight, bias)
    block = min(1 << (x.shape[1] - 1).bit_length(), 32768)
    length = min(x.shape[1], block) if fault == "first_block_only" else x.shape[1]
    mean = lane_sum(values[:, :length], block)[:, None] / F32(length)
    if fault == "mean_in_16_bits":
        mean = round_to(mean, x.dtype)
    centered = values - mean
    squares = lane_sum(np.square(centered[:, :length]), block)[:, None]
    if fault == "padding_in_variance" and length % block:
        squares += F32(-length % block) * mean * mean
    return (centered * rsqrt(squares / F32(length) + F32(1e-5)) * weight + bias).astype(x.dtype)


def add_rms_norm(x, residual, weight, eps):
    hidden = opconform.may_round(x + residual)
    return hidden / np.sqrt((hidden * hidden).mean(axis=-1, keepdims=True) + eps) * weight


@model_kernel(
    add_rms_norm,
    faults={"eps_fixed": "sentinel", "squares_in_16_bits": "non-finite", "last_warp_left_out": "size"},
    inputs={"x": "n 4096", "residual": "n 4096", "weight": "4096"},
    attrs={"eps": [1e-6, 1e-5]},
    dtypes=["float16", "bfloat16"],
)
def rms_norm_with_residual(x, residual, weight, *, eps, fault):
    values, residual, weight = widen(x, residual, weight)
    hidden = round_to(values + residual, x.dtype)
    squares = hidden * hidden
    if fault == "squares_in_16_bits":
        squares = round_to(squares, x.dtype)
    warps = lane_sum(tiles(squares, 128))
    total = sequential_sum(warps[:, :-1] if fault == "last_warp_left_out" else warps)
    scale = rsqrt(total * F32(1 / 4096) + F32(1e-6 if fault == "eps_fixed" else eps))
    return (hidden * scale[:, None] * weight).astype(x.dtype)


def offset_rms_norm(x, weight):
    return x * (1 / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6)) * (1 + weight)


@model_kernel(
    offset_rms_norm,
    faults={"offset_left_out": "parameter", "grid_capped": "launch"},
    inputs={"x": "n heads 64", "weight": "64"},
    dtypes=["bfloat16"],
    precision="stepwise",
)
def rms_norm_of_heads(x, weight, *, fault):
    values, weight = widen(x, weight)
    scale = rsqrt(lane_sum(values * values, 8) * F32(1 / 64) + F32(1e-6))
    gain = weight if fault == "offset_left_out" else round_to(1 + weight, x.dtype)
    out = (round_to(values * scale[..., None], x.dtype) * gain).astype(x.dtype)
    if fault == "grid_capped":
        out.reshape(-1, 64)[8192:] = 0
    return out


def group_norm(x, weight, bias, groups):
    n, channels, length = x.shape
    grouped = x.reshape(n, groups, channels // groups * length)
    centered = grouped - grouped.mean(axis=-1, keepdims=True)
    normalized = centered / np.sqrt((centered * centered).mean(axis=-1, keepdims=True) + 1e-5)
    return normalized.reshape(x.shape) * weight[:, None] + bias[:, None]


@model_kernel(
    group_norm,
    faults={"spread_of_splits_left_out": "size", "weight_of_first_group": "index"},
    inputs={"x": "n c s", "weight": "c", "bias": "c"},
    when="c > 0 and c % 4 == 0 and s > 0",
    attrs={"groups": [1, 2, 4]},
    dtypes=["float32", "float16"],
)
def group_norm_in_splits(x, weight, bias, *, groups, fault):
    values, weight, bias = widen(x, weight, bias)
    per_group = x.shape[1] // groups
    length = per_group * x.shape[2]
    grouped = values.reshape(len(x), groups, length)
    splits, inside = tiles(grouped, 2048), tiles(np.ones(length, bool), 2048)
    counts, sums = inside.sum(axis=-1).astype(F32), lane_sum(splits)
    means, mean = sums / counts, sequential_sum(sums)[..., None] / F32(length)
    m2 = lane_sum(np.where(inside, np.square(splits - means[..., None]), 0))
    if fault != "spread_of_splits_left_out":
        m2 = m2 + counts * np.square(means - mean)
    scale = rsqrt(sequential_sum(m2)[..., None] / F32(length) + F32(1e-5))
    if fault == "weight_of_first_group":
        weight = np.tile(weight[:per_group], groups)
    return (((grouped - mean) * scale).reshape(x.shape) * weight[:, None] + bias[:, None]).astype(x.dtype)


def batch_norm(x, mean, variance, weight, bias, eps):
    return (x - mean[:, None]) / np.sqrt(variance[:, None] + eps) * weight[:, None] + bias[:, None]


@model_kernel(
    batch_norm,
    faults={"eps_as_floor": "sentinel", "vector_crosses_channels": "size", "layout_ignored": "stride"},
    inputs={
        "x": "n c s",
        "mean": "c",
        "variance": {"shape": "c", "domain": [0, float("inf")]},
        "weight": "c",
        "bias": "c",
    },
    attrs={"eps": [1e-5, 1e-3]},
)
def batch_norm_inference(x, mean, variance, weight, bias, *, eps, fault):
    flat = (read_as_contiguous(x) if fault == "layout_ignored" else x).ravel()
    position = np.arange(x.size)
    if fault == "vector_crosses_channels" and x.size % 4 == 0:
        position -= position % 4
    channel = position // x.shape[2] % x.shape[1]
    scale = rsqrt(np.maximum(variance, F32(eps)) if fault == "eps_as_floor" else variance + F32(eps))
    return ((flat - mean[channel]) * scale[channel] * weight[channel] + bias[channel]).reshape(x.shape)


def layer_norm_input_gradient(grad, x, weight):
    centered = x - x.mean(axis=-1, keepdims=True)
    deviation = np.sqrt((centered * centered).mean(axis=-1, keepdims=True) + 1e-5)
    normalized, weighted = centered / deviation, grad * weight
    projection = (weighted * normalized).mean(axis=-1, keepdims=True)
    return (weighted - weighted.mean(axis=-1, keepdims=True) - normalized * projection) / deviation


@model_kernel(
    layer_norm_input_gradient,
    faults={"mean_of_unweighted_gradient": "parameter", "projection_over_d_minus_1": "formula"},
    inputs={"grad": "n 1024", "x": "n 1024", "weight": "1024"},
)
def layer_norm_backward(grad, x, weight, *, fault):
    def row_mean(terms, length=1024):
        return lane_sum(terms, 128)[:, None] * F32(1 / length)

    centered = x - row_mean(x)
    scale = rsqrt(row_mean(centered * centered) + F32(1e-5))
    normalized, weighted = centered * scale, grad * weight
    projection = row_mean(weighted * normalized, 1023 if fault == "projection_over_d_minus_1" else 1024)
    shift = row_mean(grad if fault == "mean_of_unweighted_gradient" else weighted)
    return (weighted - (normalized * projection + shift)) * scale


def rms_norm_weight_gradient(grad, x):
    return (grad * x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6)).sum(axis=0)


@model_kernel(
    rms_norm_weight_gradient,
    faults={"rows_per_program_rounded_down": "launch", "partial_sums_in_16_bits": "precision"},
    inputs={"grad": "n 128", "x": "n 128"},
    dtypes=["bfloat16"],
)
def rms_norm_backward_weight(grad, x, *, fault):
    programs = 132
    grad, values = widen(grad, x)
    scale = rsqrt(sequential_sum(values * values) * F32(1 / 128) + F32(1e-6))
    terms = (grad * (values * scale[:, None])).T
    if fault == "rows_per_program_rounded_down" and len(x) > programs:
        terms = terms[:, : len(x) // programs * programs]
    partial = sequential_sum(tiles(terms, programs).swapaxes(1, 2))
    if fault == "partial_sums_in_16_bits":
        partial = round_to(partial, x.dtype)
    return sequential_sum(partial).astype(x.dtype)
