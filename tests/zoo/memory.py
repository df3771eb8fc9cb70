"""Elements that are never written, and accesses outside an array."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from opconform import RowSparse
from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


def _overrun(array, length):
    """`length` elements from the start of a contiguous array, however many it has."""
    return as_strided(array.reshape(-1), (length,), (array.itemsize,))


@wrong("memory", "cast_storage", "row_sparse", dtypes=F32, when="stype == 'dense'")
def cast_never_clears_missing_rows(data, *, stype):
    """Counts on fresh memory being zero where no row is stored."""
    result = np.empty(data.shape, data.dtype)
    result[data.indices] = data.data
    return result


@wrong("memory", "dot", "csr", "dense", dtypes=F32, when=correct.CSR_TO_DENSE)
def dot_never_writes_empty_rows(lhs, rhs, **attrs):
    """Skips the rows in which lhs stores nothing, in an uninitialized result."""
    result = np.empty((lhs.shape[0], rhs.shape[1]), rhs.dtype)
    np.copyto(result, correct.csr_product(lhs, rhs), where=np.diff(lhs.indptr)[:, None] > 0)
    return result


@wrong("memory", "retain", "row_sparse", "dense", dtypes=F32)
def retain_never_clears_missing_rows(data, indices):
    """Stores a listed row that the input lacks, and leaves it uninitialized."""
    rows = correct.listed_rows(indices, data.shape[0])
    kept = correct.retained(data, rows)
    values = np.empty((len(rows), *data.shape[1:]), data.dtype)
    values[np.searchsorted(rows, kept.indices)] = kept.data
    return RowSparse(values, rows, data.shape)


@wrong("memory", "where.backward", "dense", "csr", dtypes=F32, requests=["write"])
def where_gradient_writes_only_picked_cells(out_grad, condition, *, wrt, out, req):
    """Leaves a given `out` for x unwritten where the condition is false."""
    mask = correct.truth(condition, out_grad.ndim)
    _, x_grad, y_grad = correct.masked_gradients(out_grad, mask, wrt)
    if out and out[1] is not None:
        x_grad = np.where(mask, out_grad, out[1])
    return correct.deliver_each((None, x_grad, y_grad), out, req)


@wrong("memory", "mul_scalar", "dense", dtypes=F32, contiguous=True, requests=["write"])
def mul_stores_whole_last_vector(data, *, scalar, out, req):
    """Stores four elements at a time, so it writes up to three past the end of a given `out`."""
    if out is None:
        return data * scalar
    padded = np.pad(np.ravel(data * scalar), (0, -data.size % 4))
    _overrun(out, len(padded))[:] = padded
    return out


@wrong("memory", "sum", "csr", dtypes=F32, contiguous=True, requests=["write"], when="axis in (1, (1,))")
def sum_clears_one_row_too_many(data, *, axis, keepdims, exclude, out, req):
    """Clears as many elements of a given `out` as indptr has, which is one too many."""
    if out is not None and out.size:
        _overrun(out, len(data.indptr))[:] = 0
    return correct.deliver(correct.segment_sums(data.data, *correct.csr_segments(data, axis)), out, req)


@wrong("memory", "sum", "dense", dtypes=F32, contiguous=True, when="axis is None")
def sum_loads_whole_last_pair(data, **attrs):
    """Loads two elements at a time, so an odd count adds whatever follows the input."""
    terms, shape = correct.summands(data, **attrs)
    return _overrun(terms, data.size + data.size % 2).sum(keepdims=True).reshape(shape)
