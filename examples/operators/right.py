"""Right kernels, none of them written as its reference is.

opconform check softmax rms_norm sddmm --specs examples/operators --backend examples/operators/right.py
"""

import numpy as np

from opconform import Backend, Csr

backend = Backend("right")


def wide(x):
    return x.astype(np.promote_types(x.dtype, np.float32))


@backend.kernel("softmax", "dense")
def softmax(x):
    powers = np.exp(wide(x) - wide(x).max(axis=-1, keepdims=True))
    return (powers * (1 / powers.sum(axis=-1, keepdims=True))).astype(x.dtype)


@backend.kernel("softmax.backward", "dense", "dense", "dense")
def softmax_backward(out_grad, x, output, *, wrt):
    g, y = wide(out_grad), wide(output)
    return ((y * (g - (g * y).sum(axis=-1, keepdims=True))).astype(x.dtype),)


def inverse_rms(x, eps):
    return 1 / np.sqrt(np.vecdot(x, x)[..., None] / x.shape[-1] + eps)


@backend.kernel("rms_norm", "dense", "dense")
def rms_norm(x, weight, *, eps):
    return (wide(x) * inverse_rms(wide(x), eps)).astype(x.dtype) * weight


@backend.kernel("rms_norm.backward", "dense", "dense", "dense")
def rms_norm_backward(out_grad, x, weight, *, eps, wrt):
    g, row = wide(out_grad), wide(x)
    scale, weighted = inverse_rms(row, eps), g * wide(weight)
    x_grad = scale * weighted - row * scale**3 * np.mean(weighted * row, axis=-1, keepdims=True)
    weight_grad = (g * row * scale).reshape(-1, len(weight)).sum(axis=0)
    return tuple(grad.astype(x.dtype) if at in wrt else None for at, grad in enumerate([x_grad, weight_grad]))


@backend.kernel("sddmm", "csr", "dense", "dense")
def sddmm(mask, a, b):
    values = np.empty_like(mask.data)
    for row in np.flatnonzero(np.diff(mask.indptr)):
        stored = slice(mask.indptr[row], mask.indptr[row + 1])
        values[stored] = wide(mask.data[stored]) * (wide(a[row]) @ wide(b[:, mask.indices[stored]]))
    return Csr(values, mask.indices, mask.indptr, mask.shape)
