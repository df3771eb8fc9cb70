"""Attention, and the rotary embedding."""

from typing import Any

import torch
from torch.nn import functional

from opconform_libraries.torch.onnx import kernel
from opconform_libraries.torch.tensors import Tensor

_PLAIN = (
    "Q.ndim == 4 and not outputs and softcap == 0 and softmax_precision == None"
    " and past_key == None and nonpad_kv_seqlen == None and left_window_size == right_window_size == -1"
    " and (attn_mask == None or (not is_causal and attn_mask.ndim > 1 and attn_mask.shape[-1] == K.shape[2]"
    " and attn_mask.dtype in ('bool', Q.dtype)))"
)


@kernel("Attention", _PLAIN)
def attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor, *_: None, is_causal: bool, scale: float | None, **__: Any
) -> tuple[Tensor, None, None, None]:
    is_grouped = q.shape[1] != k.shape[1]
    y = functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=is_causal, scale=scale, enable_gqa=is_grouped
    )
    return y, None, None, None


@kernel("RotaryEmbedding")
def rotary_embedding(
    x: Tensor, cos: Tensor, sin: Tensor, position_ids: Tensor, *, num_heads: int | None, **options: Any
) -> Tensor:
    return torch.onnx.ops.rotary_embedding(x, cos, sin, position_ids, num_heads=num_heads or 0, **options)
