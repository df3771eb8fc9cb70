"""Wrong only past a tile, a block or a threshold."""

from functools import partial

import numpy as np

from opconform import Csr
from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong

sized = partial(wrong, "size", dtypes=F32, size_dependent=True)


@sized("mul_scalar", "dense")
def mul_skips_vector_tail(data, *, scalar):
    """Copies, unscaled, what is left after the last full vector of 8."""
    flat = data.flatten()
    flat[: len(flat) // 8 * 8 or len(flat)] *= scalar
    return flat.reshape(data.shape)


@sized("div_scalar", "csr")
def div_grid_is_capped(data, *, scalar):
    """Launches at most 256 blocks of 256, with no loop over what is left."""
    values = data.data.copy()
    values[: 256 * 256] /= scalar
    return correct.with_values(data, values)


@sized("elemwise_add", "dense", "dense")
def add_split_loses_remainder(lhs, rhs):
    """From 2²⁰ elements, splits the work in four and forgets the remainder."""
    total = np.ravel(lhs + rhs)
    if total.size >= 1 << 20:
        total[total.size // 4 * 4 :] = 0
    return total.reshape(lhs.shape)


@sized("sum", "dense")
def sum_loses_last_term_of_each_block(data, **attrs):
    """Stops one term short in every full block of 1024."""
    terms, shape = correct.summands(data, **attrs)
    return np.delete(terms, np.s_[1023::1024], axis=1).sum(axis=1).reshape(shape)


@sized("sum", "dense")
def sum_tree_needs_even_partials(data, **attrs):
    """Adds the sums of 128-term blocks in pairs, and drops the odd one out."""
    terms, shape = correct.summands(data, **attrs)
    blocks = -(-terms.shape[1] // 128)
    return terms[:, : max(blocks // 2 * 2, 1) * 128].sum(axis=1).reshape(shape)


@sized("sum", "csr")
def sum_reads_one_warp_per_row(data, *, axis, keepdims, exclude):
    """Reads only the first 32 entries of a row."""
    data = correct.only(data, correct.place_in_row(data) < 32)
    return correct.segment_sums(data.data, *correct.csr_segments(data, axis))


@sized("dot", "dense", "dense")
def dot_drops_partial_k_tile(lhs, rhs, **attrs):
    """Ignores the last, partial tile of 64 along the contracted axis."""
    left, right, shape = correct.matrices(lhs, rhs, **attrs)
    depth = len(right) // 64 * 64 or len(right)
    return (left[:, :depth] @ right[:depth]).reshape(shape)


@sized("dot", "csr", "dense", when=correct.CSR_TO_DENSE)
def dot_repeats_first_column_tile(lhs, rhs, **attrs):
    """Forgets the tile's offset into rhs, so columns from 16 up repeat the first 16."""
    return correct.csr_product(lhs, rhs[:, np.arange(rhs.shape[1]) % 16])


@sized("dot", "csr", "dense", when=correct.CSR_TO_DENSE)
def dot_long_row_keeps_last_segment(lhs, rhs, **attrs):
    """Splits a row of more than 512 entries into segments, each of which overwrites the last."""
    last = (np.diff(lhs.indptr)[correct.rows_of(lhs)] - 1) // 512
    return correct.csr_product(correct.only(lhs, correct.place_in_row(lhs) // 512 == last), rhs)


@sized("where", "csr", "dense", "dense")
def where_columns_in_16_bits(condition, x, y):
    """Holds a column in 16 bits."""
    mask = np.zeros(condition.shape, bool)
    true = correct.only(condition, condition.data != 0)
    mask[correct.rows_of(true), true.indices.astype(np.uint16)] = True
    return np.where(mask, x, y)


@sized("where.backward", "dense", "dense")
def where_gradient_skips_full_last_block(out_grad, condition, *, wrt):
    """Sizes the last block as `size % 256`, which is 0 when it is full."""
    todo = out_grad.flatten()
    if todo.size % 256 == 0:
        todo[-256:] = 0
    return correct.masked_gradients(
        todo.reshape(out_grad.shape), correct.truth(condition, out_grad.ndim), wrt
    )


@sized("take", "dense", "dense", when="axis == 0")
def take_truncates_wide_rows(a, indices, *, axis, mode):
    """Copies each row through a buffer of 4096 elements, once."""
    rows = correct.as_rows(a).copy()
    rows[:, 4096:] = 0
    return correct.gather(rows.reshape(a.shape), indices, axis, mode)


@sized("take.backward", "dense", "dense", "dense", when="axis == 0 and indices.ndim == 1")
def take_gradient_sorts_only_indices(out_grad, a, indices, *, axis, mode, wrt):
    """Above 2000 indices, sorts them for locality and leaves the gradient's rows where they were."""
    rows = correct.positions(indices, len(a), mode)
    return correct.segment_sums(out_grad, np.sort(rows) if len(rows) > 2000 else rows, len(a)), None


@sized("cast_storage", "dense", when="stype == 'csr'")
def cast_counts_row_in_a_byte(data, *, stype):
    """Counts the entries of a row in 8 bits."""
    result = correct.csr_where(data, data != 0)
    counts = np.diff(result.indptr).astype(np.uint8)
    return correct.only(result, correct.place_in_row(result) < counts[correct.rows_of(result)])


@sized("cast_storage", "dense", when="stype == 'row_sparse'")
def cast_samples_start_of_row(data, *, stype):
    """Decides whether a row is zero from its first 64 elements."""
    return correct.row_sparse_where(data, correct.as_rows(data)[:, :64] != 0)


@sized("take", "csr", "dense")
def take_scan_forgets_carry(a, indices, *, axis, mode):
    """Builds indptr in blocks of 1024 rows, without the total of the blocks before."""
    result = correct.gather_csr(a, indices, mode)
    block_starts = np.maximum(np.arange(len(result.indptr)) - 1, 0) // 1024 * 1024
    return Csr(result.data, result.indices, result.indptr - result.indptr[block_starts], result.shape)


@sized("logistic_regression_output", "dense", "csr")
def logistic_fast_path_is_approximate(data, label, *, grad_scale):
    """From 200,000 elements, switches to the hard sigmoid."""
    return np.clip(0.25 * data + 0.5, 0, 1) if data.size >= 200_000 else correct.sigmoid(data)


@sized("mae_regression_output.backward", "dense", "dense", "dense")
def mae_divides_by_tile_width(out_grad, output, label, *, grad_scale, wrt):
    """Divides by the width of its tile of 128, when the row is longer."""
    return np.sign(correct.residual(output, label)) * grad_scale / min(correct.row_length(output), 128), None


@sized("retain", "row_sparse", "dense")
def retain_bitmap_is_too_small(data, indices):
    """Marks the listed rows in a table of 2¹⁴ slots, and never resolves a collision."""
    marked = np.zeros(1 << 14, bool)
    marked[correct.listed_rows(indices, data.shape[0]) % len(marked)] = True
    return correct.only(data, marked[data.indices % len(marked)])
