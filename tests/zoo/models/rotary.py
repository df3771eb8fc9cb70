"""Rotary position embeddings, with the cosines and sines as inputs."""

import numpy as np

from zoo.models.attention_parts import as_if_contiguous, rounded, widen
from zoo.models.registry import model_kernel


def rotate_halves(x, cos, sin):
    half = x.shape[-1] // 2
    first, second = x[..., :half], x[..., half:]
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


@model_kernel(
    rotate_halves,
    faults={
        "second_half_reads_new_first": "formula",
        "products_in_16_bits": "precision",
        "grid_of_4096_positions": "launch",
        "input_read_as_contiguous": "stride",
    },
    inputs={"x": "b h s 128", "cos": "s 64", "sin": "s 64"},
    dtypes=["bfloat16", "float16"],
)
def rotary_halves(x, cos, sin, *, fault):
    dtype = x.dtype
    if fault == "input_read_as_contiguous":
        x = as_if_contiguous(x)
    first, second, cos, sin = widen(x[..., :64], x[..., 64:], cos, sin)

    def times(a, b):
        return rounded(a * b, dtype) if fault == "products_in_16_bits" else a * b

    new_first = times(first, cos) - times(second, sin)
    partner = new_first if fault == "second_half_reads_new_first" else first
    out = np.concatenate([new_first, times(second, cos) + times(partner, sin)], axis=-1).astype(dtype)
    if fault == "grid_of_4096_positions":
        out[:, :, 4096:] = x[:, :, 4096:]
    return out


def rotate_pairs(x, cos, sin):
    even, odd = x[..., 0::2], x[..., 1::2]
    return np.stack([even * cos - odd * sin, odd * cos + even * sin], axis=-1).reshape(x.shape)


@model_kernel(
    rotate_pairs,
    faults={"rotates_backwards": "formula", "tail_of_vector_not_rotated": "size"},
    inputs={"x": "h s 2*p", "cos": "s p", "sin": "s p"},
)
def rotary_interleaved(x, cos, sin, *, fault):
    if fault == "rotates_backwards":
        sin = -sin
    even, odd = x[..., 0::2], x[..., 1::2]
    out = np.empty(x.shape, x.dtype)
    # A product of two float32 values is exact in float64, which makes these fused multiply-adds.
    out[..., 0::2] = even.astype(np.float64) * cos - odd * sin
    out[..., 1::2] = odd.astype(np.float64) * cos + even * sin
    if fault == "tail_of_vector_not_rotated" and x.shape[-1] > 8:
        whole = x.shape[-1] // 8 * 8
        out[..., whole:] = x[..., whole:]
    return out


def rotate_at_positions(x, cos, sin, positions):
    turned = rotate_halves(x[..., :32], cos[positions][:, None], sin[positions][:, None])
    return np.concatenate([turned, x[..., 32:]], axis=-1)


@model_kernel(
    rotate_at_positions,
    faults={"positions_in_16_bit_floats": "index", "positions_assumed_consecutive": "index"},
    inputs={
        "x": "n h 128",
        "cos": {"shape": "c 16", "dtype": "float32"},
        "sin": {"shape": "c 16", "dtype": "float32"},
        "positions": {"shape": "n", "index_into": "c"},
    },
    when="c > 0",
    dtypes=["bfloat16"],
)
def partial_rotary_from_cache(x, cos, sin, positions, *, fault):
    if fault == "positions_in_16_bit_floats":
        positions = np.minimum(rounded(positions, x.dtype).astype(np.int64), len(cos) - 1)
    if fault == "positions_assumed_consecutive":
        positions = (positions[:1] + np.arange(len(positions))) % len(cos)
    first, second = widen(x[..., :16], x[..., 16:32])
    cos, sin = cos[positions, None], sin[positions, None]
    out = x.copy()
    out[..., :16] = first * cos - second * sin
    out[..., 16:32] = first * sin + second * cos
    return out
