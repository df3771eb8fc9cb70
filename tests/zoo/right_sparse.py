"""Correct kernels that choose another legal pattern or index width than the reference."""

from dataclasses import replace

import numpy as np

from opconform import Csr, RowSparse
from zoo import correct
from zoo.correct import F32_F64
from zoo.registry import right


def _pruned(tensor):
    return correct.only(tensor, correct.as_rows(tensor.data != 0).any(axis=1))


def _narrowest(indices, limit):
    return indices.astype(np.int32 if limit < 2**31 else np.int64)


def _with_narrow_indices(csr):
    limit = max(*csr.shape, len(csr.data))
    return Csr(csr.data, _narrowest(csr.indices, limit), _narrowest(csr.indptr, limit), csr.shape)


@right("elemwise_add", "csr", "csr")
def add_by_scipy(lhs, rhs):
    """SciPy's sum, which drops stored zeros and cancelled entries."""
    total = correct.as_scipy(lhs) + correct.as_scipy(rhs)
    return Csr(total.data.astype(lhs.dtype), total.indices, total.indptr, lhs.shape)


@right("elemwise_add", "csr", "csr")
def add_keeps_cancelled_entries(lhs, rhs):
    """Stores the whole union, with int32 indices where they fit."""
    return _with_narrow_indices(correct.csr_sum(rhs, lhs))


@right("elemwise_add", "row_sparse", "row_sparse")
def add_drops_zero_rows(lhs, rhs):
    """Leaves out the rows that come to zero."""
    return _pruned(correct.row_sparse_sum(lhs, rhs))


@right("elemwise_add", "dense", "csr")
def add_touches_only_stored_cells(lhs, rhs):
    """Copies the dense operand, so its −0 stays where the reference adds 0 to it."""
    total = lhs.copy()
    total[correct.rows_of(rhs), rhs.indices] += rhs.data
    return total


@right("retain", "row_sparse", "dense")
def retain_leaves_out_missing_rows(data, indices):
    """Stores only the listed rows that the input has, with int32 indices where they fit."""
    kept = correct.retained(data, correct.listed_rows(indices, data.shape[0]))
    return replace(kept, indices=_narrowest(kept.indices, data.shape[0]))


@right("retain.backward", "dense", "dense")
def retain_gradient_drops_zero_rows(out_grad, indices, *, wrt):
    """Leaves out the listed rows whose gradient is zero."""
    rows = correct.listed_rows(indices, len(out_grad))
    return _pruned(RowSparse(out_grad[rows], rows, out_grad.shape)), None


@right("take", "csr", "dense")
def take_drops_stored_zeros(a, indices, *, axis, mode):
    """Leaves out stored zeros, but keeps −0, whose sign counts."""
    taken = correct.gather_csr(a, indices, mode)
    return correct.only(taken, (taken.data != 0) | np.signbit(taken.data))


@right("cast_storage", "dense", when="stype == 'csr'")
def cast_with_narrow_indices(data, *, stype):
    """Gives int32 indices."""
    return _with_narrow_indices(correct.csr_where(data, data != 0))


@right("mul_scalar", "csr", dtypes=["float32", "float64", "int32", "uint8"])
def mul_shares_index_arrays(data, *, scalar):
    """Returns the input's own index arrays."""
    return Csr(data.data * scalar, data.indices, data.indptr, data.shape)


@right("elemwise_add.backward", "row_sparse")
def add_gradients_share_indices(out_grad, *, wrt):
    """Gives both gradients one array of int64 indices."""
    rows = out_grad.indices.astype(np.int64)
    return correct.wanted(wrt, *(RowSparse(out_grad.data.copy(), rows, out_grad.shape) for _ in range(2)))


@right("dot", "csr", "any", dtypes=F32_F64, when=correct.CSR_TO_DENSE)
def dot_by_scipy(lhs, rhs, **attrs):
    """SciPy's product, over the rows that rhs stores."""
    return correct.csr_product(lhs, rhs)


@right("dot", "csr", "dense", when=correct.CSR_TO_ROW_SPARSE)
def dot_drops_zero_rows(lhs, rhs, **attrs):
    """Leaves out the rows that come to zero."""
    product = correct.csr_transposed_product(lhs, correct.widened(rhs))
    return _pruned(correct.with_values(product, product.data.astype(rhs.dtype)))


@right("dot", "dense", "csr", dtypes=F32_F64, when=correct.DENSE_TO_CSR)
def dot_drops_zero_cells(lhs, rhs, **attrs):
    """Leaves out the cells that come to zero, so its rows differ in pattern."""
    return _pruned(correct.product_with_csr(lhs, rhs))
