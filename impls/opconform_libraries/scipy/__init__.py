"""The backend `scipy`: scipy.sparse for csr, and NumPy or scipy.special for dense tensors."""

from functools import partial

import numpy as np

from opconform import Backend, Csr, RowSparse
from opconform_libraries.numpy_like import Array, import_kernels, require
from opconform_libraries.scipy.conventions import CONVENTIONS


def _wrap(tensor: Array) -> Array:
    """A RowSparse stays a pair of NumPy arrays, as SciPy has no such type."""
    from scipy.sparse import csr_array

    if not isinstance(tensor, Csr):
        return tensor
    matrix = csr_array((tensor.data, tensor.indices, tensor.indptr), shape=tensor.shape)
    # The constructor copies a small view of a large buffer, which would hide what a call does to its input.
    matrix.data = tensor.data
    if matrix.indices.dtype == tensor.indices.dtype:
        matrix.indices = tensor.indices
    return matrix


def _unwrap(result: Array) -> Array:
    from scipy.sparse import csr_array

    if isinstance(result, csr_array):
        return Csr(result.data, result.indices, result.indptr, result.shape)
    return result if isinstance(result, RowSparse) else np.asarray(result)


backend = Backend(
    "scipy",
    probe=partial(require, "scipy"),
    setup=partial(import_kernels, __name__),
    wrap=_wrap,
    unwrap=_unwrap,
    conventions=CONVENTIONS,
    known_failures="known.yaml",
)
