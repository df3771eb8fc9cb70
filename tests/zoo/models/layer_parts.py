"""Loads, sums and matrix products that the norms, MLPs and losses share."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

F32 = np.float32
LOG2_E = F32(1.4426950408889634)
LN_2 = F32(0.6931471805599453)

# Clearing the low 29 bits of a float64 truncates it to the 24 significant bits of a float32.
FLOAT32_BITS = np.int64(-1 << 29)


def widen(*arrays):
    """Contiguous float32 copies."""
    return [array.astype(F32, order="C") for array in arrays]


def round_to(x, dtype):
    return x.astype(dtype).astype(F32)


def round_to_tf32(x):
    bits = x.view(np.uint32)
    rounded = ((bits + np.uint32(0x1000)) & np.uint32(0xFFFFE000)).view(F32)
    return np.where(np.isfinite(rounded), rounded, x)


def read_as_contiguous(x):
    """What a kernel that ignores strides loads, without leaving the memory that `x` spans."""
    if x.size == 0:
        return x
    forward = x[tuple(slice(None, None, -1 if stride < 0 else 1) for stride in x.strides)]
    span = sum((length - 1) * stride for length, stride in zip(x.shape, forward.strides, strict=True))
    if span < (x.size - 1) * x.itemsize:
        return x
    return as_strided(forward, (x.size,), (x.itemsize,), writeable=False).reshape(x.shape)


def tiles(x, width, fill=0):
    """Cut the last axis into tiles of at most `width`, and pad the last tile with `fill`."""
    *leading, length = x.shape
    width = min(width, max(length, 1))
    count = -(-length // width)
    padded = np.full((*leading, count * width), fill, x.dtype)
    padded[..., :length] = x
    return padded.reshape(*leading, count, width)


def sequential_sum(x):
    """Add along the last axis from left to right, in the type of `x`."""
    if x.shape[-1] == 0:
        return np.zeros(x.shape[:-1], x.dtype)
    return np.cumsum(x, axis=-1, dtype=x.dtype)[..., -1]


def lane_sum(x, lanes=32):
    """Each lane adds every `lanes`-th element of the last axis, and a tree adds the lanes."""
    partial = sequential_sum(tiles(x, lanes).swapaxes(-1, -2))
    while partial.shape[-1] > 1:
        partial = tiles(partial, 2).sum(axis=-1)
    return partial[..., 0]


def tensor_core_matmul(a, b, block, accumulator=None):
    """Add `block` products at a time, and truncate the float32 accumulator toward zero after each block.

    With `accumulator`, the running sum is rounded to that type as well.
    """
    a, b = a.astype(np.float64), b.astype(np.float64)
    out = np.empty((a.shape[0], b.shape[1]), F32)
    rows = max(64, 2**17 // max(b.shape[1], 1))
    for top in range(0, a.shape[0], rows):
        strip = a[top : top + rows]
        total = np.zeros((len(strip), b.shape[1]))
        bits = total.view(np.int64)
        for k in range(0, a.shape[1], block):
            total += strip[:, k : k + block] @ b[k : k + block]
            bits &= FLOAT32_BITS
            if accumulator is not None:
                total[...] = total.astype(accumulator)
        out[top : top + rows] = total
    return out


def fast_exp(x):
    return np.exp2(x * LOG2_E)


def rsqrt(x):
    return 1 / np.sqrt(x)


def sigmoid(x):
    small = fast_exp(-np.abs(x))
    return np.where(x < 0, small, F32(1)) * (1 / (1 + small))
