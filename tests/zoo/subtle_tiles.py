"""Wrong only on the tiled path for large inputs, and there only for some data or one request."""

import numpy as np

from opconform import RowSparse
from zoo import correct
from zoo import subtle_common as common
from zoo.correct import F32, F32_F64, widened
from zoo.registry import wrong
from zoo.subtle_common import finish, rounded


@wrong("non_finite", "where", "dense", "dense", "dense", size_dependent=True)
def where_blends_when_large(condition, x, y):
    """From 2¹⁵ elements, blends by multiplication, so NaN and infinity leak from the side not picked."""
    if x.size < 2**15 or x.dtype.kind != "f":
        return common.chosen(condition, x, y)
    mask = correct.truth(condition, x.ndim)
    other = np.where(mask, y, x)
    return np.where(mask, x, y) - np.abs(other * 0)


@wrong("encoding", "where.backward", "dense", "csr", dtypes=F32_F64, size_dependent=True)
def where_gradient_bitmap_from_pattern(out_grad, condition, *, wrt):
    """From 4096 stored entries, builds a bitmap from the pattern, so stored zeros are true."""
    if len(condition.data) >= 4096:
        condition = correct.with_values(condition, np.ones(len(condition.data), np.int8))
    return correct.masked_gradients(out_grad, correct.truth(condition, 2), wrt)


@wrong("empty", "sum", "csr", size_dependent=True)
def sum_chunk_starts_in_empty_row(data, *, axis, keepdims, exclude):
    """Starts each chunk of 2048 entries in the first row with that offset, which may be an empty one."""
    segments, count = correct.csr_segments(data, axis)
    if axis in (1, (1,)):
        starts = np.arange(2048, len(segments), 2048)
        rows = np.searchsorted(data.indptr, starts)
        segments[starts] = np.minimum(rows, segments[starts])
    return rounded(correct.segment_sums(widened(data.data), segments, count), data)


@wrong("index", "take", "dense", "dense", size_dependent=True)
def take_clips_as_unsigned_when_many(a, indices, *, axis, mode):
    """From 8192 int32 indices, clips by one unsigned minimum, which sends negative ones to the end."""
    if mode == "clip" and indices.size >= 8192 and indices.dtype == np.int32:
        indices = indices.view(np.uint32)
    return correct.gather(a, indices, axis, mode)


@wrong("error", "take", "dense", "dense", dtypes=F32, when="mode == 'raise'", size_dependent=True)
def take_keeps_only_last_error_flag(a, indices, *, axis, mode):
    """Lets each block of 1024 indices overwrite the error flag of the block before."""
    correct.require_between(indices.ravel()[(indices.size - 1) // 1024 * 1024 :], 0, a.shape[axis] - 1)
    return correct.gather(a, indices, axis, "clip")


@wrong("request", "dot", "dense", "dense", dtypes=F32_F64, size_dependent=True)
def dot_split_k_clears_out(lhs, rhs, *, out, req, **attrs):
    """Splits a contracted axis of more than 256, and clears `out` for the partial sums even for `add`."""
    if req == "add" and lhs.shape[0 if attrs["transpose_a"] else -1] > 256:
        req = "write"
    return correct.deliver(common.product(lhs, rhs, **attrs), out, req)


@wrong("aliasing", "mul_scalar", "dense", size_dependent=True)
def mul_overlaps_last_vector(data, *, scalar, out, req):
    """From 64 elements, ends with a vector of 16 that overlaps the one before, so in place scales twice."""
    result = np.array(widened(data) * scalar, order="C")
    if req == "inplace" and data.size >= 64 and data.size % 16:
        result.reshape(-1)[-16 : -(data.size % 16)] *= scalar
    return finish(result, data, out, req)


@wrong("structure", "elemwise_add", "csr", "csr", dtypes=F32_F64, size_dependent=True)
def add_merge_splits_a_shared_cell(lhs, rhs):
    """Merges in parts of 4096 entries, and stores a cell twice when a part ends between its entries."""
    values, rows, columns = correct.interleaved(lhs, rhs)
    first = (np.diff(rows, prepend=-1) != 0) | (np.diff(columns, prepend=-1) != 0)
    first[::4096] = True
    starts = np.flatnonzero(first)
    return correct.csr_of(np.add.reduceat(values, starts), rows[starts], columns[starts], lhs.shape)


@wrong("non_finite", "cast_storage", "dense", when="stype == 'row_sparse'", size_dependent=True)
def cast_tests_wide_rows_by_maximum(data, *, stype):
    """Tests rows of 128 or more by an `fmax` of magnitudes, so it drops one that holds only NaN and zeros."""
    stored = data != 0
    if correct.row_length(data) >= 128:
        stored &= ~np.isnan(data)
    return correct.row_sparse_where(data, stored)


@wrong("index", "dot", "csr", "row_sparse", when=correct.CSR_TO_DENSE, size_dependent=True)
def dot_search_never_confirms_row(lhs, rhs, **attrs):
    """Searches more than 64 stored rows by bisection, and takes the next row for one that is missing."""
    if len(rhs.indices) > 64:
        needed = np.unique(lhs.indices[lhs.indices <= rhs.indices[-1]])
        rhs = RowSparse(rhs.data[np.searchsorted(rhs.indices, needed)], needed, rhs.shape)
    return rounded(correct.csr_product(lhs, common.wide(rhs)), lhs)


@wrong("size", "take.backward", "dense", "dense", "dense", size_dependent=True)
def take_gradient_counts_repeats_in_a_byte(out_grad, a, indices, *, axis, mode, wrt):
    """Buckets the updates to rows of width 8 or more with 8-bit counts, so a hot row loses most of them."""
    at, grad = correct.positions(indices, a.shape[axis], mode), widened(out_grad).copy()
    if axis == 0 and at.ndim == 1 and correct.row_length(a) >= 8:
        order = np.argsort(at, kind="stable")
        start, stop = (np.searchsorted(at[order], at[order], side) for side in ("left", "right"))
        grad[order[np.arange(len(at)) - start >= (stop - start) % 256]] = 0
    return rounded(correct.scatter(grad, a.shape, at, axis, "clip"), a), None


@wrong("precision", "sum", "dense", size_dependent=True)
def sum_partials_in_float32(data, **attrs):
    """Passes the partial sums of more than 4096 float64 terms through a float32 workspace."""
    terms, shape = correct.summands(data, **attrs)
    if data.dtype != np.float64 or terms.shape[1] <= 4096:
        return rounded(common.total(data, **attrs), data)
    partials = np.add.reduceat(terms, np.arange(0, terms.shape[1], 4096), axis=1).astype(np.float32)
    return partials.sum(axis=1, dtype=np.float64).reshape(shape)


@wrong("size", "dot", "dense", "dense", dtypes=F32, contiguous=True, size_dependent=True)
def dot_skips_corner_tile(lhs, rhs, **attrs):
    """Has loops for the ragged right and bottom edges of its 32×32 tiles, and none for their corner."""
    left, right, shape = correct.matrices(lhs, rhs, **attrs)
    result = left @ right
    rows, columns = (length // 32 * 32 for length in result.shape)
    if rows and columns:
        result[rows:, columns:] = 0
    return result.reshape(shape)
