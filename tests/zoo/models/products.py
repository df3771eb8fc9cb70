"""Matrix products: split, on tensor cores, with epilogues, and quantised."""

import numpy as np
from ml_dtypes import bfloat16

import opconform
from zoo.models import product_parts as parts
from zoo.models.registry import model_kernel


def matmul(a, b):
    return a @ b


@model_kernel(
    matmul,
    faults={"unrolled_tail_dropped": "size", "strides_ignored": "stride", "tf32_operands": "precision"},
    inputs={"a": "m k", "b": "k 64"},
)
def sequential_sgemm(a, b, *, fault):
    if fault == "strides_ignored":
        b = parts.read_as_contiguous(b)
    if fault == "tf32_operands":
        a, b = parts.to_tf32(a), parts.to_tf32(b)
    if fault == "unrolled_tail_dropped" and len(b) > 256:
        a, b = a[:, : len(b) // 8 * 8], b[: len(b) // 8 * 8]
    return parts.sequential_matmul(a, b)


@model_kernel(
    matmul,
    faults={"bfloat16_operands": "precision", "partial_tile_group_skipped": "launch"},
    inputs={"a": "m 512", "b": "512 128"},
    precision="tf32",
)
def tf32_gemm(a, b, *, fault):
    if fault == "bfloat16_operands":
        a, b = parts.round_through(a, bfloat16), parts.round_through(b, bfloat16)
    out = parts.tensor_core_matmul(parts.to_tf32(a), parts.to_tf32(b), 8)
    if fault == "partial_tile_group_skipped" and len(a) > 512:
        out[len(a) // 512 * 512 :, 64:] = 0
    return out


def linear(x, weight, bias):
    return x @ weight.T + bias


@model_kernel(
    linear,
    faults={"bias_in_every_split": "formula", "remainder_dropped": "size", "narrow_workspace": "precision"},
    inputs={"x": "m k", "weight": "n k", "bias": "n"},
    dtypes=["bfloat16", "float16"],
)
def split_k_linear(x, weight, bias, *, fault):
    a, b, bias = parts.widen(x, weight.T, bias)
    splits = min(8, max(1, len(b) // 256))
    length = len(b) // splits if fault == "remainder_dropped" else -(-len(b) // splits)
    total = np.zeros((len(a), len(bias)), np.float32)
    for split in reversed(range(splits)):
        terms = slice(split * length, (split + 1) * length)
        partial = a[:, terms] @ b[terms]
        if fault == "narrow_workspace" and splits > 1:
            partial = parts.round_through(partial, x.dtype)
        total += partial
    return (total + bias * (splits if fault == "bias_in_every_split" else 1)).astype(x.dtype)


def gemm(a, b, c, *, alpha, beta):
    return alpha * (a @ b) + beta * c


@model_kernel(
    gemm,
    faults={"alpha_scales_addend": "formula", "workspace_of_16_slices": "capacity"},
    inputs={"a": "m k", "b": "k 64", "c": "m 64"},
    attrs={"alpha": [1.0, 0.125], "beta": [1.0, -0.5]},
    dtypes=["float16"],
)
def sliced_tensor_core_gemm(a, b, c, *, alpha, beta, fault):
    left, right, addend = parts.widen(a, b, c)
    partials = parts.tensor_core_matmul(*parts.split_operands(left, right, min(512, max(len(b), 1))), 16)
    if fault == "workspace_of_16_slices":
        partials = partials[:16]
    if fault == "alpha_scales_addend":
        beta = alpha * beta
    return (alpha * parts.combine_in_order(partials) + beta * addend).astype(a.dtype)


def linear_gelu(x, weight, bias):
    return parts.gelu(x @ weight.T + bias)


@model_kernel(
    linear_gelu,
    faults={"half_accumulator": "precision", "sigmoid_gelu": "saturation", "bias_of_first_tile": "index"},
    inputs={"x": "m 768", "weight": "192 768", "bias": "192"},
    dtypes=["float16"],
)
def gelu_epilogue_gemm(x, weight, bias, *, fault):
    a, b, bias = parts.widen(x, weight.T, bias)
    if fault == "bias_of_first_tile":
        bias = bias[np.arange(192) % 128]
    total = parts.tensor_core_matmul(a, b, 16, np.float16 if fault == "half_accumulator" else np.float32)
    total += bias
    out = total * parts.sigmoid(1.702 * total) if fault == "sigmoid_gelu" else parts.gelu(total)
    return out.astype(x.dtype)


def gated_projection(x, weight):
    both = opconform.may_round(x @ weight)
    gate, up = both[:, :128], both[:, 128:]
    return gate / (1 + np.exp(-gate)) * up


@model_kernel(
    gated_projection,
    faults={"halves_interleaved": "index", "sigmoid_overflows": "non-finite"},
    inputs={"x": "m 1024", "weight": "1024 256"},
    dtypes=["bfloat16"],
)
def swiglu_epilogue_gemm(x, weight, *, fault):
    both = parts.round_through(parts.tensor_core_matmul(*parts.widen(x, weight), 32), x.dtype)
    gate, up = (both[:, ::2], both[:, 1::2]) if fault == "halves_interleaved" else np.split(both, 2, axis=1)
    opening = np.exp(gate) / (1 + np.exp(gate)) if fault == "sigmoid_overflows" else parts.sigmoid(gate)
    return (gate * opening * up).astype(x.dtype)


def per_channel_linear(x, codes, scale):
    return x @ (codes.astype(np.float32) * scale)


@model_kernel(
    per_channel_linear,
    faults={"lowest_code_clamped": "sentinel", "narrowed_before_scale": "non-finite"},
    inputs={
        "x": "m 4096",
        "codes": {"shape": "4096 64", "dtype": "int8"},
        "scale": {"shape": "64", "domain": [0.0001, 1]},
    },
    dtypes=["float16"],
)
def int8_weight_gemm(x, codes, scale, *, fault):
    a, b, scale = parts.widen(x, codes, scale)
    total = parts.tensor_core_matmul(a, np.maximum(b, -127) if fault == "lowest_code_clamped" else b, 16)
    if fault == "narrowed_before_scale":
        total = np.where(np.abs(total) >= 65520, total * np.inf, total)
    return (total * scale).astype(x.dtype)


def per_group_linear(x, codes, scales, zero_points):
    levels = codes.astype(np.float32).reshape(8, 128, 64) - zero_points.astype(np.float32)[:, None]
    return x @ opconform.may_round(levels * scales[:, None]).reshape(1024, 64)


@model_kernel(
    per_group_linear,
    faults={"zero_point_off_by_one": "formula", "difference_wraps": "precision", "group_late": "index"},
    inputs={
        "x": "m 1024",
        "codes": {"shape": "1024 64", "dtype": "int8"},
        "scales": {"shape": "8 64", "domain": [0, 4]},
        "zero_points": {"shape": "8 64", "dtype": "int8"},
    },
    dtypes=["float16", "bfloat16"],
)
def grouped_dequantising_gemm(x, codes, scales, zero_points, *, fault):
    a, scales = parts.widen(x, scales)
    group = np.maximum(np.arange(1024) - (fault == "group_late"), 0) // 128
    levels = codes.astype(np.int8 if fault == "difference_wraps" else np.int16) - zero_points[group]
    if fault == "zero_point_off_by_one":
        levels -= 1
    weight = parts.round_through(levels * scales[group], x.dtype)
    return parts.combine_in_order(np.matmul(*parts.split_operands(a, weight, 256))).astype(x.dtype)


def dynamic_linear(x, codes, scale):
    step = np.maximum(np.abs(x).max(axis=1, keepdims=True), 1e-5) / 127
    return (np.clip(np.rint(x / step), -127, 127) @ codes.astype(np.float32)) * step * scale


@model_kernel(
    dynamic_linear,
    faults={
        "codes_truncated": "formula",
        "range_of_first_tile": "size",
        "range_not_floored": "sentinel",
        "range_per_tensor": "formula",
    },
    inputs={"x": "m k", "codes": {"shape": "k 64", "dtype": "int8"}, "scale": "64"},
    when="k > 0",
)
def dynamic_int8_gemm(x, codes, scale, *, fault):
    largest = np.abs(x[:, :1024] if fault == "range_of_first_tile" else x).max(axis=1, keepdims=True)
    if fault == "range_per_tensor":
        largest = largest.max(initial=0)
    if fault != "range_not_floored":
        largest = np.maximum(largest, 1e-5)
    step = largest / 127
    levels = np.clip((np.trunc if fault == "codes_truncated" else np.rint)(x * (1 / step)), -127, 127)
    # Sums of these integers are exact in float64, as they are in an integer accumulator.
    total = levels.astype(np.float64) @ codes.astype(np.float64)
    return total.astype(np.float32) * step * scale


def static_linear(scale, activations, codes, *, zero_point):
    return ((activations.astype(np.float32) - zero_point) @ codes.astype(np.float32)) * scale


@model_kernel(
    static_linear,
    faults={"correction_added": "parameter", "column_sums_in_int16": "capacity"},
    inputs={
        "scale": "n",
        "activations": {"shape": "m k", "dtype": "int8"},
        "codes": {"shape": "k n", "dtype": "int8"},
    },
    attrs={"zero_point": [0, -128, 11]},
)
def static_int8_gemm(scale, activations, codes, *, zero_point, fault):
    column_sums = codes.sum(axis=0, dtype=np.int16 if fault == "column_sums_in_int16" else np.int64)
    correction = zero_point * column_sums.astype(np.float64)
    total = activations.astype(np.float64) @ codes.astype(np.float64)
    total += correction if fault == "correction_added" else -correction
    return total.astype(np.float32) * scale
