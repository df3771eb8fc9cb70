"""ONNX's Attention, without a cap on the scores and without the scores as an output."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from opconform_numba import allocation, backend
from opconform_numba.arrays import Array, DType, Shape, compute_dtype
from opconform_numba.loops.attending import BLOCK, LONGEST_HEAD, in_blocks, row_by_row
from opconform_numba.requests import FRESH
from opconform_numba.threads import evenly, run

_ENDLESS = 1 << 60
_SERVED = (
    "softcap == 0 and 'qk_matmul_output' not in outputs and softmax_precision != 'float64'"
    f" and e <= {LONGEST_HEAD} and V.shape[-1] // (kv_num_heads if V.ndim == 3 else 1) <= {LONGEST_HEAD}"
)


def _in_heads(x: Array, heads: int) -> Array:
    """As (batch, heads, sequence, head size)."""
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)


def _windows(shape: Shape, first: Any, valid: Any, left: int, right: int) -> tuple[Array, Array]:
    """Where the keys that each query sees start and end. The queries stand at the keys from `first` on."""
    (firsts, ends), places = np.zeros((2, *shape), np.int64), np.arange(shape[2]) + first
    if left >= 0:
        firsts[...] = np.maximum(places - min(left, _ENDLESS), 0)
    ends[...] = valid if right < 0 else np.minimum(places + min(right, _ENDLESS) + 1, valid)
    return firsts, ends


def _bias(mask: Array | None, shape: Shape, dtype: DType) -> tuple[Array, Array]:
    """Where each query's numbers start, and the numbers."""
    if mask is None:
        return np.empty(0, np.int64), np.empty(0, dtype)
    starts = np.arange(math.prod(mask.shape[:-1])).reshape(mask.shape[:-1]) * mask.shape[-1]
    bias = np.where(mask, dtype.type(0), dtype.type(-np.inf)) if mask.dtype == bool else mask
    return np.broadcast_to(starts, shape), bias.astype(dtype, copy=False)


@backend.kernel("onnx:Attention", "dense...", when=_SERVED)
def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None,
    past_key: Array | None,
    past_value: Array | None,
    key_counts: Array | None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    scale: float | None,
    is_causal: bool,
    left_window_size: int,
    right_window_size: int,
    outputs: Collection[str],
    **_: Any,
) -> tuple[Array | None, ...]:
    rank, q, k, v = q.ndim, _in_heads(q, q_num_heads), _in_heads(k, kv_num_heads), _in_heads(v, kv_num_heads)
    shape, first = q.shape[:3], 0
    if past_key is not None:
        first, k, v = past_key.shape[2], np.concatenate([past_key, k], 2), np.concatenate([past_value, v], 2)
    valid = k.shape[2] if mask is None else mask.shape[-1]
    if key_counts is not None:
        first, valid = key_counts[:, None, None] - shape[2], np.minimum(key_counts[:, None, None], valid)
    windows = _windows(shape, first, valid, left_window_size, 0 if is_causal else right_window_size)
    seen = *windows, *_bias(mask, shape, compute_dtype(q.dtype))
    y = _attend(q, k, v, seen, q.shape[3] ** -0.5 if scale is None else scale)
    if rank == 3:
        y = np.ascontiguousarray(y.swapaxes(1, 2)).reshape(shape[0], shape[2], shape[1] * v.shape[3])
    present = (k.copy(), v.copy()) if past_key is None and "present_key" in outputs else (k, v)
    return y, *(present if "present_key" in outputs else (None, None)), None


def _attend(q: Array, k: Array, v: Array, seen: tuple[Array, ...], scale: float) -> Array:
    y, heads = allocation.empty((*q.shape[:3], v.shape[3]), q.dtype), k.shape[0] * k.shape[1]
    if not y.size:
        return y
    rows, work = q.shape[1] // k.shape[1] * q.shape[2], y.size * k.shape[2] // 4
    sizes = rows, k.shape[2], k.shape[3], v.shape[3]
    if 2 * rows < BLOCK:
        run(row_by_row, evenly(heads, work), (y, q, k, v), seen, sizes, scale)
    else:
        wide = [FRESH.deliver(one, compute_dtype(q.dtype)) for one in (k, v)]
        run(in_blocks, evenly(heads * -(-rows // BLOCK), work), (y, q, *wide), seen, sizes, scale)
    return y
