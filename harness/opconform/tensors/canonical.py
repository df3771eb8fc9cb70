"""Putting a sparse host tensor's entries in order."""

import numpy as np

from opconform.tensors.containers import Array, Csr, RowSparse, Tensor, stored_rows
from opconform.tensors.convert import csr_from_cells
from opconform.tensors.dtypes import cast, compute_dtype


def in_order(tensor: Tensor) -> Tensor:
    """With sorted indices. Repeated ones stay."""
    if isinstance(tensor, RowSparse):
        order = np.argsort(tensor.indices, kind="stable")
        return RowSparse(tensor.data[order], tensor.indices[order], tensor.shape)
    order = np.lexsort((tensor.indices, stored_rows(tensor)))
    return Csr(tensor.data[order], tensor.indices[order], tensor.indptr, tensor.shape)


def summed(tensor: Tensor) -> Tensor:
    """With one entry for each run of equal indices."""
    is_first = np.append(True, tensor.indices[1:] != tensor.indices[:-1])[: len(tensor.indices)]
    if isinstance(tensor, RowSparse):
        return RowSparse(_sums(tensor.data, is_first), tensor.indices[is_first], tensor.shape)
    rows = stored_rows(tensor)
    is_first[1:] |= rows[1:] != rows[:-1]
    return csr_from_cells(
        _sums(tensor.data, is_first), rows[is_first], tensor.indices[is_first], tensor.shape
    )


def _sums(values: Array, is_first: Array) -> Array:
    if is_first.all():
        return values
    wide = cast(values, compute_dtype(values.dtype))
    with np.errstate(all="ignore"):
        return cast(np.add.reduceat(wide, np.flatnonzero(is_first), dtype=wide.dtype), values.dtype)
