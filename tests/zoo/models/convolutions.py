"""Convolutions: direct, by im2col and by Winograd's method, alone and fused with what follows them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zoo.models import product_parts as parts
from zoo.models.registry import model_kernel

WINOGRAD_INPUT = np.array([[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]], np.float32)
WINOGRAD_FILTER = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]], np.float32)
WINOGRAD_OUTPUT = np.array([[1, 1, 1, 0], [0, 1, -1, -1]], np.float32)


def pad_image(x, padding):
    return np.pad(x, ((0, 0), (0, 0), (padding, padding), (padding, padding)))


def conv2d(x, weight, *, stride=1, padding=1, dilation=1):
    span = 2 * dilation + 1
    windows = sliding_window_view(pad_image(x, padding), (span, span), axis=(2, 3))
    return np.einsum("nchwij,ocij->nohw", windows[:, :, ::stride, ::stride, ::dilation, ::dilation], weight)


def im2col_product(padded, weight, stride=1, multiply=np.matmul):
    windows = sliding_window_view(padded, (3, 3), axis=(2, 3))[:, :, ::stride, ::stride]
    n, channels, height, width = windows.shape[:4]
    columns = windows.transpose(0, 2, 3, 4, 5, 1).reshape(n * height * width, 9 * channels)
    out = multiply(columns, weight.transpose(2, 3, 1, 0).reshape(9 * channels, len(weight)))
    return out.reshape(n, height, width, len(weight)).transpose(0, 3, 1, 2).copy()


@model_kernel(
    conv2d,
    faults={"filter_flipped": "formula", "padding_wraps_rows": "mask", "layout_assumed": "stride"},
    inputs={"x": "n c h w", "weight": "16 c 3 3"},
    when="h >= 3 and w >= 3",
    attrs={"stride": [1, 2], "padding": [0, 1]},
)
def im2col_conv(x, weight, *, stride, padding, fault):
    padded = pad_image(parts.read_as_contiguous(x) if fault == "layout_assumed" else x, padding)
    if fault == "padding_wraps_rows" and padding:
        padded[:, :, 1:-2, -1] = x[:, :, 1:, 0]
    return im2col_product(padded, weight[..., ::-1, ::-1] if fault == "filter_flipped" else weight, stride)


def dilated_conv2d(x, weight, *, dilation):
    return conv2d(x, weight, padding=dilation, dilation=dilation)


def taps_inside(length, shift):
    """The outputs whose tap at `shift` is inside the image, and the inputs that they read."""
    count = max(length - abs(shift), 0)
    return slice(max(-shift, 0), max(-shift, 0) + count), slice(max(shift, 0), max(shift, 0) + count)


@model_kernel(
    dilated_conv2d,
    faults={"rows_not_dilated": "parameter", "column_bound_uses_height": "mask", "grid_capped": "launch"},
    inputs={"x": "n 4 h w", "weight": "8 4 3 3"},
    when="h > 0 and w > 0",
    attrs={"dilation": [1, 2, 3]},
)
def tap_skipping_conv(x, weight, *, dilation, fault):
    n, channels, height, width = x.shape
    out = np.zeros((n, 8, height, width), np.float32)
    if fault == "column_bound_uses_height":
        x = np.where(np.arange(width) < height, x, 0)
    for c, i, j in np.ndindex(channels, 3, 3):
        rows, source_rows = taps_inside(height, (i - 1) * (1 if fault == "rows_not_dilated" else dilation))
        columns, source_columns = taps_inside(width, (j - 1) * dilation)
        out[:, :, rows, columns] += (
            x[:, c, None, source_rows, source_columns] * weight[:, c, i, j, None, None]
        )
    if fault == "grid_capped":
        out.reshape(n * 8, height * width)[65535:] = 0
    return out


def causal_conv_silu(x, weight, bias):
    windows = sliding_window_view(np.pad(x, ((0, 0), (0, 0), (3, 0))), 4, axis=2)
    total = np.einsum("bctk,ck->bct", windows, weight) + bias[:, None]
    return total / (1 + np.exp(-total))


@model_kernel(
    causal_conv_silu,
    faults={"history_lost_at_chunk": "size", "history_from_last_sequence": "mask", "no_bias": "parameter"},
    inputs={"x": "b 128 t", "weight": "128 4", "bias": "128"},
    when="t > 0",
    dtypes=["bfloat16", "float16"],
)
def depthwise_causal_conv(x, weight, bias, *, fault):
    values, weight, bias = parts.widen(x, weight, bias)
    padded = np.pad(values, ((0, 0), (0, 0), (3, 0)))
    if fault == "history_from_last_sequence":
        padded[1:, :, :3] = padded[:-1, :, -3:]
    length = x.shape[2]
    total = np.zeros_like(values) + (0 if fault == "no_bias" else bias[:, None])
    for tap in range(4):
        term = padded[..., tap : tap + length] * weight[:, tap, None]
        if fault == "history_lost_at_chunk":
            term[..., np.arange(length) % 1024 < 3 - tap] = 0
        total += term
    return (total * parts.sigmoid(total)).astype(x.dtype)


def downsampling_conv_gelu(x, weight, bias):
    windows = sliding_window_view(np.pad(x, ((0, 0), (1, 1), (0, 0))), 3, axis=1)[:, ::2]
    return parts.gelu(np.einsum("btck,ock->bto", windows, weight) + bias)


@model_kernel(
    downsampling_conv_gelu,
    faults={"odd_length_repeats_edge": "size", "tanh_gelu": "formula", "channel_tail_dropped": "size"},
    inputs={"x": "b t 80", "weight": "64 80 3", "bias": "64"},
    when="t > 0",
    dtypes=["float16"],
)
def strided_implicit_gemm_conv(x, weight, bias, *, fault):
    values, weight, bias = parts.widen(x, weight, bias)
    padded = np.pad(values, ((0, 0), (1, 1), (0, 0)))
    if fault == "odd_length_repeats_edge":
        padded[:, -1] = padded[:, -2]
    if fault == "channel_tail_dropped":
        padded[..., 64:] = 0
    columns = np.concatenate([padded[:, tap : tap + x.shape[1] : 2] for tap in range(3)], axis=2)
    total = parts.tensor_core_matmul(columns.reshape(-1, 240), weight.T.reshape(240, 64), 16) + bias
    out = parts.tanh_gelu(total) if fault == "tanh_gelu" else parts.gelu(total)
    return out.reshape(*columns.shape[:2], 64).astype(x.dtype)


def conv_relu_pool(x, weight, bias):
    active = np.maximum(conv2d(x, weight) + bias[:, None, None], 0)
    return sliding_window_view(active, (2, 2), axis=(2, 3))[:, :, ::2, ::2].max(axis=(4, 5))


@model_kernel(
    conv_relu_pool,
    faults={"nan_dropped": "non-finite", "odd_height_shifts": "size", "bias_after_relu": "formula"},
    inputs={"x": "n 3 h w", "weight": "8 3 3 3", "bias": "8"},
    when="h >= 2 and w >= 2",
)
def pooled_conv(x, weight, bias, *, fault):
    total = im2col_product(pad_image(x, 1), weight, multiply=parts.sequential_matmul)
    height, width = x.shape[2:]
    top = height % 2 if fault == "odd_height_shifts" else 0
    total = total[:, :, top : top + height // 2 * 2, : width // 2 * 2]
    if fault != "bias_after_relu":
        total += bias[:, None, None]
    larger = np.fmax if fault == "nan_dropped" else np.maximum
    rows = larger(total[:, :, ::2], total[:, :, 1::2])
    pooled = larger(larger(rows[..., ::2], rows[..., 1::2]), 0)
    return pooled + bias[:, None, None] if fault == "bias_after_relu" else pooled


def conv_norm_relu6(x, weight, mean, variance, shift, *, eps):
    normal = (conv2d(x, weight) - mean[:, None, None]) / np.sqrt(variance + eps)[:, None, None]
    return np.clip(normal + shift[:, None, None], 0, 6)


@model_kernel(
    conv_norm_relu6,
    faults={"eps_fixed": "sentinel", "no_upper_clamp": "saturation", "half_accumulator": "precision"},
    inputs={
        "x": "n 64 h w",
        "weight": "32 64 3 3",
        "mean": "32",
        "variance": {"shape": "32", "domain": [0, float("inf")]},
        "shift": "32",
    },
    when="h > 0 and w > 0",
    attrs={"eps": [1e-5, 1e-3]},
    dtypes=["float16"],
)
def batch_norm_conv(x, weight, mean, variance, shift, *, eps, fault):
    values, weight, mean, variance, shift = parts.widen(x, weight, mean, variance, shift)
    inverse_deviation = 1 / np.sqrt(variance + (1e-5 if fault == "eps_fixed" else eps))
    accumulator = np.float16 if fault == "half_accumulator" else np.float32

    def multiply(columns, filters):
        return (
            parts.tensor_core_matmul(columns, filters, 16, accumulator) - mean
        ) * inverse_deviation + shift

    out = im2col_product(pad_image(values, 1), weight, multiply=multiply)
    return np.clip(out, 0, np.inf if fault == "no_upper_clamp" else 6).astype(x.dtype)


def filter_gradient(x, gradient):
    windows = sliding_window_view(np.pad(x, ((0, 0), (0, 0), (1, 1))), 3, axis=2)
    return np.einsum("bctk,bot->ock", windows, gradient)


@model_kernel(
    filter_gradient,
    faults={"last_slice_dropped": "size", "batch_not_summed": "formula"},
    inputs={"x": "b 4 t", "gradient": "b 8 t"},
    when="t > 0",
    dtypes=["bfloat16"],
)
def split_filter_gradient(x, gradient, *, fault):
    values, gradient = parts.widen(x, gradient)
    if fault == "batch_not_summed":
        values, gradient = values[-1:], gradient[-1:]
    windows = sliding_window_view(np.pad(values, ((0, 0), (0, 0), (1, 1))), 3, axis=2)
    columns = windows.transpose(0, 2, 1, 3).reshape(-1, 12)
    rows = gradient.transpose(1, 0, 2).reshape(8, len(columns))
    partials = parts.tensor_core_matmul(*parts.split_operands(rows, columns, 1024), 4)
    if fault == "last_slice_dropped":
        partials = partials[: max(1, len(columns) // 1024)]
    return parts.combine_in_order(partials).reshape(8, 4, 3).astype(x.dtype)


def suits_winograd(x, weight):
    """The transforms cancel large terms, so only moderate values stay within an absolute allowance."""
    largest, largest_weight = np.abs(x).max(initial=0), np.abs(weight).max()
    return largest * largest_weight <= 64 and largest + largest_weight <= 1e30


@model_kernel(
    conv2d,
    faults={"partial_tile_unwritten": "size", "half_filters": "precision", "filter_transposed": "formula"},
    inputs={"x": "n 16 h w", "weight": "16 16 3 3"},
    when="h > 0 and w > 0",
    atol=1e-3,
    rtol=1e-4,
)
def winograd_conv(x, weight, *, fault):
    if not suits_winograd(x, weight):
        return im2col_product(pad_image(x, 1), weight)
    n, _, height, width = x.shape
    padded = np.pad(x, ((0, 0), (0, 0), (1, 1 + height % 2), (1, 1 + width % 2)))
    tiles = sliding_window_view(padded, (4, 4), axis=(2, 3))[:, :, ::2, ::2]
    if fault == "filter_transposed":
        weight = weight.swapaxes(2, 3)
    filters = WINOGRAD_FILTER @ weight @ WINOGRAD_FILTER.T
    if fault == "half_filters":
        filters = parts.round_through(filters, np.float16)
    spectra = np.einsum("ai,ncyxij,bj->abcnyx", WINOGRAD_INPUT, tiles, WINOGRAD_INPUT, optimize=True)
    products = np.einsum("ocab,abcnyx->abonyx", filters, spectra, optimize=True)
    out = np.einsum("ia,abonyx,jb->noyixj", WINOGRAD_OUTPUT, products, WINOGRAD_OUTPUT, optimize=True)
    out = out.reshape(n, 16, height + height % 2, width + width % 2)[:, :, :height, :width].copy()
    if fault == "partial_tile_unwritten":
        out[..., width // 2 * 2 :] = 0
    return out
