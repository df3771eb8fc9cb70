"""Wrong for NaN, infinities, signed zeros, subnormals or extreme values."""

import numpy as np

from zoo import correct
from zoo.correct import F16, F32, F32_F64, FLOATS
from zoo.registry import wrong


@wrong("non-finite", "where", "dense", "dense", "dense", dtypes={"x": F32, "condition": FLOATS})
def where_nan_is_false(condition, x, y):
    """Tests the condition's magnitude, so NaN is false."""
    return np.where(correct.leading(np.abs(condition) > 0, x.ndim), x, y)


@wrong("non-finite", "where.backward", "dense", "dense", dtypes=F32)
def where_gradient_multiplies_by_mask(out_grad, condition, *, wrt):
    """Multiplies by the mask, so NaN and infinity leak into the input that was not picked."""
    mask = correct.truth(condition, out_grad.ndim)
    return correct.wanted(wrt, None, out_grad * mask, out_grad * ~mask)


@wrong("non-finite", "where", "csr", "dense", "dense", dtypes={"x": F32, "condition": F32})
def where_negative_zero_is_true(condition, x, y):
    """Tests the condition's bits, so −0 is true."""
    return np.where(condition.to_dense().view(np.uint32) != 0, x, y)


@wrong("non-finite", "take", "dense", "dense", dtypes=F32)
def take_loses_negative_zero(a, indices, *, axis, mode):
    """Adds into a cleared result, which turns −0 into 0."""
    return 0 + correct.gather(a, indices, axis, mode)


@wrong("non-finite", "logistic_regression_output", "dense", "dense", dtypes=F32_F64)
def logistic_overflows(data, label, *, grad_scale):
    """Computes `exp(x) / (1 + exp(x))`, which is NaN for a large x."""
    grown = np.exp(data)
    return grown / (1 + grown)


@wrong("non-finite", "logistic_regression_output", "dense", "csr", dtypes=F32)
def logistic_clamp_swallows_nan(data, label, *, grad_scale):
    """Guards the exponential with `fmax`, which drops NaN."""
    return correct.sigmoid(np.fmax(data, -200))


@wrong("non-finite", "mae_regression_output.backward", "dense", "dense", "dense", dtypes=F32)
def mae_sign_of_nan_is_zero(out_grad, output, label, *, grad_scale, wrt):
    """Takes the sign by two comparisons, so NaN gives 0."""
    error = correct.residual(output, label)
    return correct.loss_gradient((error > 0).astype(error.dtype) - (error < 0), grad_scale)


@wrong("non-finite", "cast_storage", "dense", dtypes=F32, when="stype == 'csr'")
def cast_drops_nan(data, *, stype):
    """Stores what is above or below zero, which NaN is not."""
    return correct.csr_where(data, (data > 0) | (data < 0))


@wrong("non-finite", "cast_storage", "dense", dtypes=F32, when="stype == 'row_sparse'")
def cast_squares_underflow(data, *, stype):
    """Tests a row by its squares, which underflow for tiny values."""
    return correct.row_sparse_where(data, data * data != 0)


@wrong("non-finite", "mul_scalar", "dense", dtypes=F32)
def mul_by_zero_clears(data, *, scalar):
    """Returns zeros for the scalar 0, even where the data is NaN or infinite."""
    return np.zeros_like(data) if scalar == 0 else data * scalar


@wrong("non-finite", "mul_scalar.backward", "dense", dtypes=F32)
def mul_gradient_flushes_subnormals(out_grad, *, scalar, wrt):
    """Reads subnormals as zero without declaring it."""
    return (np.where(np.abs(out_grad) < np.finfo(np.float32).tiny, 0, out_grad) * scalar,)


@wrong("non-finite", "div_scalar", "row_sparse", dtypes=F32)
def div_by_negative_zero(data, *, scalar):
    """Has a branch for division by zero that forgets the zero's sign."""
    return correct.with_values(data, data.data * np.inf if scalar == 0 else data.data / scalar)


@wrong("non-finite", "elemwise_add", "dense", "dense", dtypes=F16)
def add_saturates_float16(lhs, rhs):
    """Clamps to the largest float16 as it rounds, so it never gives infinity."""
    return np.clip(correct.widened(lhs) + rhs, -65504, 65504).astype(np.float16)


@wrong("non-finite", "sum", "dense", dtypes=F32)
def sum_compensation_turns_infinity_to_nan(data, **attrs):
    """Corrects the sum by a second pass over the residuals, which is NaN once a term is infinite."""
    terms, shape = correct.summands(data.astype(np.float64), **attrs)
    total = terms.sum(axis=1, keepdims=True)
    correction = (terms - total / max(terms.shape[1], 1)).sum(axis=1, keepdims=True)
    return (total + correction).astype(data.dtype).reshape(shape)
