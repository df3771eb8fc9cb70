"""Sparse results that are not canonical, though their dense value may be right."""

import numpy as np

from opconform import Csr, RowSparse
from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


@wrong("structure", "elemwise_add", "csr", "csr", dtypes=F32)
def add_appends_new_columns(lhs, rhs):
    """Puts the columns that only rhs stores after those of lhs, out of order."""
    total = correct.csr_sum(lhs, rhs)
    from_lhs = correct.csr_sum(*(correct.with_values(t, np.full(len(t.data), t is lhs)) for t in (lhs, rhs)))
    order = np.lexsort([~from_lhs.data, correct.rows_of(total)])
    return Csr(total.data[order], total.indices[order], total.indptr, total.shape)


@wrong("structure", "elemwise_add", "csr", "csr", dtypes=F32)
def add_leaves_duplicates(lhs, rhs):
    """Stores a cell twice when both inputs store it."""
    return correct.csr_of(*correct.interleaved(lhs, rhs), lhs.shape)


@wrong("structure", "elemwise_add", "csr", "csr", dtypes=F32)
def add_leaves_padding(lhs, rhs):
    """Allocates for the worst case, and never trims the arrays."""
    total = correct.csr_sum(lhs, rhs)
    spare = (0, len(lhs.data) + len(rhs.data) - len(total.data))
    return Csr(np.pad(total.data, spare), np.pad(total.indices, spare), total.indptr, total.shape)


@wrong("structure", "retain", "row_sparse", "dense", dtypes=F32)
def retain_in_order_listed(data, indices):
    """Stores the rows in the order in which they are first listed."""
    kept = correct.retained(data, correct.listed_rows(indices, data.shape[0]))
    rows, first = np.unique(indices.astype(np.int64), return_index=True)
    return correct.only(kept, np.argsort(first[np.isin(rows, kept.indices)]))


@wrong("structure", "retain.backward", "dense", "dense", dtypes=F32)
def retain_gradient_repeats_rows(out_grad, indices, *, wrt):
    """Sorts the listed rows, but keeps the repeats."""
    correct.listed_rows(indices, len(out_grad))
    rows = np.sort(indices.astype(np.int64), axis=None)
    return RowSparse(out_grad[rows], rows, out_grad.shape), None


@wrong("structure", "dot", "csr", "dense", dtypes=F32, when=correct.CSR_TO_ROW_SPARSE)
def dot_rows_in_order_met(lhs, rhs, **attrs):
    """Stores the rows in the order in which a hash table would first meet them."""
    _, first = np.unique(lhs.indices, return_index=True)
    return correct.only(correct.csr_transposed_product(lhs, rhs), np.argsort(first))


@wrong("structure", "take", "csr", "dense", dtypes=F32)
def take_slices_indptr_without_rebasing(a, indices, *, axis, mode):
    """Serves consecutive rows by slicing indptr, which then does not start at 0."""
    rows = correct.positions(indices, a.shape[0], mode)
    if len(rows) > 1 and (np.diff(rows) == 1).all():
        indptr = a.indptr[rows[0] : rows[-1] + 2]
        return Csr(a.data[: indptr[-1]].copy(), a.indices[: indptr[-1]], indptr, (len(rows), a.shape[1]))
    return correct.gather_csr(a, indices, mode)


@wrong("structure", "cast_storage", "dense", dtypes=F32, when="stype == 'row_sparse'")
def cast_gives_unsigned_indices(data, *, stype):
    """Returns uint32 row indices."""
    result = correct.row_sparse_where(data, data != 0)
    return RowSparse(result.data, result.indices.astype(np.uint32), result.shape)
