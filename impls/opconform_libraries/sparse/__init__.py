"""The backend `sparse`: pydata sparse, whose GCXS is csr when its rows are compressed."""

from functools import partial

import numpy as np

from opconform import Backend, Csr
from opconform_libraries.numpy_like import Array, import_kernels, require
from opconform_libraries.sparse.conventions import CONVENTIONS

BY_ROWS = (0,)
"""The `compressed_axes` of csr."""


def _wrap(tensor: Array) -> Array:
    from sparse import GCXS

    if not isinstance(tensor, Csr):
        return tensor
    return GCXS((tensor.data, tensor.indices, tensor.indptr), tensor.shape, compressed_axes=BY_ROWS)


def _unwrap(result: Array) -> Array:
    from sparse import GCXS, SparseArray

    if not isinstance(result, SparseArray):
        return np.asarray(result)
    if result.fill_value != 0:  # No csr has this value.
        return result.todense()
    if result.nnz == 0:  # Such a result may be COO, or have its columns compressed, whatever went in.
        result = GCXS(result, compressed_axes=BY_ROWS)
    return Csr(result.data, result.indices, result.indptr, result.shape)


backend = Backend(
    "sparse",
    probe=partial(require, "sparse"),
    setup=partial(import_kernels, __name__),
    wrap=_wrap,
    unwrap=_unwrap,
    conventions=CONVENTIONS,
    known_failures="known.yaml",
)
