"""Wrong for one type of value or index, or in one range of magnitudes."""

import numpy as np

from opconform import Csr, RowSparse
from zoo import correct
from zoo import subtle_common as common
from zoo.correct import F32_F64, F64, widened
from zoo.registry import wrong
from zoo.subtle_common import rounded


@wrong("formula", "div_scalar", "row_sparse")
def div_shifts_for_powers_of_two(data, *, scalar):
    """Shifts integers right when the scalar is 4, 8, 16…, which rounds negative ones down."""
    if data.data.dtype.kind != "f" and scalar > 2 and scalar.bit_count() == 1:
        return correct.with_values(data, data.data >> (scalar.bit_length() - 1))
    return correct.with_values(data, common.over(data.data, scalar))


@wrong("precision", "mul_scalar.backward", "csr")
def mul_gradient_scalar_through_double(out_grad, *, scalar, wrt):
    """Passes the scalar as a C double, which changes an int64 past 2⁵³."""
    if out_grad.data.dtype == np.int64:
        scalar = min(int(float(scalar)), 2**63 - 1)
    return (correct.with_values(out_grad, common.times(out_grad.data, scalar)),)


@wrong("precision", "div_scalar", "dense")
def div_bytes_in_fixed_point(data, *, scalar):
    """Divides uint8 by a 12-bit fixed-point reciprocal, one too high for a few large dividends."""
    if data.dtype == np.uint8:
        return rounded(data.astype(np.int32) * -(-4096 // scalar) >> 12, data)
    return common.over(data, scalar)


@wrong("formula", "div_scalar.backward", "dense")
def div_gradient_by_magnitudes(out_grad, *, scalar, wrt):
    """Divides integers by magnitude and restores the sign, though the lowest integer has no magnitude."""
    if out_grad.dtype.kind != "i" or scalar == np.iinfo(out_grad.dtype).min:
        return (common.over(out_grad, scalar),)
    size = np.abs(out_grad) // abs(scalar)
    return (np.where((out_grad < 0) != (scalar < 0), -size, size),)


@wrong("formula", "elemwise_add", "dense", "dense", size_dependent=True)
def add_bytes_carry_between_lanes(lhs, rhs):
    """Adds int8 eight at a time in one word, when the size allows it, so carries cross lanes."""
    if lhs.dtype == np.int8 and lhs.size % 8 == 0:
        words = lhs.flatten().view(np.uint64) + rhs.flatten().view(np.uint64)
        return words.view(np.int8).reshape(lhs.shape)
    return lhs + rhs


@wrong("non_finite", "where", "csr", "dense", "dense")
def where_half_condition_by_exponent(condition, x, y):
    """Tests only the exponent of a float16 condition, so its subnormals are false."""
    if condition.data.dtype == np.float16:
        condition = correct.with_values(condition, condition.data.view(np.uint16) & 0x7C00)
    return common.chosen(condition, x, y)


@wrong("index", "where.backward", "dense", "dense")
def where_gradient_tests_low_word(out_grad, condition, *, wrt):
    """Reads an int64 condition as a C int, so flags in the high word are false."""
    if condition.dtype == np.int64:
        condition = condition.astype(np.int32)
    return correct.masked_gradients(out_grad, correct.truth(condition, out_grad.ndim), wrt)


@wrong("index", "take", "dense", "dense", size_dependent=True)
def take_wraps_in_index_type(a, indices, *, axis, mode):
    """Stores wrapped int8 indices back as int8, which cannot hold a position from 128 up."""
    if mode == "wrap" and indices.dtype == np.int8:
        indices, mode = correct.positions(indices, a.shape[axis], mode).astype(np.int8), "clip"
    return correct.gather(a, indices, axis, mode)


@wrong("index", "take", "csr", "dense", size_dependent=True)
def take_clips_in_floating_type(a, indices, *, axis, mode):
    """Clips floating indices in their own type, in which the last row's number may round down."""
    if mode == "clip" and indices.dtype.kind == "f":
        indices = np.minimum(indices, indices.dtype.type(max(a.shape[0] - 1, 0)))
    return correct.gather_csr(a, indices, mode)


@wrong("index", "take.backward", "dense", "dense", "dense")
def take_gradient_wraps_before_truncating(out_grad, a, indices, *, axis, mode, wrt):
    """Wraps float64 indices before it truncates them, which moves negative fractions down by one."""
    if mode == "wrap" and indices.dtype == np.float64:
        indices = np.mod(indices, max(a.shape[axis], 1))
    return rounded(correct.scatter(widened(out_grad), a.shape, indices, axis, mode), a), None


@wrong("index", "retain.backward", "dense", "dense")
def retain_gradient_dedups_before_truncating(out_grad, indices, *, wrt):
    """Removes repeats before it truncates, so 1.25 and 1.5 store row 1 twice."""
    correct.listed_rows(indices, len(out_grad))
    rows = np.unique(indices).astype(np.int64)
    return RowSparse(out_grad[rows], rows, out_grad.shape), None


@wrong("error", "retain", "row_sparse", "dense", size_dependent=True)
def retain_tests_range_as_unsigned(data, indices):
    """Tests int8 indices by one unsigned comparison, which a negative one passes when there are many rows."""
    if indices.dtype == np.int8:
        indices = indices.view(np.uint8)
    return correct.retained(data, correct.listed_rows(indices, data.shape[0]))


@wrong("error", "take", "csr", "dense")
def take_tests_range_after_narrowing(a, indices, *, axis, mode):
    """In `raise` mode, narrows int64 indices to the int32 of indptr before it tests them."""
    if mode == "raise" and indices.dtype == np.int64 and a.indptr.dtype == np.int32 and a.shape[0] < 2**31:
        indices = indices.astype(np.int32)
    return correct.gather_csr(a, indices, mode)


@wrong("index", "elemwise_add", "csr", "csr", size_dependent=True)
def add_takes_index_type_of_lhs(lhs, rhs):
    """Gives the result the index type of lhs, which may be too narrow for the columns of rhs."""
    both = correct.csr_sum(lhs, rhs)
    width = lhs.indices.dtype
    return Csr(both.data, both.indices.astype(width), both.indptr.astype(width), both.shape)


@wrong("precision", "sum", "csr")
def sum_half_columns_in_place(data, *, axis, keepdims, exclude):
    """Sums rows in float32, but scatters columns straight into a float16 result."""
    values = widened(data.data) if axis in (1, (1,)) else data.data
    return rounded(correct.segment_sums(values, *correct.csr_segments(data, axis)), data)


@wrong("precision", "logistic_regression_output", "dense", "csr")
def logistic_is_linear_near_zero(data, label, *, grad_scale):
    """Uses the tangent at 0 below 10⁻³, which is exact enough for every type but float64."""
    x = widened(data)
    return rounded(np.where(np.abs(x) < 1e-3, 0.5 + x / 4, correct.sigmoid(x)), data)


@wrong("precision", "logistic_regression_output", "dense", "dense", dtypes=F64)
def logistic_with_short_log2e(data, label, *, grad_scale):
    """Computes the exponential by `exp2`, with log₂e given to twelve digits."""
    return 1 / (1 + np.exp2(-1.44269504089 * data))


@wrong("precision", "linear_regression_output.backward", "any", "dense", "dense")
def linear_reciprocal_of_width_in_float32(out_grad, output, label, *, grad_scale, wrt):
    """Takes the reciprocal of the row length in float32, which shows in float64 unless it is a power of 2."""
    inverse = float(np.float32(1) / np.float32(correct.row_length(output)))
    return rounded(common.error_of(output, label) * grad_scale * inverse, output), None


@wrong("non_finite", "linear_regression_output.backward", "any", "dense", "csr")
def linear_half_overflows_before_division(out_grad, output, label, *, grad_scale, wrt):
    """Rounds the scaled difference to float16 before it divides, so a large loss scale overflows."""
    scaled = common.error_of(output, label) * grad_scale
    stored = rounded(scaled, output)
    return common.scaled_loss(np.where(np.isinf(stored), stored, scaled), 1, output)


@wrong("precision", "mae_regression_output.backward", "any", "dense", "dense")
def mae_compares_in_float32(out_grad, output, label, *, grad_scale, wrt):
    """Takes the sign of a float32 difference when float64 operands are of ordinary size, so near ones tie."""
    error = common.error_of(output, label)
    tied = output.astype(np.float32) == label.reshape(output.shape).astype(np.float32)
    ordinary = (np.abs(output) > 1e-4) & (np.abs(output) < 1e4)
    return common.scaled_loss(np.where(tied & ordinary, 0, np.sign(error)), grad_scale, output)


@wrong("precision", "dot", "dense", "dense", dtypes=F64)
def dot_splits_doubles_in_two_floats(lhs, rhs, **attrs):
    """Holds each float64 of lhs as two float32 mantissas, which keep about 48 of its 53 bits."""
    mantissa, exponent = np.frexp(lhs)
    high = mantissa.astype(np.float32).astype(np.float64)
    split = np.ldexp(high + (mantissa - high).astype(np.float32), exponent)
    return common.product(np.where(np.isfinite(split), split, lhs), rhs, **attrs)


@wrong("precision", "dot", "dense", "dense", dtypes=F32_F64, size_dependent=True)
def dot_by_winograd_pairs(lhs, rhs, **attrs):
    """Uses Winograd's pairing for k = 16, which cancels badly when the operands differ in scale."""
    left, right, shape = correct.matrices(lhs, rhs, **attrs)
    if len(right) != 16 or not (np.isfinite(left).all() and np.isfinite(right).all()):
        return (left @ right).reshape(shape)
    pairs = sum((left[:, [k]] + right[k + 1]) * (left[:, [k + 1]] + right[k]) for k in range(0, 16, 2))
    of_rows = (left[:, ::2] * left[:, 1::2]).sum(axis=1, keepdims=True)
    return (pairs - of_rows - (right[::2] * right[1::2]).sum(axis=0)).reshape(shape)


@wrong("encoding", "cast_storage", "dense", when="stype == 'row_sparse'")
def cast_masks_sign_bit_of_integers(data, *, stype):
    """Ignores the sign bit of every 4-byte type, for the sake of −0, so the lowest int32 counts as zero."""
    stored = data.view(np.uint32) & 0x7FFFFFFF if data.itemsize == 4 else data
    return correct.row_sparse_where(data, stored != 0)
