"""References of pieces of models."""

import numpy as np


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def attention(q, k, v):
    return softmax(q @ k.mT / q.shape[-1] ** 0.5) @ v


def attention_block(x, wq, wk, wv, wo):
    return attention(x @ wq, x @ wk, x @ wv) @ wo


def mlp(x, up, down):
    return gelu(x @ up) @ down


def transformer_block(x, wq, wk, wv, wo, up, down):
    x = x + attention_block(layer_norm(x), wq, wk, wv, wo)
    return x + mlp(layer_norm(x), up, down)


def to_tf32(x):
    return (np.ascontiguousarray(x).view(np.uint32) + 0x1000 & 0xFFFFE000).view(np.float32)
