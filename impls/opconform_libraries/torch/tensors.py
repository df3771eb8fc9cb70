"""torch's sparse tensors: CSR, BSR and COO for their namesakes, and COO with one sparse axis for rows."""

from typing import Any, TypeAlias

import torch

from opconform import Bsr, Coo, Csr, RowSparse

Tensor: TypeAlias = Any
"""A `torch.Tensor` of any layout."""


def wrap(tensor: Any) -> Tensor:
    """The values are shared. Indices are copied only to get the type and the layout that torch requires."""
    if isinstance(tensor, Csr | Bsr):
        common = torch.promote_types(tensor.indptr.dtype, tensor.indices.dtype)
        indptr, indices = (array.to(common).contiguous() for array in (tensor.indptr, tensor.indices))
        build = torch.sparse_csr_tensor if isinstance(tensor, Csr) else torch.sparse_bsr_tensor
        return build(indptr, indices, tensor.data, tensor.shape, check_invariants=False)
    if isinstance(tensor, Coo):
        cells = torch.stack([tensor.row.long(), tensor.col.long()])
        return torch.sparse_coo_tensor(
            cells, tensor.data, tensor.shape, is_coalesced=True, check_invariants=False
        )
    if isinstance(tensor, RowSparse):
        return from_rows(tensor.indices.long().contiguous(), tensor.data, tensor.shape)
    return tensor


def unwrap(tensor: Tensor) -> Any:
    """Any other layout stays as it is, and the harness refuses it."""
    if tensor.layout in (torch.sparse_csr, torch.sparse_bsr):
        kind = Csr if tensor.layout == torch.sparse_csr else Bsr
        return kind(tensor.values(), tensor.col_indices(), tensor.crow_indices(), tuple(tensor.shape))
    if tensor.layout == torch.sparse_coo and tensor.sparse_dim() == 1:
        return RowSparse(tensor._values(), tensor._indices()[0], tuple(tensor.shape))
    if tensor.layout == torch.sparse_coo and tensor.sparse_dim() == 2:
        return Coo(tensor._values(), tensor._indices()[0], tensor._indices()[1], tuple(tensor.shape))
    return tensor


def from_rows(rows: Tensor, values: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The rows are sorted and unique."""
    return torch.sparse_coo_tensor(rows[None], values, shape, is_coalesced=True, check_invariants=False)


def stored_values(tensor: Tensor) -> Tensor:
    if tensor.layout == torch.strided:
        return tensor
    return tensor._values() if tensor.is_sparse else tensor.values()
