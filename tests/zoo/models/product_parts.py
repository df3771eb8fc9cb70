"""The ways in which hardware accumulates a matrix product, and the activations that follow one."""

import numpy as np
from scipy.special import erf


def widen(*arrays):
    return [array.astype(np.float32, order="C") for array in arrays]


def round_through(x, dtype):
    return x.astype(dtype).astype(np.float32)


def read_as_contiguous(x):
    """What a kernel that ignores strides sees: the elements in the order of their addresses."""
    forward = x[tuple(slice(None, None, -1 if stride < 0 else 1) for stride in x.strides)]
    return forward.ravel(order="K").reshape(x.shape)


def to_tf32(x):
    bits, kept = x.view(np.uint32), np.uint32(0xFFFFE000)
    nearest = ((bits + np.uint32(0x1000)) & kept).view(np.float32)
    truncated = (bits & kept).view(np.float32)
    return np.where(np.isfinite(x), np.where(np.isfinite(nearest), nearest, truncated), x)


def truncate_to_float32(exact):
    nearest = exact.astype(np.float32)
    rounded_away = (np.abs(nearest) > np.abs(exact)) & np.isfinite(nearest)
    return (nearest.view(np.int32) - rounded_away).view(np.float32)


def sequential_matmul(a, b):
    """One float32 accumulator for each output, which takes the terms in order."""
    total = np.zeros((len(a), b.shape[1]), np.float32)
    if len(b) <= 1024:
        for column, row in zip(np.ascontiguousarray(a.T), b, strict=True):
            total += column[:, None] * row
        return total
    step = max(256, 2**18 // max(total.size, 1))
    for start in range(0, len(b), step):
        terms = a[:, None, start : start + step] * b[start : start + step].T
        terms[..., 0] += total
        total = np.cumsum(terms, axis=-1)[..., -1]
    return total


def tensor_core_matmul(a, b, block, accumulator=np.float32):
    """Each block of terms is added exactly, and the accumulator is then truncated toward zero."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    total = np.zeros((*a.shape[:-1], b.shape[-1]), np.float32)
    for start in range(0, a.shape[-1], block):
        total = truncate_to_float32(total + a[..., start : start + block] @ b[..., start : start + block, :])
        if accumulator != np.float32:
            total = round_through(total, accumulator)
    return total


def split_operands(a, b, length):
    """Cut the inner axis into slices of `length`, filled with zeros, along a new first axis."""
    count = max(1, -(-len(b) // length))
    fill = count * length - len(b)
    a = np.pad(a, ((0, 0), (0, fill))).reshape(len(a), count, length)
    b = np.pad(b, ((0, fill), (0, 0))).reshape(count, length, b.shape[1])
    return a.transpose(1, 0, 2), b


def combine_in_order(partials):
    return np.cumsum(partials, axis=0)[-1]


def sigmoid(x):
    decay = np.exp(-np.abs(x))
    return np.where(x >= 0, 1, decay) * (1 / (1 + decay))


def gelu(x):
    return 0.5 * x * (1 + erf(x * 0.7071067811865476))


def tanh_gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))
