"""Wrong in a shortcut for one shape or pattern, or in a call that usually falls back."""

import numpy as np

from opconform import Csr, RowSparse
from zoo import correct
from zoo import subtle_common as common
from zoo.correct import F32, F32_F64, widened
from zoo.registry import wrong
from zoo.subtle_common import rounded


@wrong("index", "take", "dense", "dense", when="mode == 'wrap' and n % 8 == 0", size_dependent=True)
def take_wraps_by_bit_mask(a, indices, *, axis, mode):
    """Wraps by a bit mask, for which a multiple of 8 is not enough."""
    return correct.gather(a, indices.astype(np.int64) & (a.shape[axis] - 1), axis, "clip")


@wrong("index", "take", "dense", "dense")
def take_detects_range_by_its_ends(a, indices, *, axis, mode):
    """Copies a slice when four or more indices start and end as a consecutive run would."""
    at = correct.positions(indices, a.shape[axis], mode)
    if at.ndim == 1 and len(at) >= 4 and at[-1] - at[0] == len(at) - 1:
        at = np.arange(at[0], at[-1] + 1)
    return correct.gather(a, at, axis, "clip")


@wrong("index", "take.backward", "dense", "any", "dense", dtypes=F32_F64)
def take_gradient_tests_repeats_before_wrapping(out_grad, a, indices, *, axis, mode, wrt):
    """Assigns instead of adding when the indices strictly rise, though two may wrap to one position."""
    flat = indices.astype(np.int64).ravel()
    if mode != "wrap" or (flat[1:] <= flat[:-1]).any():
        return correct.scatter(out_grad, a.shape, indices, axis, mode), None
    gradient = np.zeros(a.shape, out_grad.dtype)
    gradient[correct.along(a.shape, indices, axis, mode)] = out_grad
    return gradient, None


@wrong("structure", "elemwise_add", "row_sparse", "row_sparse")
def add_compares_patterns_by_ends(lhs, rhs):
    """Takes two patterns for equal when they have one length, one first row and one last row."""
    ours, theirs = lhs.indices, rhs.indices
    if len(ours) == len(theirs) > 0 and ours[0] == theirs[0] and ours[-1] == theirs[-1]:
        return correct.with_values(lhs, lhs.data + rhs.data)
    return correct.row_sparse_sum(lhs, rhs)


@wrong("structure", "elemwise_add", "csr", "csr")
def add_compares_columns_but_not_rows(lhs, rhs):
    """Takes two patterns for equal when their columns are, without a look at indptr."""
    if len(lhs.data) > 1 and np.array_equal(lhs.indices, rhs.indices):
        return correct.with_values(lhs, lhs.data + rhs.data)
    return correct.csr_sum(lhs, rhs)


@wrong("structure", "elemwise_add", "row_sparse", "row_sparse", dtypes=F32)
def add_concatenates_touching_ranges(lhs, rhs):
    """Concatenates when rhs starts at or after the end of lhs, so a row where they touch comes twice."""
    if min(len(lhs.indices), len(rhs.indices)) > 1 and lhs.indices[-1] <= rhs.indices[0]:
        rows = np.concatenate([lhs.indices, rhs.indices])
        return RowSparse(np.concatenate([lhs.data, rhs.data]), rows, lhs.shape)
    return correct.row_sparse_sum(lhs, rhs)


@wrong("index", "retain", "row_sparse", "dense")
def retain_takes_full_length_list_for_all(data, indices):
    """Keeps everything when the list has one index for each row and reaches both ends, repeats or not."""
    rows = correct.listed_rows(indices, data.shape[0])
    if indices.size == data.shape[0] > 0 and rows[0] == 0 and rows[-1] == indices.size - 1:
        rows = data.indices
    return correct.retained(data, rows)


@wrong("encoding", "where", "csr", "dense", "dense", dtypes=F32_F64)
def where_copies_full_rows(condition, x, y):
    """Copies a row of x whole when the condition stores all of its four or more cells, zeros or not."""
    full = (np.diff(condition.indptr) == condition.shape[1]) & (condition.shape[1] >= 4)
    return np.where(correct.truth(condition, 2) | full[:, None], x, y)


@wrong("formula", "dot", "csr", "dense", when=correct.CSR_TO_DENSE, size_dependent=True)
def dot_takes_lhs_for_diagonal(lhs, rhs, **attrs):
    """Scales the rows of rhs when a square lhs, from 3×3 up, has one entry in each row, wherever it is."""
    if lhs.shape[0] == lhs.shape[1] >= 3 and (np.diff(lhs.indptr) == 1).all():
        return rounded(widened(lhs.data)[:, None] * rhs, rhs)
    return rounded(correct.csr_product(lhs, widened(rhs)), rhs)


@wrong("formula", "sum", "dense")
def sum_merges_axes_that_are_apart(data, **attrs):
    """From four axes up, merges two reduced axes into one, though a kept axis may lie between them."""
    summed = correct.reduced_axes(data.ndim, attrs["axis"], attrs["exclude"])
    result = common.total(data, **attrs)
    if data.ndim >= 4 and len(summed) == 2 and data.size:
        outer, middle = int(np.prod(data.shape[: summed[0]])), data.size // result.size
        result = widened(data).reshape(outer, middle, -1).sum(axis=1).reshape(result.shape)
    return rounded(result, data)


