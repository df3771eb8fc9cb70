"""coo. Its values and columns are those of csr, so the loops of csr serve it and nothing more is compiled."""

from typing import Any

import numpy as np

from opconform import Coo, Csr
from opconform_numba.arrays import Array, Tensor, as_offsets
from opconform_numba.formulas import plus
from opconform_numba.identity import cast_storage, to_csr
from opconform_numba.linalg import dot
from opconform_numba.loops.merging import merged
from opconform_numba.loops.movement import copy
from opconform_numba.loops.operands import on_cells
from opconform_numba.loops.positions import distinct
from opconform_numba.requests import FRESH, Destination, forward


def as_csr(tensor: Tensor) -> Tensor:
    """A coo tensor as csr, on the same values. Any other tensor stays as it is."""
    return _on_rows(tensor, np.arange(tensor.shape[0])) if isinstance(tensor, Coo) else tensor


def _on_rows(matrix: Coo, rows: Array) -> Csr:
    """The csr matrix of these sorted rows, which hold all of its entries."""
    # With keys of another type, NumPy would convert every entry's row first.
    fits = matrix.shape[0] <= np.iinfo(matrix.row.dtype).max
    starts = np.searchsorted(matrix.row, rows.astype(matrix.row.dtype) if fits else rows)
    return Csr(matrix.data, matrix.col, np.append(starts, len(matrix.data)), (len(rows), matrix.shape[1]))


def _from_csr(matrix: Csr, rows: Array, height: int) -> Coo:
    return Coo(
        matrix.data, np.repeat(rows, np.diff(matrix.indptr)), matrix.indices, (height, matrix.shape[1])
    )


@forward("cast_storage", "dense|csr", when="stype == 'coo'")
def cast_to_coo(data: Tensor, *, stype: str, to: Destination) -> Tensor:
    matrix = copy(data, FRESH) if isinstance(data, Csr) else to_csr(data)
    return to.deliver(_from_csr(matrix, np.arange(data.shape[0]), data.shape[0]))


@forward("cast_storage", "coo")
def cast_from_coo(data: Coo, *, stype: str, to: Destination) -> Tensor:
    return copy(data, to) if stype == "coo" else cast_storage(as_csr(data), stype=stype, to=to)


@forward("dot", "coo", "dense")
@forward("dot", "dense", "coo")
def coo_dot(lhs: Tensor, rhs: Tensor, *, forward_stype: str | None, **others: Any) -> Tensor:
    return dot(as_csr(lhs), as_csr(rhs), forward_stype="dense", **others)


@forward("elemwise_add", "coo", "dense")
@forward("elemwise_add", "dense", "coo")
def add_coo_and_dense(lhs: Tensor, rhs: Tensor, *, to: Destination) -> Array:
    return on_cells(plus, as_csr(lhs), as_csr(rhs), to=to)


@forward("elemwise_add", "coo", "coo")
def add_coo(lhs: Coo, rhs: Coo, *, to: Destination) -> Tensor:
    height = lhs.shape[0]
    if height <= len(lhs.data) + len(rhs.data):
        rows = np.arange(height)
    else:  # There may be billions of rows, so only those that store something get a pointer.
        rows = distinct(as_offsets(np.concatenate([lhs.row, rhs.row])), height)
    total = merged(plus, _on_rows(lhs, rows), _on_rows(rhs, rows), union=True)
    return to.deliver(_from_csr(total, rows, height))
