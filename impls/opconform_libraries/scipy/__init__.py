"""The backend `scipy`: scipy.sparse for csr, coo and bsr, and NumPy or scipy.special for dense tensors."""

from functools import partial

import numpy as np

from opconform import Backend, Bsr, Coo, Csr, RowSparse
from opconform_libraries.numpy_like import Array, import_kernels, require
from opconform_libraries.scipy.conventions import CONVENTIONS


def _wrap(tensor: Array) -> Array:
    """A RowSparse stays a pair of NumPy arrays, as SciPy has no such type."""
    from scipy.sparse import bsr_array, coo_array, csr_array

    if isinstance(tensor, Coo):
        matrix = coo_array((tensor.data, (tensor.row, tensor.col)), shape=tensor.shape)
        matrix.has_canonical_format = True
        return matrix
    if not isinstance(tensor, Csr | Bsr):
        return tensor
    kind = csr_array if isinstance(tensor, Csr) else bsr_array
    matrix = kind((tensor.data, tensor.indices, tensor.indptr), shape=tensor.shape)
    # The constructor copies a small view of a large buffer, which would hide what a call does to its input.
    matrix.data = tensor.data
    if matrix.indices.dtype == tensor.indices.dtype:
        matrix.indices = tensor.indices
    return matrix


def _unwrap(result: Array) -> Array:
    from scipy.sparse import bsr_array, coo_array, csr_array

    if isinstance(result, csr_array | bsr_array):
        kind = Csr if isinstance(result, csr_array) else Bsr
        return kind(result.data, result.indices, result.indptr, result.shape)
    if isinstance(result, coo_array):
        return Coo(result.data, result.row, result.col, result.shape)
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
