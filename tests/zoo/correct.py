"""Correct building blocks, so that a wrong kernel need only spell out its fault.

Arithmetic here is done in the type that it is given: widen float16 first.
"""

import math
from dataclasses import replace

import numpy as np

from opconform import Csr, OperatorError, RowSparse

F16, F32, F64 = ["float16"], ["float32"], ["float64"]
F32_F64 = F32 + F64
FLOATS = F32_F64 + F16

# Conditions that pick one of dot's rules.
CSR_TO_DENSE = "not transpose_a"
CSR_TO_ROW_SPARSE = "transpose_a and forward_stype != 'dense'"
CSR_TRANSPOSED_TO_DENSE = "transpose_a and forward_stype == 'dense'"
DENSE_TO_CSR = "not transpose_b and forward_stype != 'dense'"


def widened(array):
    return array.astype(np.float32) if array.dtype == np.float16 else array


def dense(tensor):
    return tensor if isinstance(tensor, np.ndarray) else tensor.to_dense()


def values_of(tensor):
    return tensor if isinstance(tensor, np.ndarray) else tensor.data


def with_values(tensor, values):
    return values if isinstance(tensor, np.ndarray) else replace(tensor, data=values)


def as_rows(array):
    """As a matrix, with every axis but the first flattened."""
    return array.reshape(len(array), math.prod(array.shape[1:]))


def rows_of(csr):
    return np.repeat(np.arange(csr.shape[0]), np.diff(csr.indptr))


def row_starts(counts):
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def place_in_row(csr):
    """For each stored entry, how many come before it in its row."""
    return np.arange(len(csr.data)) - csr.indptr[rows_of(csr)]


def csr_of(values, rows, columns, shape):
    """From entries that are grouped by row."""
    return Csr(values, columns.astype(np.int64), row_starts(np.bincount(rows, minlength=shape[0])), shape)


def csr_where(matrix, stored):
    rows, columns = np.nonzero(stored)
    return csr_of(matrix[rows, columns], rows, columns, matrix.shape)


def row_sparse_where(array, stored):
    """The rows in which any cell of `stored` is set."""
    rows = np.flatnonzero(as_rows(stored).any(axis=1))
    return RowSparse(array[rows], rows, array.shape)


def only(tensor, keep):
    """A sparse tensor with some of its stored entries or rows."""
    if isinstance(tensor, RowSparse):
        return RowSparse(tensor.data[keep], tensor.indices[keep], tensor.shape)
    return csr_of(tensor.data[keep], rows_of(tensor)[keep], tensor.indices[keep], tensor.shape)


def as_scipy(csr):
    from scipy.sparse import csr_array

    return csr_array((widened(csr.data), csr.indices, csr.indptr), shape=csr.shape, copy=True)


def leading(mask, ndim):
    """Line a mask up with the first axes of a tensor."""
    return np.reshape(mask, np.shape(mask) + (1,) * (ndim - np.ndim(mask)))


def truth(condition, ndim):
    return leading(dense(condition) != 0, ndim)


def masked_gradients(out_grad, mask, wrt):
    return wanted(wrt, None, np.where(mask, out_grad, 0), np.where(mask, 0, out_grad))


def require_between(indices, lowest, highest):
    # Python numbers compare exactly, whatever the index type is.
    if indices.size and not lowest <= indices.min().item() <= indices.max().item() <= highest:
        raise OperatorError(f"an index is outside {lowest}…{highest}")


def positions(indices, length, mode):
    if mode == "raise":
        require_between(indices, 0, length - 1)
    whole = indices.astype(np.int64)
    return np.asarray(whole % max(length, 1) if mode == "wrap" else np.clip(whole, 0, max(length - 1, 0)))


def gather(a, indices, axis, mode):
    return np.asarray(np.take(a, positions(indices, a.shape[axis], mode), axis=axis))


def gather_csr(a, indices, mode):
    rows = positions(indices, a.shape[0], mode)
    counts = np.diff(a.indptr)[rows]
    indptr = row_starts(counts)
    entries = np.repeat(a.indptr[rows] - indptr[:-1], counts) + np.arange(indptr[-1])
    return Csr(a.data[entries], a.indices[entries], indptr, (len(rows), a.shape[1]))


def along(shape, indices, axis, mode):
    """The subscript that takes `indices` from a tensor of this shape."""
    return (slice(None),) * (axis % len(shape)) + (positions(indices, shape[axis], mode),)


def scatter(out_grad, shape, indices, axis, mode):
    total = np.zeros(shape, out_grad.dtype)
    np.add.at(total, along(shape, indices, axis, mode), out_grad)
    return total


def listed_rows(indices, length):
    require_between(np.trunc(indices) if indices.dtype.kind == "f" else indices, 0, length - 1)
    return np.unique(indices.astype(np.int64))


def retained(data, rows):
    return only(data, np.isin(data.indices, rows))


def segment_sums(terms, segments, count):
    sums = np.zeros((count, *terms.shape[1:]), terms.dtype)
    np.add.at(sums, segments, terms)
    return sums


