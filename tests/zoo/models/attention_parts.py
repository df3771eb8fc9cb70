"""Matrix products and softmax loops shared by the attention, rotary and scan kernels."""

import numpy as np

LOG2_E = 1.4426950408889634
MAX_STEPS = 256


def widen(*arrays):
    return [array.astype(np.float32) for array in arrays]


def rounded(x, dtype):
    return x.astype(dtype).astype(np.float32)


def to_tf32(x):
    bits = (x.view(np.uint32) + np.uint32(0x1000)) & np.uint32(0xFFFFE000)
    narrow = bits.view(np.float32)
    return np.where(np.isfinite(x) & np.isfinite(narrow), narrow, x)


def truncated(x):
    """Float64 values cut toward zero to the 24 bits of a float32."""
    return (x.view(np.int64) & np.int64(-(1 << 29))).view(np.float64)


def as_if_contiguous(x):
    return x.ravel(order="K").reshape(x.shape)


def ceil_div(length, size):
    return -(-length // size)


def padded(x, axis, length, value=0):
    widths = [(0, 0)] * x.ndim
    widths[axis] = (0, length - x.shape[axis])
    return np.pad(x, widths, constant_values=value)


def chunked(x, axis, size, value=0):
    """Split an axis into (chunks, size), filling the last chunk with `value`."""
    axis %= x.ndim
    count = ceil_div(x.shape[axis], size)
    x = padded(x, axis, count * size, value)
    return x.reshape(*x.shape[:axis], count, size, *x.shape[axis + 1 :])


def product_shape(a, b):
    return (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])


def sequential_product(a, b):
    """`a @ b`, adding one term at a time in float32."""
    total = np.zeros(product_shape(a, b), np.float32)
    step = 1 if total.size > 8192 else 2**19 // max(total.size, 1)
    for start in range(0, a.shape[-1], step):
        terms = a[..., :, start : start + step, None] * b[..., None, start : start + step, :]
        terms[..., 0, :] += total
        total = terms[..., 0, :] if step == 1 else np.cumsum(terms, axis=-2)[..., -1, :]
    return total


def tensor_core_product(a, b, block=16):
    """`a @ b`, truncating the accumulator after each block. A very long sum is split and then combined."""
    span = block * MAX_STEPS
    if a.shape[-1] > span:
        a, b = np.moveaxis(chunked(a, -1, span), -2, -3), chunked(b, -2, span)
        return tensor_core_product(a, b, block).sum(axis=-3)
    a, b = a.astype(np.float64), b.astype(np.float64)
    total = np.zeros(product_shape(a, b))
    for start in range(0, a.shape[-1], block):
        total = truncated(total + a[..., start : start + block] @ b[..., start : start + block, :])
    return total.astype(np.float32)


def distance(queries, keys):
    """How far each key lies behind each query, when the last query is at the last key."""
    return np.arange(keys - queries, keys)[:, None] - np.arange(keys)


def softmax(scores):
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def online_softmax(scores, v, *, tile=64, product=np.matmul, exp=np.exp, weights_in=np.float32, fault=None):
    """`softmax(scores) @ v`, a tile of keys at a time, with a running maximum."""
    while scores.shape[-1] > tile * MAX_STEPS:
        tile *= 2
    first_peak = 0 if fault == "max_starts_at_zero" else -np.inf
    peak = np.full((*scores.shape[:-1], 1), first_peak, np.float32)
    total = np.zeros_like(peak)
    out = np.zeros(product_shape(scores, v), np.float32)
    for start in range(0, scores.shape[-1], tile):
        part = scores[..., start : start + tile]
        new_peak = np.maximum(peak, part.max(axis=-1, keepdims=True))
        shift = new_peak if fault == "masked_tile_gives_nan" else np.where(new_peak == -np.inf, 0, new_peak)
        rescale, weights = exp(peak - shift), exp(part - shift)
        total = total * rescale + weights.sum(axis=-1, keepdims=True)
        if fault != "accumulator_not_rescaled":
            out *= rescale
        out += product(rounded(weights, weights_in), v[..., start : start + tile, :])
        if fault == "accumulator_in_float16":
            out = rounded(out, np.float16)
        peak = new_peak
    return out * (1 / total)


def split_softmax(scores, v, *, span, product=np.matmul, fault=None):
    """`softmax(scores) @ v`: each span of keys on its own, and then a pass that combines them."""
    scores, v = np.moveaxis(chunked(scores, -1, span, -np.inf), -2, -3), chunked(v, -2, span)
    if fault == "only_32_splits_combined":
        scores, v = scores[..., :32, :, :], v[..., :32, :, :]
    peaks = scores.max(axis=-1, keepdims=True)
    shifts = peaks if fault == "masked_split_gives_nan" else np.where(peaks == -np.inf, 0, peaks)
    weights = np.exp(scores - shifts)
    totals, outs = weights.sum(axis=-1, keepdims=True), product(weights, v)
    shares = np.exp(peaks - peaks.max(axis=-3, keepdims=True))
    if fault == "splits_weighted_by_peak_alone":
        outs, totals = outs / totals, np.ones_like(totals)
    return (outs * shares).sum(axis=-3) / (totals * shares).sum(axis=-3)
