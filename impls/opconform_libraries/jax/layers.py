"""Products, convolution, normalisation and attention."""

from typing import Any

import jax.numpy as jnp
from jax import lax, nn

from opconform_libraries.jax import kernel
from opconform_libraries.onnx import Array
from opconform_libraries.onnx.translation import Ints, pad_pairs

_PADDINGS = {"VALID": "VALID", "SAME_UPPER": "SAME", "SAME_LOWER": "SAME_LOWER"}
_PLAIN_ATTENTION = (
    "Q.ndim == 4 and Q.shape[3] == V.shape[3] and Q.size > 0 and not outputs and softcap == 0"
    " and softmax_precision == None and attn_mask == None and past_key == None and nonpad_kv_seqlen == None"
    " and left_window_size == right_window_size == -1"
)

kernel("MatMul")(jnp.matmul)


@kernel("Einsum")
def einsum(*inputs: Array, equation: str) -> Array:
    return jnp.einsum(equation, *inputs)


@kernel("Conv", "B == None")
def convolve(
    x: Array, w: Array, b: None, *, auto_pad: str, group: int, pads: Ints | None, **given: Any
) -> Array:
    padding = _PADDINGS.get(auto_pad) or pad_pairs(pads, x.ndim - 2)
    strides = given["strides"] or (1,) * (x.ndim - 2)
    return lax.conv_general_dilated(
        x, w, strides, padding, None, given["dilations"], feature_group_count=group
    )


@kernel("LayerNormalization", "not outputs")
def layer_norm(x: Array, scale: Array, b: Array, *, axis: int, epsilon: float, **_: Any) -> Any:
    options: dict[str, Any] = {"epsilon": epsilon, "algorithm": "stable"}  # JAX's stubs lack the second.
    y = nn.standardize(x, tuple(range(axis % x.ndim, x.ndim)), **options) * scale
    return y if b is None else y + b, None, None


@kernel("Attention", _PLAIN_ATTENTION, ["float32", "float16", "bfloat16"])
def attention(q: Array, k: Array, v: Array, *_: None, is_causal: bool, scale: float | None, **__: Any) -> Any:
    y = nn.dot_product_attention(*(one.swapaxes(1, 2) for one in (q, k, v)), scale=scale, is_causal=is_causal)
    return y.swapaxes(1, 2), None, None, None