def csr_segments(data, axis):
    """For a sum of a csr tensor: where each stored entry goes, and the length of the result."""
    return (rows_of(data), data.shape[0]) if axis in (1, (1,)) else (data.indices, data.shape[1])


def reduced_axes(ndim, axis, exclude):
    if axis in (None, ()):
        return list(range(ndim))
    named = np.atleast_1d(axis) % ndim
    return [one for one in range(ndim) if (one in named) != exclude]


def summands(data, axis, keepdims, exclude):
    """A matrix with one row of terms for each element of the sum, and the sum's shape."""
    summed = reduced_axes(data.ndim, axis, exclude)
    kept = [one for one in range(data.ndim) if one not in summed]
    shape = [data.shape[one] for one in kept]
    terms = data.transpose(kept + summed).reshape(math.prod(shape), math.prod(data.shape[i] for i in summed))
    if keepdims:
        return terms, [length if one in kept else 1 for one, length in enumerate(data.shape)]
    return terms, shape or [1]


def repeated(out_grad, shape, axis, exclude):
    """The gradient of a sum, as a read-only view."""
    summed = reduced_axes(len(shape), axis, exclude)
    kept = [1 if one in summed else length for one, length in enumerate(shape)]
    return np.broadcast_to(out_grad.reshape(kept), shape)


def matrices(lhs, rhs, transpose_a, transpose_b, forward_stype=None):
    """The dense operands of dot as m×k and k×n, and the product's shape."""
    left = np.moveaxis(lhs, 0, -1) if transpose_a else lhs
    right = np.moveaxis(rhs, -1, 0) if transpose_b else rhs
    shape = left.shape[:-1] + right.shape[1:]
    return left.reshape(math.prod(left.shape[:-1]), left.shape[-1]), as_rows(right), shape or (1,)


def csr_product(lhs, rhs):
    """`lhs @ rhs`, where `rhs` is dense or row_sparse."""
    if isinstance(rhs, RowSparse):
        met = only(lhs, np.isin(lhs.indices, rhs.indices))
        columns = np.searchsorted(rhs.indices, met.indices)
        lhs, rhs = Csr(met.data, columns, met.indptr, (lhs.shape[0], len(rhs.indices))), rhs.data
    return as_scipy(lhs) @ rhs


def csr_transposed_product(lhs, rhs):
    """`lhs.T @ rhs` for a dense `rhs`, as a row_sparse tensor."""
    rows, columns = np.unique(lhs.indices, return_inverse=True)
    packed = Csr(lhs.data, columns, lhs.indptr, (lhs.shape[0], len(rows)))
    return RowSparse(as_scipy(packed).T @ rhs, rows, (lhs.shape[1], rhs.shape[1]))


def product_with_csr(lhs, rhs):
    """`lhs @ rhs` for a dense `lhs`, as a csr tensor."""
    columns = csr_transposed_product(rhs, lhs.T)
    indptr = np.arange(len(lhs) + 1) * len(columns.indices)
    return Csr(columns.data.T.flatten(), np.tile(columns.indices, len(lhs)), indptr, columns.shape[::-1])


def interleaved(lhs, rhs):
    """The values, rows and columns of two csr tensors in order. A cell that both store comes twice."""
    rows = np.concatenate([rows_of(lhs), rows_of(rhs)])
    columns = np.concatenate([lhs.indices, rhs.indices])
    order = np.lexsort([columns, rows])
    return np.concatenate([lhs.data, rhs.data])[order], rows[order], columns[order]


def coalesced(values, rows, columns, shape):
    """Add up neighbouring entries of one cell."""
    first = (np.diff(rows, prepend=-1) != 0) | (np.diff(columns, prepend=-1) != 0)
    return csr_of(segment_sums(values, np.cumsum(first) - 1, first.sum()), rows[first], columns[first], shape)


def csr_sum(lhs, rhs):
    return coalesced(*interleaved(lhs, rhs), lhs.shape)


def row_sparse_sum(lhs, rhs):
    rows, slots = np.unique(np.concatenate([lhs.indices, rhs.indices]), return_inverse=True)
    return RowSparse(segment_sums(np.concatenate([lhs.data, rhs.data]), slots, len(rows)), rows, lhs.shape)


def truncated_quotient(data, scalar):
    floor, rest = np.divmod(data, scalar)
    return floor + ((rest != 0) & ((data < 0) != (scalar < 0)))


def sigmoid(data):
    return 1 / (1 + np.exp(-data))


def residual(output, label):
    return output - dense(label).reshape(output.shape)


def row_length(output):
    return max(math.prod(output.shape[1:]), 1)


def loss_gradient(error, grad_scale):
    return error * grad_scale / row_length(error), None


def wanted(wrt, *gradients):
    return tuple(gradient if at in wrt else None for at, gradient in enumerate(gradients))


def deliver(result, out, req):
    """Carry out a write request."""
    if req == "null":
        return out
    if out is None:
        return result
    if not isinstance(out, np.ndarray):
        vars(out).update(vars(result))
    elif req == "add":
        out += result
    else:
        out[...] = result
    return out


def deliver_each(results, out, req):
    return tuple(map(deliver, results, out or [None] * len(results), req))
