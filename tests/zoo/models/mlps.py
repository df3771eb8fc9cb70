"""Feed-forward blocks and their gated activations."""

import numpy as np
from ml_dtypes import bfloat16
from scipy.special import erf

import opconform
from zoo.models.layer_parts import (
    F32,
    fast_exp,
    read_as_contiguous,
    round_to,
    round_to_tf32,
    sigmoid,
    tensor_core_matmul,
    widen,
)
from zoo.models.registry import model_kernel

GELU_MLP_INPUTS = {"x": "n 256", "w1": "256 1024", "b1": "1024", "w2": "1024 256", "b2": "256"}


def gelu(x):
    return 0.5 * x * (1 + erf(x / 2**0.5))


def tanh_gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))


def silu(x):
    return x / (1 + np.exp(-x))


def _gelu_by_erf(x):
    return F32(0.5) * x * (1 + erf(x * F32(0.7071067811865476)))


def _tanh_argument(x, cubic=0.044715):
    return x * (F32(0.7978845608028654) + F32(0.7978845608028654 * cubic) * x * x)


def _gelu_by_tanh(x, cubic=0.044715):
    return F32(0.5) * x * (1 + np.tanh(_tanh_argument(x, cubic)))


def gelu_mlp(x, w1, b1, w2, b2):
    return gelu(x @ w1 + b1) @ w2 + b2


@model_kernel(
    gelu_mlp,
    faults={
        "relu_for_gelu": "saturation",
        "tanh_for_erf": "formula",
        "bias_in_every_split": "parameter",
        "tf32_operands": "precision",
    },
    inputs=GELU_MLP_INPUTS,
)
def gelu_mlp_split_k(x, w1, b1, w2, b2, *, fault):
    def product(a, b):
        return round_to_tf32(a) @ round_to_tf32(b) if fault == "tf32_operands" else a @ b

    x, w1, w2 = widen(x, w1, w2)
    activations = {"relu_for_gelu": lambda z: np.maximum(z, 0), "tanh_for_erf": _gelu_by_tanh}
    hidden = activations.get(fault, _gelu_by_erf)(product(x, w1) + b1)
    # Only small batches leave enough of the device idle to split the second product.
    split = 256 if len(x) <= 16 else 1024
    out = np.zeros((len(x), 256), F32)
    for k in range(0, 1024, split):
        partial = product(hidden[:, k : k + split], w2[k : k + split])
        out += partial + b2 if k == 0 or fault == "bias_in_every_split" else partial
    return out


def tanh_gelu_mlp(x, w1, b1, w2, b2):
    return opconform.may_round(tanh_gelu(x @ w1 + b1)) @ w2 + b2


@model_kernel(
    tanh_gelu_mlp,
    faults={
        "tanh_overflows": "non-finite",
        "quick_gelu": "formula",
        "float16_accumulator": "precision",
        "last_tile_without_bias": "size",
    },
    inputs=GELU_MLP_INPUTS,
    dtypes=["float16"],
)
def gelu_mlp_tensor_cores(x, w1, b1, w2, b2, *, fault):
    b1, b2 = widen(b1, b2)
    accumulator = np.float16 if fault == "float16_accumulator" else None
    z = tensor_core_matmul(x, w1, 16, accumulator) + b1
    if fault == "tanh_overflows":
        grown = fast_exp(2 * _tanh_argument(z))
        hidden = F32(0.5) * z * (1 + (grown - 1) / (grown + 1))
    else:
        hidden = z * sigmoid(F32(1.702) * z) if fault == "quick_gelu" else _gelu_by_tanh(z)
    out = tensor_core_matmul(hidden.astype(x.dtype), w2, 16, accumulator)
    rows = len(x) // 128 * 128 if fault == "last_tile_without_bias" and len(x) > 128 else len(x)
    out[:rows] += b2
    return out.astype(x.dtype)


def swiglu_mlp(x, w_gate, w_up, w_down):
    gate, up = opconform.may_round(x @ w_gate), opconform.may_round(x @ w_up)
    return opconform.may_round(silu(gate) * up) @ w_down


@model_kernel(
    swiglu_mlp,
    faults={"gate_and_up_swapped": "formula", "hidden_tail_dropped": "size", "down_read_packed": "stride"},
    inputs={"x": "n 128", "w_gate": "128 h", "w_up": "128 h", "w_down": "h 128"},
    when="h <= 32768",
    dtypes=["bfloat16"],
)
def swiglu_mlp_tensor_cores(x, w_gate, w_up, w_down, *, fault):
    gate, up = (round_to(tensor_core_matmul(x, w, 32), x.dtype) for w in (w_gate, w_up))
    if fault == "gate_and_up_swapped":
        gate, up = up, gate
    hidden = (gate * sigmoid(gate) * up).astype(x.dtype)
    if fault == "down_read_packed":
        w_down = read_as_contiguous(w_down)
    depth = len(w_down)
    if fault == "hidden_tail_dropped" and depth > 64:
        depth -= depth % 8
    return tensor_core_matmul(hidden[:, :depth], w_down[:depth], 32).astype(x.dtype)


