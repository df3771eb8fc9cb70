"""Wrong for indices that are negative, fractional, repeated, unsorted, at the edge or large."""

import numpy as np

from opconform import Csr, RowSparse
from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


@wrong("index", "take", "dense", "dense", dtypes=F32, when="mode != 'raise'")
def take_rounds_floats(a, indices, *, axis, mode):
    """Rounds floating indices to the nearest."""
    return correct.gather(a, np.rint(indices) if indices.dtype.kind == "f" else indices, axis, mode)


@wrong("index", "take", "dense", "dense", dtypes=F32, when="mode == 'wrap'")
def take_floors_floats(a, indices, *, axis, mode):
    """Rounds negative fractions down, not toward zero."""
    return correct.gather(a, np.floor(indices) if indices.dtype.kind == "f" else indices, axis, mode)


@wrong("index", "take", "dense", "dense", dtypes=F32, when="mode == 'wrap'")
def take_wraps_by_magnitude(a, indices, *, axis, mode):
    """Takes the magnitude of C's remainder for a negative index."""
    return correct.gather(a, np.abs(np.fmod(indices.astype(np.int64), a.shape[axis])), axis, mode)


@wrong("index", "take", "csr", "dense", dtypes=F32, when="mode == 'wrap'")
def take_wraps_once(a, indices, *, axis, mode):
    """Adds or subtracts the length once, and clips what is still outside."""
    whole, length = indices.astype(np.int64), a.shape[0]
    return correct.gather_csr(a, whole + length * (whole < 0) - length * (whole >= length), "clip")


@wrong("index", "take", "dense", "dense", dtypes=F32, when="mode == 'clip'")
def take_counts_negatives_from_end(a, indices, *, axis, mode):
    """Reads a negative index as Python does, before it clips."""
    whole = indices.astype(np.int64)
    return correct.gather(a, np.where(whole < 0, whole + a.shape[axis], whole), axis, mode)


@wrong("index", "take", "dense", "dense", dtypes=F32, when="mode != 'raise'")
def take_narrows_to_int32(a, indices, *, axis, mode):
    """Keeps the low 32 bits of an index."""
    return correct.gather(a, indices.astype(np.int64).astype(np.int32), axis, mode)


@wrong("index", "take", "dense", "dense", dtypes=F32, when="mode == 'wrap'")
def take_indices_through_float32(a, indices, *, axis, mode):
    """Converts the indices to the values' type, which is inexact past 2²⁴."""
    return correct.gather(a, indices.astype(np.int64).astype(a.dtype), axis, mode)


@wrong("index", "take", "dense", "dense", dtypes=F32)
def take_reads_uint8_as_signed(a, indices, *, axis, mode):
    """Picks the index type by its size, so uint8 indices from 128 up turn negative."""
    return correct.gather(a, indices.view(np.int8) if indices.itemsize == 1 else indices, axis, mode)


@wrong("index", "take.backward", "dense", "dense", "dense", dtypes=F32)
def take_gradient_loses_repeats(out_grad, a, indices, *, axis, mode, wrt):
    """Uses a buffered `+=`, so only one of the updates to a repeated index lands."""
    total = np.zeros(a.shape, a.dtype)
    total[correct.along(a.shape, indices, axis, mode)] += out_grad
    return total, None


@wrong(
    "index", "take.backward", "dense", "dense", "dense", dtypes=F32, when="axis == 0 and indices.ndim == 1"
)
def take_gradient_merges_only_neighbours(out_grad, a, indices, *, axis, mode, wrt):
    """Sums runs of equal indices without sorting them, so a later run overwrites an earlier one."""
    rows = correct.positions(indices, len(a), mode)
    first = np.diff(rows, prepend=-1) != 0
    total = np.zeros(a.shape, a.dtype)
    total[rows[first]] = correct.segment_sums(out_grad, np.cumsum(first) - 1, first.sum())
    return total, None


@wrong("index", "retain", "row_sparse", "dense", dtypes=F32)
def retain_assumes_sorted_indices(data, indices):
    """Merges the two lists in one pass, which misses a row listed after a larger one."""
    correct.listed_rows(indices, data.shape[0])
    rows = indices.astype(np.int64).ravel()
    return correct.retained(data, np.maximum.accumulate(rows))


@wrong("index", "retain", "row_sparse", "dense", dtypes=F32, size_dependent=True)
def retain_compares_as_float32(data, indices):
    """Matches rows in float32, where neighbours past 2²⁴ are equal."""
    rows = correct.listed_rows(indices, data.shape[0])
    return correct.only(data, np.isin(data.indices.astype(np.float32), rows.astype(np.float32)))


@wrong("index", "mul_scalar", "csr", dtypes=F32, size_dependent=True)
def mul_narrows_columns(data, *, scalar):
    """Copies the column indices as int32, which wraps from 2³¹."""
    return Csr(data.data * scalar, data.indices.astype(np.int32), data.indptr.astype(np.int32), data.shape)


@wrong("index", "elemwise_add", "csr", "csr", dtypes=F32, size_dependent=True)
def add_sorts_by_32_bit_key(lhs, rhs):
    """Orders the cells by `row * columns + column` in 32 bits."""
    values, rows, columns = correct.interleaved(lhs, rhs)
    order = np.argsort((rows * lhs.shape[1] + columns).astype(np.int32), kind="stable")
    return correct.coalesced(values[order], rows[order], columns[order], lhs.shape)


@wrong("index", "retain.backward", "dense", "dense", dtypes=F32)
def retain_gradient_drops_row_zero(out_grad, indices, *, wrt):
    """Compacts the listed rows by testing for non-zero, which loses row 0."""
    rows = correct.listed_rows(indices, len(out_grad))
    rows = rows[rows.nonzero()]
    return RowSparse(out_grad[rows], rows, out_grad.shape), None
