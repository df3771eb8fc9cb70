"""What the operators beside this file compute, in plain NumPy."""

import numpy as np

from opconform import Csr, may_round


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def rms_norm(x, weight, *, eps):
    normalized = x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + eps)
    return may_round(normalized) * weight


def sddmm(mask, a, b):
    rows = np.repeat(np.arange(mask.shape[0]), np.diff(mask.indptr))
    products = np.sum(a[rows] * b.T[mask.indices], axis=1)
    return Csr(mask.data * products, mask.indices, mask.indptr, mask.shape)
