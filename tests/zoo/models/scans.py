"""Prefix sums and recurrences."""

import numpy as np

from zoo.models.attention_parts import chunked, rounded, truncated, widen
from zoo.models.registry import model_kernel


def shifted(x, by=1, fill=0):
    """Each row moved to the right."""
    out = np.full_like(x, fill)
    out[..., by:] = x[..., :-by]
    return out


def joined(chunks, length):
    *rows, count, size = chunks.shape
    return chunks.reshape(*rows, count * size)[..., :length].copy()


def cumsum(x):
    return np.cumsum(x, axis=-1)


@model_kernel(
    cumsum,
    faults={
        "carry_of_previous_block_only": "size",
        "offsets_by_subtraction": "non-finite",
        "second_level_of_256_blocks": "capacity",
    },
    inputs={"x": "b n"},
)
def block_cumsum(x, *, fault):
    local = chunked(x, -1, 256)
    for step in 2 ** np.arange(8):
        local = local + shifted(local, step)
    totals = local[..., -1]
    offsets = shifted(np.cumsum(totals, axis=-1))
    if fault == "carry_of_previous_block_only":
        offsets = shifted(totals)
    if fault == "offsets_by_subtraction":
        offsets = np.cumsum(totals, axis=-1, dtype=np.float64) - totals
    if fault == "second_level_of_256_blocks":
        offsets = joined(np.cumsum(chunked(shifted(totals), -1, 256), axis=-1), totals.shape[-1])
    return joined(local + offsets[..., None], x.shape[-1]).astype(x.dtype)


@model_kernel(
    cumsum,
    faults={"triangle_spreads_nan_backwards": "non-finite", "carry_in_16_bits": "precision"},
    inputs={"x": "b n"},
    dtypes=["float16", "bfloat16"],
)
def tensor_core_cumsum(x, *, fault):
    tiles = chunked(chunked(x.astype(np.float64), -1, 16), -2, 16)
    local = tiles @ np.tri(16).T if fault == "triangle_spreads_nan_backwards" else np.cumsum(tiles, axis=-1)
    carry = np.zeros((*local.shape[:2], 1))
    for block in range(16):
        local[:, :, block] = truncated(local[:, :, block] + carry)
        carry = local[:, :, block, -1:]
    local = local.astype(np.float32).reshape(*local.shape[:2], 256)
    offsets = shifted(np.cumsum(local[..., -1], axis=-1))
    if fault == "carry_in_16_bits":
        offsets = rounded(offsets, x.dtype)
    return joined(local + offsets[..., None], x.shape[-1]).astype(x.dtype)


def masked_suffix_sum(x, keep):
    return np.cumsum(np.where(keep[:, None], x, 0)[::-1], axis=0)[::-1]


@model_kernel(
    masked_suffix_sum,
    faults={
        "mask_multiplied": "non-finite",
        "total_minus_prefix": "precision",
        "grid_of_1024_columns": "launch",
    },
    inputs={"x": "n c", "keep": {"shape": "n", "dtype": "bool"}},
)
def sequential_suffix_sum(x, keep, *, fault):
    terms = x * keep[:, None] if fault == "mask_multiplied" else np.where(keep[:, None], x, 0)
    if fault == "total_minus_prefix":
        prefix = np.cumsum(terms, axis=0)
        return prefix[-1:] - prefix + terms
    out = np.cumsum(terms[::-1], axis=0)[::-1].copy()
    if fault == "grid_of_1024_columns":
        out[:, 1024:] = 0
    return out


def recurrence(decay, x, initial):
    state, states = initial, []
    for step in range(x.shape[-1]):
        state = decay[..., step] * state + x[..., step]
        states.append(state)
    return np.stack(states, axis=-1)


@model_kernel(
    recurrence,
    faults={
        "initial_state_ignored": "parameter",
        "state_in_16_bits": "precision",
        "decay_floored": "sentinel",
    },
    inputs={"decay": {"shape": "b 64 t", "domain": [0, 1]}, "x": "b 64 t", "initial": "b 64"},
    when="t > 0 and t <= 1024",
    dtypes=["bfloat16"],
)
def sequential_recurrence(decay, x, initial, *, fault):
    out = np.empty(x.shape, x.dtype)
    decay, x, state = widen(decay, x, initial)
    if fault == "initial_state_ignored":
        state = np.zeros_like(state)
    if fault == "decay_floored":
        decay = np.maximum(decay, 1e-4)
    for step in range(x.shape[-1]):
        state = decay[..., step] * state + x[..., step]
        out[..., step] = state
        if fault == "state_in_16_bits":
            state = rounded(state, out.dtype)
    return out


@model_kernel(
    recurrence,
    faults={"carry_skips_older_chunks": "size", "divides_by_running_decay": "non-finite"},
    inputs={"decay": {"shape": "c t", "domain": [0, 1]}, "x": "c t", "initial": "c"},
    when="t > 0 and t <= 1024",
)
def chunked_recurrence(decay, x, initial, *, fault):
    # A product of decays that underflows would turn an infinite state into NaN.
    if np.isinf(x).any() or np.isinf(initial).any():
        return recurrence(decay, x, initial)
    length = x.shape[-1]
    decay, x = chunked(decay, -1, 32, 1), chunked(x, -1, 32)
    gains = decay.prod(axis=-1, dtype=np.float64)
    ends = recurrence(decay, x.astype(np.float64), 0)[..., -1]
    if fault == "carry_skips_older_chunks":
        gains[:, 1:] = 0
    starts = shifted(recurrence(gains, ends, initial)).astype(np.float32)
    starts[:, 0] = initial
    if fault == "divides_by_running_decay":
        running = np.cumprod(decay, axis=-1)
        return joined(running * (starts[..., None] + np.cumsum(x / running, axis=-1)), length)
    return joined(recurrence(decay, x, starts), length)


def logcumsumexp(x):
    earlier = np.tri(x.shape[-1], dtype=bool)
    return np.logaddexp.reduce(np.where(earlier, x[:, None, :], -np.inf), axis=-1)


@model_kernel(
    logcumsumexp,
    faults={
        "shifted_by_row_maximum": "non-finite",
        "two_masked_give_nan": "mask",
        "seven_steps_at_most": "size",
    },
    inputs={"x": "b n"},
    when="n > 0 and n <= 512",
)
def doubling_logcumsumexp(x, *, fault):
    if fault == "shifted_by_row_maximum":
        peak = x.max(axis=-1, keepdims=True)
        peak = np.where(np.isfinite(peak), peak, 0)
        return np.log(np.cumsum(np.exp(x - peak), axis=-1)) + peak
    out, steps = x.copy(), (x.shape[-1] - 1).bit_length()
    for step in 2 ** np.arange(min(steps, 7) if fault == "seven_steps_at_most" else steps):
        low, high = np.minimum(out[:, :-step], out[:, step:]), np.maximum(out[:, :-step], out[:, step:])
        settled = high == np.inf if fault == "two_masked_give_nan" else np.isinf(high)
        out[:, step:] = np.where(settled, high, high + np.log1p(np.exp(low - high)))
    return out
