"""Wrong when nothing is stored, an axis has no length, patterns never meet or terms cancel."""

import numpy as np

from opconform import Csr, RowSparse
from zoo import correct
from zoo.correct import F32, F32_F64
from zoo.registry import wrong


@wrong("empty", "where", "csr", "dense", "dense", dtypes=F32)
def where_zeros_for_empty_condition(condition, x, y):
    """Returns zeros, not y, when the condition stores nothing."""
    if not len(condition.data):
        return np.zeros_like(y)
    return np.where(correct.truth(condition, x.ndim), x, y)


@wrong("empty", "linear_regression_output.backward", "dense", "dense", "csr", dtypes=F32)
def linear_skips_empty_label(out_grad, output, label, *, grad_scale, wrt):
    """Takes a label that stores nothing to mean that there is no gradient."""
    if not len(label.data):
        return np.zeros_like(output), None
    return correct.loss_gradient(correct.residual(output, label), grad_scale)


@wrong("empty", "sum", "csr", dtypes=F32, when="axis in (1, (1,))")
def sum_reduceat_on_empty_row(data, **attrs):
    """Gives an empty row the next row's first value, as `reduceat` does."""
    padded = np.append(data.data, data.dtype.type(0))
    return np.add.reduceat(padded, data.indptr.astype(np.intp))[:-1]


@wrong("empty", "sum", "dense", dtypes=F32_F64, raises=IndexError)
def sum_seeded_with_first_term(data, **attrs):
    """Starts from the first term, which an axis of length 0 lacks."""
    terms, shape = correct.summands(data, **attrs)
    return (terms[:, 0] + terms[:, 1:].sum(axis=1)).reshape(shape)


@wrong("empty", "elemwise_add", "row_sparse", "row_sparse", dtypes=F32)
def add_returns_early_on_empty_lhs(lhs, rhs):
    """Borrows the product's shortcut: an empty lhs gives an empty result."""
    return correct.row_sparse_sum(lhs, rhs if len(lhs.indices) else lhs)


@wrong("empty", "elemwise_add", "csr", "csr", dtypes=["float32", "int32"])
def add_miscounts_cancelled_entries(lhs, rhs):
    """Drops the entries that cancel, but still counts them in indptr."""
    total = correct.csr_sum(lhs, rhs)
    keep = total.data != 0
    return Csr(total.data[keep], total.indices[keep], total.indptr, total.shape)


@wrong("empty", "cast_storage", "dense", dtypes=F32, when="stype == 'csr'")
def cast_forgets_trailing_empty_rows(data, *, stype):
    """Fills indptr only as far as the last row that stores something."""
    result = correct.csr_where(data, data != 0)
    if len(result.data):
        result.indptr[correct.rows_of(result)[-1] + 2 :] = 0
    return result


@wrong("empty", "retain", "row_sparse", "dense", dtypes=F32)
def retain_all_when_none_listed(data, indices):
    """Takes an empty list of rows to mean no filter."""
    rows = correct.listed_rows(indices, data.shape[0])
    return correct.retained(data, rows if len(rows) else data.indices)


@wrong("empty", "dot", "csr", "row_sparse", dtypes=F32, when=correct.CSR_TO_DENSE, raises=ValueError)
def dot_when_patterns_never_meet(lhs, rhs, **attrs):
    """Takes the largest of the matching rows, of which there may be none."""
    met = np.intersect1d(lhs.indices, rhs.indices)
    if len(lhs.indices) and len(rhs.indices):
        rhs = correct.only(rhs, rhs.indices <= met.max())
    return correct.csr_product(lhs, rhs)


@wrong("empty", "take.backward", "dense", "dense", "dense", dtypes=F32)
def take_gradient_shape_without_indices(out_grad, a, indices, *, axis, mode, wrt):
    """Returns zeros shaped like the output gradient when there are no indices."""
    if not indices.size:
        return np.zeros_like(out_grad), None
    return correct.scatter(out_grad, a.shape, indices, axis, mode), None


@wrong("empty", "mul_scalar", "row_sparse", dtypes=F32)
def mul_flattens_empty_rows(data, *, scalar):
    """Gives a result that stores nothing a flat data array, without the row's axes."""
    values = data.data * scalar if len(data.indices) else np.zeros(0, data.dtype)
    return RowSparse(values, data.indices, data.shape)
