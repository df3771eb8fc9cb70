"""Attention, and the rotary embedding of positions."""

from collections.abc import Mapping

import numpy as np

from opconform import may_round
from opconform.definitions.estimates import any_of, computed_in, plain, rounded_to
from opconform.definitions.normalization import softmax
from opconform.definitions.padding import pad
from opconform_reference.sparse import Array


def _in_heads(x: Array, heads: int | None) -> Array:
    """As (batch, heads, sequence, head size)."""
    if x.ndim == 4:
        return x
    assert heads is not None
    return x.reshape(*x.shape[:2], heads, x.shape[2] // heads).transpose(0, 2, 1, 3)


def _with_rank(x: Array, rank: int) -> Array:
    """The inverse of `_in_heads`."""
    batch, heads, length, size = x.shape
    return x if rank == 4 else x.transpose(0, 2, 1, 3).reshape(batch, length, heads * size)


def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None,
    past_key: Array | None,
    past_value: Array | None,
    key_counts: Array | None,
    *,
    q_num_heads: int | None,
    kv_num_heads: int | None,
    scale: float | None,
    softcap: float,
    is_causal: bool,
    left_window_size: int,
    right_window_size: int,
    softmax_precision: str | None,
    qk_matmul_output_mode: int,
    dtypes: Mapping[str, str],
) -> tuple[Array, Array, Array, Array]:
    rank, q, k, v = q.ndim, _in_heads(q, q_num_heads), _in_heads(k, kv_num_heads), _in_heads(v, kv_num_heads)
    first = 0
    if past_key is not None and past_value is not None:
        first, k, v = past_key.shape[2], np.concatenate([past_key, k], 2), np.concatenate([past_value, v], 2)
    hidden = _hidden(
        q.shape[2], k.shape[2], first, key_counts, left_window_size, 0 if is_causal else right_window_size
    )
    bias = _bias(q, hidden, mask)
    shared = np.arange(q.shape[1]) // (q.shape[1] // k.shape[1])
    # The standard takes this root in float32 whatever the type, and scales each operand by it.
    root = np.sqrt(1 / np.sqrt(any_of(q, np.asarray(q.shape[3], plain(q).dtype))) if scale is None else scale)
    root = may_round(rounded_to(root, "float32"))
    scores = may_round(may_round(q * root) @ may_round(k * root)[:, shared].mT)
    capped = (
        may_round(softcap * may_round(np.tanh(may_round(scores / softcap)))) if plain(softcap) else scores
    )
    biased = capped if bias is None else capped + bias
    if mask is not None and dtypes["attn_mask"] != "bool":
        biased = may_round(biased)
    (weights,) = computed_in(softmax_precision or dtypes["Q"], lambda x: (softmax(x, -1),), biased)
    if bias is not None:
        weights = np.where((plain(bias) == -np.inf).all(-1, keepdims=True), 0, weights)
    y = may_round(weights) @ v[:, shared]
    return _with_rank(y, rank), k, v, (scores, capped, biased, weights)[qk_matmul_output_mode]


def _hidden(queries: int, keys: int, first: int, counts: Array | None, left: int, right: int) -> Array:
    """The keys that each query cannot see. The queries start at `first`, or end at the last valid key."""
    places = np.arange(keys)
    valid = keys if counts is None else np.asarray(counts).reshape(-1, 1, 1, 1)
    ahead = places - np.arange(queries)[:, None] - (first if counts is None else valid - queries)
    return (places >= valid) | ((left >= 0) & (ahead < -left)) | ((right >= 0) & (ahead > right))


def _bias(like: Array, hidden: Array, mask: Array | None) -> Array | None:
    """What is added to the scores. A mask that is too short hides the last keys."""
    missing = [(0, 0 if mask is None else hidden.shape[-1] - mask.shape[-1])]
    if mask is not None and mask.dtype.kind != "b":
        return pad(mask, missing, -np.inf) + _bias_of(like, hidden)
    hidden = hidden if mask is None else hidden | ~pad(np.asarray(mask), missing, False)
    return _bias_of(like, hidden) if hidden.any() else None


def _bias_of(like: Array, hidden: Array) -> Array:
    return np.where(hidden, -np.inf, np.zeros_like(like, shape=()))


def mask_fits(mask: tuple[int, ...], scores: tuple[int, ...]) -> bool:
    pairs = zip(mask[-2::-1], scores[-2::-1], strict=False)
    return len(mask) <= len(scores) and mask[-1] <= scores[-1] and all(own in (1, n) for own, n in pairs)


def with_valid_counts(*inputs: Array) -> tuple[Array, ...]:
    _, k, _, mask, _, _, counts = inputs
    most = k.shape[-2] if mask is None else min(k.shape[-2], mask.shape[-1])
    return *inputs[:-1], None if counts is None else counts % (most + 1)


def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    position_ids: Array | None,
    interleaved: bool,
    num_heads: int | None,
) -> Array:
    heads, half = _in_heads(x, num_heads), cos.shape[-1]
    cos, sin = ((table if position_ids is None else table[position_ids])[:, None] for table in (cos, sin))
    firsts, seconds = (
        (slice(0, 2 * half, 2), slice(1, 2 * half, 2))
        if interleaved
        else (slice(half), slice(half, 2 * half))
    )
    a, b, y = heads[..., firsts], heads[..., seconds], heads.copy()
    y[..., firsts] = may_round(cos * a) - may_round(sin * b)
    y[..., seconds] = may_round(sin * a) + may_round(cos * b)
    return _with_rank(y, x.ndim)
