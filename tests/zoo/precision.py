"""Kernels that compute with fewer bits than the type has."""

import numpy as np

from zoo import correct
from zoo.correct import F16, F32, F64
from zoo.registry import wrong


def _with_mantissa(values, bits):
    """Finite float32 values, cut to this many bits after the point."""
    dropped = 23 - bits
    cut = np.asarray(np.array(values).view(np.uint32) >> dropped << dropped).view(np.float32)
    return np.where(np.isfinite(values) & (cut != 0), cut, values)


def _as_float32(values):
    """With float32's precision and float64's range."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent)


@wrong("precision", "elemwise_add", "row_sparse", "row_sparse", dtypes=F64)
def add_accumulates_in_float32(lhs, rhs):
    """Holds float64 sums with float32's precision."""
    total = correct.row_sparse_sum(lhs, rhs)
    return correct.with_values(total, _as_float32(total.data))


@wrong("precision", "mul_scalar", "dense", dtypes=F64)
def mul_takes_float32_scalar(data, *, scalar):
    """Passes the scalar as a C float."""
    return data * float(np.float32(scalar))


@wrong("precision", "div_scalar", "dense", dtypes=F32)
def div_by_approximate_reciprocal(data, *, scalar):
    """Multiplies by a reciprocal that is good to 14 bits."""
    return data * _with_mantissa(1 / np.float32(scalar), 14)


@wrong("precision", "div_scalar", "dense", dtypes=["int64"])
def div_integers_through_float64(data, *, scalar):
    """Divides int64 in float64, which is inexact past 2⁵³."""
    return (data / scalar).astype(np.int64)


@wrong("precision", "dot", "dense", "dense", dtypes=F32)
def dot_in_tf32(lhs, rhs, **attrs):
    """Cuts its operands to TF32's 10 bits."""
    left, right, shape = correct.matrices(lhs, rhs, **attrs)
    return (_with_mantissa(left, 10) @ _with_mantissa(right, 10)).reshape(shape)


@wrong("precision", "dot", "dense", "dense", dtypes=F32, size_dependent=True)
def dot_in_tf32_when_aligned(lhs, rhs, **attrs):
    """Uses TF32 only when the contracted axis is a multiple of 16."""
    left, right, shape = correct.matrices(lhs, rhs, **attrs)
    bits = 23 if len(right) % 16 else 10
    return (_with_mantissa(left, bits) @ _with_mantissa(right, bits)).reshape(shape)


@wrong("precision", "dot.backward", "dense", "csr", "dense", dtypes=F32, when="not transpose_a")
def dot_gradient_in_bfloat16(out_grad, lhs, rhs, **attrs):
    """Cuts the output gradient to bfloat16."""
    return None, correct.csr_transposed_product(lhs, _with_mantissa(out_grad, 7))


@wrong("precision", "sum", "dense", dtypes=F16, size_dependent=True)
def sum_stalls_in_float16(data, **attrs):
    """Keeps a running total in float16, which stops counting at 2048."""
    terms, shape = correct.summands(data, **attrs)
    return np.cumsum(np.pad(terms, [(0, 0), (1, 0)]), axis=1)[:, -1].reshape(shape)


@wrong("precision", "take.backward", "dense", "dense", "dense", dtypes=F16, size_dependent=True)
def take_gradient_accumulates_in_float16(out_grad, a, indices, *, axis, mode, wrt):
    """Rounds to float16 after every update."""
    return correct.scatter(out_grad, a.shape, indices, axis, mode), None


@wrong("precision", "sum", "csr", dtypes=["int64"])
def sum_integers_by_bincount(data, *, axis, keepdims, exclude):
    """Adds int64 values as float64 weights."""
    segments, count = correct.csr_segments(data, axis)
    return np.bincount(segments, data.data, count).astype(np.int64)


@wrong("precision", "sum", "csr", dtypes=F32, when="axis in (1, (1,))")
def sum_by_differences_of_prefixes(data, *, axis, keepdims, exclude):
    """Subtracts running totals, so a large row swamps the rows after it."""
    totals = np.pad(np.cumsum(data.data), (1, 0))
    if np.isfinite(totals[-1]):
        return np.diff(totals[data.indptr])
    return correct.segment_sums(data.data, *correct.csr_segments(data, axis))


@wrong("precision", "logistic_regression_output", "dense", "dense", dtypes=F32)
def logistic_with_fast_exp(data, label, *, grad_scale):
    """Uses an exponential that is good to 12 bits."""
    return 1 / (1 + _with_mantissa(np.exp(-data), 12))


@wrong("precision", "logistic_regression_output", "dense", "dense", dtypes=F64)
def logistic_clamps_its_input(data, label, *, grad_scale):
    """Clamps the input to ±20, which is enough for float32 only."""
    return correct.sigmoid(np.clip(data, -20, 20))


@wrong("precision", "mae_regression_output.backward", "dense", "dense", "dense", dtypes=F32)
def mae_ties_within_epsilon(out_grad, output, label, *, grad_scale, wrt):
    """Takes a difference below 1e-6 for a tie."""
    error = correct.residual(output, label)
    return correct.loss_gradient(np.where(np.abs(error) < 1e-6, 0, np.sign(error)), grad_scale)


@wrong("precision", "where", "dense", "dense", "dense", dtypes={"x": F32, "condition": F64})
def where_condition_through_float32(condition, x, y):
    """Converts the condition to the values' type, in which a tiny float64 is zero."""
    return np.where(correct.truth(condition.astype(x.dtype), x.ndim), x, y)


@wrong("precision", "take", "dense", "dense", dtypes=["int32"])
def take_values_through_float32(a, indices, *, axis, mode):
    """Moves int32 values through its float32 kernel."""
    return correct.gather(a.astype(np.float32), indices, axis, mode).astype(a.dtype)