def geglu_projection(x, w_gate, w_up):
    return tanh_gelu(x @ w_gate) * (x @ w_up)


@model_kernel(
    geglu_projection,
    faults={"cubic_term_left_out": "saturation", "bfloat16_operands": "precision"},
    inputs={"x": "n 192", "w_gate": "192 512", "w_up": "192 512"},
    precision="tf32",
)
def geglu_tf32(x, w_gate, w_up, *, fault):
    x, w_gate, w_up = (
        round_to(operand, bfloat16) if fault == "bfloat16_operands" else round_to_tf32(operand)
        for operand in widen(x, w_gate, w_up)
    )
    gate, up = tensor_core_matmul(x, w_gate, 8), tensor_core_matmul(x, w_up, 8)
    return _gelu_by_tanh(gate, 0 if fault == "cubic_term_left_out" else 0.044715) * up


def squared_relu_mlp(x, w1, w2):
    return x + np.maximum(x @ w1, 0) ** 2 @ w2


def _sequential_matmul(a, b):
    out = np.zeros((b.shape[1], len(a)), F32)
    for column, row in zip(np.ascontiguousarray(a.T), b, strict=True):
        out += row[:, None] * column
    return out.T


@model_kernel(
    squared_relu_mlp,
    faults={"relu_drops_nan": "non-finite"},
    inputs={"x": "n 64", "w1": "64 256", "w2": "256 64"},
)
def squared_relu_mlp_sequential(x, w1, w2, *, fault):
    maximum = np.fmax if fault == "relu_drops_nan" else np.maximum
    out = np.empty(x.shape, F32)
    for top in range(0, len(x), 4096):
        strip = x[top : top + 4096]
        hidden = maximum(_sequential_matmul(strip, w1), 0)
        out[top : top + 4096] = strip + _sequential_matmul(hidden * hidden, w2)
    return out


def silu_and_multiply(x):
    half = x.shape[1] // 2
    return silu(x[:, :half]) * x[:, half:]


@model_kernel(
    silu_and_multiply,
    faults={"sigmoid_overflows": "non-finite", "one_pass_of_the_block": "launch", "up_aligned_down": "index"},
    inputs={"x": "n 2*h"},
    dtypes=["float32", "bfloat16"],
)
def swiglu_packed(x, *, fault):
    (values,) = widen(x)
    half = x.shape[1] // 2
    start = half // 8 * 8 if fault == "up_aligned_down" and half >= 8 else half
    gate, up = values[:, :half], values[:, start : start + half]
    opening = fast_exp(gate) / (1 + fast_exp(gate)) if fault == "sigmoid_overflows" else sigmoid(gate)
    out = (gate * opening * up).astype(x.dtype)
    if fault == "one_pass_of_the_block":
        out[:, 1024 * 8 :] = 0
    return out


def clamped_swiglu(x, alpha, limit):
    gate, up = np.minimum(x[:, 0::2], limit), np.clip(x[:, 1::2], -limit, limit)
    return gate / (1 + np.exp(-alpha * gate)) * (up + 1)


@model_kernel(
    clamped_swiglu,
    faults={"gate_clamped_below": "saturation", "limit_fixed": "sentinel", "clamp_after_offset": "formula"},
    inputs={"x": "n 2*h"},
    attrs={"alpha": 1.702, "limit": [7.0, 10.0]},
    dtypes=["bfloat16", "float32"],
)
def swiglu_clamped(x, *, alpha, limit, fault):
    gate, up = widen(x[:, 0::2], x[:, 1::2])
    limit = F32(7 if fault == "limit_fixed" else limit)
    gate = np.clip(gate, -limit if fault == "gate_clamped_below" else None, limit)
    up = np.clip(up + 1, -limit, limit) if fault == "clamp_after_offset" else np.clip(up, -limit, limit) + 1
    return (gate * sigmoid(F32(alpha) * gate) * up).astype(x.dtype)


def geglu(gate, up):
    return gelu(gate) * up


@model_kernel(
    geglu,
    faults={"relu_beyond_three": "saturation"},
    inputs={"gate": "n 3072", "up": "n 3072"},
    dtypes=["float16"],
    precision="stepwise",
)
def geglu_eager(gate, up, *, fault):
    z, factor = widen(gate, up)
    activated = _gelu_by_erf(z)
    if fault == "relu_beyond_three":
        activated = np.where(np.abs(z) > 3, np.maximum(z, 0), activated)
    return (round_to(activated, gate.dtype) * factor).astype(gate.dtype)