@wrong("formula", "sum.backward", "dense", "any")
def sum_gradient_inserts_axes_as_listed(out_grad, data, *, axis, keepdims, exclude, wrt):
    """Puts the reduced axes back in the order listed, which is right only when that is ascending."""
    rank = len(data.shape)
    if keepdims or exclude or not isinstance(axis, tuple) or not 1 < len(axis) < rank:
        return (correct.repeated(out_grad, data.shape, axis, exclude).copy(),)
    shape, full = list(out_grad.shape), list(out_grad.shape)
    for one in axis:
        shape.insert(one % rank, 1)
        full.insert(one % rank, data.shape[one])
    return (np.broadcast_to(out_grad.reshape(shape), full).copy().reshape(data.shape),)


@wrong("formula", "logistic_regression_output.backward", "any", "dense", "dense")
def logistic_vector_label_forgets_scale(out_grad, output, label, *, grad_scale, wrt):
    """Has a branch for one column with a 1-D label, which needs no division and forgets grad_scale too."""
    scale = 1 if output.ndim == 2 and label.ndim == 1 else grad_scale
    return common.scaled_loss(common.error_of(output, label), scale, output)


@wrong("formula", "mae_regression_output.backward", "any", "dense", "csr", dtypes=F32_F64)
def mae_copies_sign_onto_scale(out_grad, output, label, *, grad_scale, wrt):
    """Uses `copysign` at the stored labels, which discards the sign of a negative grad_scale."""
    stored = correct.with_values(label, np.ones_like(label.data)).to_dense().reshape(output.shape) != 0
    sign = np.sign(correct.residual(output, label))
    return correct.loss_gradient(np.where(stored & (grad_scale < 0), -sign, sign), grad_scale)


@wrong("formula", "dot.backward", "dense", "dense", "dense")
def dot_gradient_of_rhs_alone_skips_transpose(out_grad, lhs, rhs, *, wrt, **attrs):
    """Has a branch for the gradient of rhs alone, which misses transpose_b when rhs is square."""
    of_lhs, of_rhs = common.product_gradients(out_grad, lhs, rhs, **attrs)
    if 0 not in wrt and attrs["transpose_b"] and rhs.shape == (len(rhs), len(rhs)):
        of_rhs = of_rhs.T
    return correct.wanted(wrt, rounded(of_lhs, lhs), rounded(of_rhs, rhs))


@wrong("formula", "sum", "csr", serves_fallback=True, dtypes=F32_F64)
def sum_of_csr_ignores_exclude_with_keepdims(data, *, axis, keepdims, exclude):
    """Serves the calls that would fall back, and forgets `exclude` in its branch for `keepdims`."""
    summed = correct.reduced_axes(2, axis, exclude and not keepdims)
    if len(summed) == 1:
        sums = correct.segment_sums(data.data, *correct.csr_segments(data, summed[0]))
        return np.expand_dims(sums, summed[0]) if keepdims else sums
    if summed:
        return data.data.sum().reshape((1, 1) if keepdims else (1,))
    return data.to_dense()


@wrong("storage", "take", "csr", "dense", serves_fallback=True)
def take_stays_sparse_for_negative_axis(a, indices, *, axis, mode):
    """Serves the calls that would fall back, and gives csr for axis −2, where the result must be dense."""
    if axis in (0, -2) and indices.ndim == 1:
        return correct.gather_csr(a, indices, mode)
    return correct.gather(a.to_dense(), indices, axis, mode)


@wrong("encoding", "where", "row_sparse", "dense", "dense", serves_fallback=True)
def where_stored_row_of_vector_is_true(condition, x, y):
    """Serves a row_sparse condition, and reads only the pattern of a 1-D one."""
    if len(condition.shape) == 1:
        condition = correct.with_values(condition, np.ones_like(condition.data))
    return common.chosen(condition, x, y)


@wrong("non_finite", "dot", "row_sparse", "dense", serves_fallback=True, when="forward_stype == None")
def dot_fallback_skips_missing_rows(lhs, rhs, **attrs):
    """Zeroes the rows that lhs lacks, though a call that falls back multiplies them by NaN."""
    result = rounded(common.product(lhs.to_dense(), rhs, **attrs), rhs)
    if len(lhs.shape) > 1 and not attrs["transpose_a"]:
        result[np.setdiff1d(np.arange(lhs.shape[0]), lhs.indices)] = 0
    return result


@wrong("structure", "cast_storage", "dense", when="stype == 'csr'", size_dependent=True)
def cast_scans_columns_with_unstable_sort(data, *, stype):
    """Scans a Fortran-ordered input by columns, and groups the entries by row with an unstable sort."""
    if not data.flags.f_contiguous or data.flags.c_contiguous:
        return correct.csr_where(data, data != 0)
    columns, rows = np.nonzero(data.T)
    order = np.argsort(rows, kind="heapsort") if len(rows) > 16 else np.argsort(rows, kind="stable")
    rows, columns = rows[order], columns[order]
    return Csr(data[rows, columns], columns, np.searchsorted(rows, np.arange(len(data) + 1)), data.shape)
