"""Between the harness's tensors and NDArrays."""

from typing import Any, TypeAlias

import numpy as np
from mxnet import nd

from opconform import Csr, RowSparse

NDArray: TypeAlias = Any


def wrap(tensor: Any) -> NDArray:
    """A dense tensor shares its memory. MXNet's sparse arrays always own theirs, and have int64 indices."""
    if isinstance(tensor, np.ndarray):
        # from_numpy makes the array that it is given read-only, and cannot share int8.
        return nd.from_numpy(tensor.view(), zero_copy=tensor.dtype != np.int8)
    stype = "csr" if isinstance(tensor, Csr) else "row_sparse"
    if not len(tensor.indices):
        return nd.sparse.zeros(stype, tensor.shape, dtype=tensor.dtype)
    data, indices = wrap(tensor.data), _wide(tensor.indices)
    if stype == "csr":
        return nd.sparse.csr_matrix((data, indices, _wide(tensor.indptr)), tensor.shape)
    return nd.sparse.row_sparse_array((data, indices), tensor.shape)


def _wide(indices: Any) -> NDArray:
    return wrap(indices.astype(np.int64, copy=False))


def unwrap(array: NDArray) -> Any:
    if array.stype == "default":
        return array.asnumpy()
    data, indices = array.data.asnumpy(), array.indices.asnumpy()
    if array.stype == "row_sparse":
        return RowSparse(data, indices, array.shape)
    # To MXNet a csr array without indices is zero, and its indptr need not even be allocated.
    indptr = array.indptr.asnumpy() if len(indices) else np.zeros(array.shape[0] + 1, np.int64)
    return Csr(data, indices, indptr, array.shape)
