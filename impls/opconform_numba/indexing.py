"""take and retain."""

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Tensor
from opconform_numba.loops.movement import csr_rows_at, gather_into, rows_at
from opconform_numba.loops.positions import distinct, locate, positions_of
from opconform_numba.loops.scatter import scatter_add
from opconform_numba.requests import Destination, backward, forward


@forward("take", "dense", "dense")
def take(a: Array, indices: Array, *, axis: int, mode: str, to: Destination) -> Array:
    axis %= a.ndim
    positions = positions_of(indices, a.shape[axis], mode)
    out = to.buffer((*a.shape[:axis], *indices.shape, *a.shape[axis + 1 :]), a.dtype)
    gather_into(out, a, positions, axis)
    return to.deliver(out)


@forward("take", "csr", "dense")
def take_csr_rows(a: Csr, indices: Array, *, axis: int, mode: str, to: Destination) -> Tensor:
    return to.deliver(csr_rows_at(a, positions_of(indices, a.shape[0], mode)))


@backward("take", "dense", "any", "dense")
def take_backward(
    out_grad: Array, a: Tensor, indices: Array, *, axis: int, mode: str, of: int, to: Destination
) -> Array:
    axis %= len(a.shape)
    positions = positions_of(indices, a.shape[axis], mode)
    return to.deliver(scatter_add(out_grad, positions, a.shape, axis), out_grad.dtype)


def _listed_rows(indices: Array, length: int) -> Array:
    return distinct(positions_of(indices, length, "raise after truncation"), length)


@forward("retain", "row_sparse", "dense")
def retain(data: RowSparse, indices: Array, *, to: Destination) -> Tensor:
    rows = _listed_rows(indices, data.shape[0])
    slots = locate(rows, data.indices, data.shape[0])
    if slots is not rows:
        stored = np.flatnonzero(slots >= 0)
        rows, slots = rows[stored], slots[stored]
    return to.deliver(RowSparse(rows_at(data.data, slots), rows, data.shape))


@backward("retain", "dense", "dense")
def retain_backward(out_grad: Array, indices: Array, *, of: int, to: Destination) -> Tensor:
    rows = _listed_rows(indices, len(out_grad))
    return to.deliver(RowSparse(rows_at(out_grad, rows), rows, out_grad.shape))
