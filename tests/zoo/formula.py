"""Wrong for one attribute value, one branch or one gradient."""

import numpy as np

from zoo import correct
from zoo.correct import F32, F32_F64
from zoo.registry import wrong


@wrong("formula", "where", "dense", "dense", "dense", dtypes=F32)
def where_only_positive_is_true(condition, x, y):
    """Takes a negative condition as false."""
    return np.where(correct.leading(~(condition <= 0), x.ndim), x, y)


@wrong("formula", "where", "dense", "dense", "dense", dtypes=F32)
def where_vector_picks_columns(condition, x, y):
    """Lets a 1-D condition broadcast along the last axis whenever the length fits."""
    fits = condition.shape == x.shape[-1:]
    return np.where(condition != 0 if fits else correct.truth(condition, x.ndim), x, y)


@wrong("formula", "where.backward", "dense", "csr", dtypes=F32)
def where_gradient_of_y_alone(out_grad, condition, *, wrt):
    """Inverts the mask only for the second gradient asked for, so y's is wrong when it is the only one."""
    mask = correct.truth(condition, out_grad.ndim)
    return correct.masked_gradients(out_grad, mask if 1 in wrt else ~mask, wrt)


@wrong("formula", "take.backward", "dense", "dense", "dense", dtypes=F32)
def take_gradient_always_clips(out_grad, a, indices, *, axis, mode, wrt):
    """Clips in wrap mode."""
    return correct.scatter(out_grad, a.shape, indices, axis, "clip" if mode == "wrap" else mode), None


@wrong("formula", "take", "dense", "dense", dtypes=F32)
def take_negative_axis_is_last(a, indices, *, axis, mode):
    """Takes every negative axis to be the last."""
    return correct.gather(a, indices, max(axis, -1), mode)


@wrong("formula", "sum", "dense", dtypes=F32)
def sum_excludes_before_normalizing(data, *, axis, keepdims, exclude):
    """Takes the complement of the axes before it resolves the negative ones."""
    if exclude and axis not in (None, ()):
        axis = tuple(one for one in range(data.ndim) if one not in np.atleast_1d(axis))
        if not axis:
            return data.copy()
        exclude = False
    terms, shape = correct.summands(data, axis, keepdims, exclude)
    return terms.sum(axis=1).reshape(shape)


@wrong("formula", "sum", "dense", dtypes=F32)
def sum_over_empty_axis_list(data, *, axis, keepdims, exclude):
    """Follows NumPy, where an empty list of axes reduces nothing."""
    if axis == ():
        return data.copy()
    terms, shape = correct.summands(data, axis, keepdims, exclude)
    return terms.sum(axis=1).reshape(shape)


@wrong("formula", "sum", "csr", dtypes=F32)
def sum_misreads_axis_tuple(data, *, axis, keepdims, exclude):
    """Compares the axis with 1, so `(1,)` sums the columns."""
    return correct.segment_sums(data.data, *correct.csr_segments(data, int(axis == 1)))


@wrong("formula", "sum.backward", "dense", "dense", dtypes=F32)
def sum_gradient_tiles(out_grad, data, *, axis, keepdims, exclude, wrt):
    """Broadcasts along the first axes whenever the shapes allow it, whichever axes were summed."""
    if out_grad.shape == data.shape[1:] and data.ndim > 1:
        return (np.broadcast_to(out_grad, data.shape).copy(),)
    return (correct.repeated(out_grad, data.shape, axis, exclude).copy(),)


@wrong("formula", "div_scalar", "dense", dtypes=["int32", "int8"])
def div_floors(data, *, scalar):
    """Rounds an integer quotient down, not toward zero."""
    return data // scalar


@wrong("formula", "div_scalar.backward", "row_sparse", dtypes=F32)
def div_gradient_loses_sign(out_grad, *, scalar, wrt):
    """Divides by the scalar's magnitude."""
    return (correct.with_values(out_grad, out_grad.data / abs(scalar)),)


@wrong("formula", "mul_scalar", "dense", dtypes=["int8", "uint8"])
def mul_saturates(data, *, scalar):
    """Saturates where it should wrap."""
    limits = np.iinfo(data.dtype)
    return np.clip(data.astype(np.int32) * scalar, limits.min, limits.max).astype(data.dtype)


@wrong("formula", "linear_regression_output.backward", "dense", "dense", "dense", dtypes=F32_F64)
def linear_divides_by_second_axis(out_grad, output, label, *, grad_scale, wrt):
    """Divides by the length of axis 1, which is the whole row only up to two axes."""
    width = output.shape[1] if output.ndim > 1 else 1
    return correct.residual(output, label) * grad_scale / width, None


@wrong("formula", "logistic_regression_output.backward", "dense", "dense", "csr", dtypes=F32)
def logistic_scales_label_twice(out_grad, output, label, *, grad_scale, wrt):
    """Applies grad_scale to the stored labels, and again to the difference."""
    scaled = correct.with_values(label, label.data * grad_scale)
    return correct.loss_gradient(correct.residual(output, scaled), grad_scale)


@wrong("formula", "logistic_regression_output.backward", "dense", "dense", "dense", dtypes=F32)
def logistic_uses_output_gradient(out_grad, output, label, *, grad_scale, wrt):
    """Multiplies by the output gradient, which should be ignored."""
    return correct.loss_gradient(out_grad * correct.residual(output, label), grad_scale)


@wrong("formula", "mae_regression_output.backward", "dense", "dense", "dense", dtypes=F32)
def mae_tie_is_negative(out_grad, output, label, *, grad_scale, wrt):
    """Gives a tie the sign −1."""
    error = correct.residual(output, label)
    return correct.loss_gradient(np.where(error == 0, -1, np.sign(error)), grad_scale)


@wrong("formula", "dot", "dense", "dense", dtypes=F32)
def dot_transpose_reverses_axes(lhs, rhs, *, transpose_a, transpose_b, forward_stype):
    """Transposes by reversing every axis, which is right only up to two."""
    left, right, shape = correct.matrices(lhs.T if transpose_a else lhs, rhs, False, transpose_b)
    return (left @ right).reshape(shape)


@wrong("formula", "dot.backward", "dense", "dense", "dense", dtypes=F32, when="lhs.ndim == rhs.ndim == 2")
def dot_gradient_with_both_transposed(out_grad, lhs, rhs, *, transpose_a, transpose_b, forward_stype, wrt):
    """Reshapes the gradient of rhs, instead of transposing it, when both operands are transposed."""
    left, right, _ = correct.matrices(lhs, rhs, transpose_a, transpose_b)
    lhs_grad, rhs_grad = out_grad @ right.T, left.T @ out_grad
    if transpose_b:
        rhs_grad = rhs_grad.reshape(rhs.shape) if transpose_a else rhs_grad.T
    return correct.wanted(wrt, lhs_grad.T if transpose_a else lhs_grad, rhs_grad)


@wrong("formula", "cast_storage", "dense", dtypes=["float32", "int32"], when="stype == 'row_sparse'")
def cast_tests_row_by_its_sum(data, *, stype):
    """Takes a row whose values add up to zero for a row of zeros."""
    return correct.row_sparse_where(data, correct.as_rows(data).sum(axis=1) != 0)
