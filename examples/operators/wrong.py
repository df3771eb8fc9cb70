"""Wrong kernels. On a few random float32 inputs, `allclose` passes each of the forward ones."""

import numpy as np

from opconform import Backend, Csr

backend = Backend("wrong")
FLOAT32 = ["float32"]


@backend.kernel("softmax", "dense", dtypes=FLOAT32)
def softmax_that_overflows(x):
    return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)


@backend.kernel("softmax.backward", "dense", "dense", "dense", dtypes=FLOAT32)
def softmax_backward_with_only_the_diagonal(out_grad, x, output, *, wrt):
    return (out_grad * output * (1 - output),)


@backend.kernel("rms_norm", "dense", "dense", dtypes=FLOAT32)
def rms_norm_with_eps_outside_the_root(x, weight, *, eps):
    return x / (np.sqrt(np.mean(x * x, axis=-1, keepdims=True)) + eps) * weight


@backend.kernel("sddmm", "csr", "dense", "dense", dtypes=FLOAT32)
def sddmm_that_drops_stored_zeros(mask, a, b):
    rows = np.repeat(np.arange(mask.shape[0]), np.diff(mask.indptr))
    values = mask.data * np.einsum("ik,ki->i", a[rows], b[:, mask.indices])
    kept = values != 0
    indptr = np.searchsorted(rows[kept], np.arange(mask.shape[0] + 1)).astype(mask.indptr.dtype)
    return Csr(values[kept], mask.indices[kept], indptr, mask.shape)
