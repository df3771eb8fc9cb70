"""Correct building blocks for every dtype: float16 is computed in float32, and rounded once."""

import numpy as np

from zoo import correct
from zoo.correct import widened


def rounded(result, like):
    if isinstance(result, np.generic):
        result = np.asarray(result)
    return correct.with_values(result, correct.values_of(result).astype(correct.values_of(like).dtype))


def wide(tensor):
    return correct.with_values(tensor, widened(correct.values_of(tensor)))


def finish(result, like, out, req):
    """Carry out a write request. For `add`, the rounding comes after the addition."""
    return correct.deliver(result if req == "add" else rounded(result, like), out, req)


def times(values, scalar):
    return rounded(widened(values) * scalar, values)


def over(values, scalar):
    if values.dtype.kind == "f":
        return rounded(widened(values) / scalar, values)
    return rounded(correct.truncated_quotient(values, scalar), values)


def total(data, **attrs):
    terms, shape = correct.summands(widened(data), **attrs)
    return terms.sum(axis=1, dtype=terms.dtype).reshape(shape)


def product(lhs, rhs, **attrs):
    left, right, shape = correct.matrices(widened(lhs), widened(rhs), **attrs)
    return (left @ right).reshape(shape)


def product_gradients(out_grad, lhs, rhs, *, transpose_a, transpose_b, forward_stype=None):
    left, right, _ = correct.matrices(widened(lhs), widened(rhs), transpose_a, transpose_b)
    grad = widened(out_grad).reshape(len(left), right.shape[1])
    of_left, of_right = grad @ right.T, left.T @ grad
    return (
        (of_left.T if transpose_a else of_left).reshape(lhs.shape),
        (of_right.T if transpose_b else of_right).reshape(rhs.shape),
    )


def chosen(condition, x, y):
    return np.where(correct.truth(condition, x.ndim), x, y)


def error_of(output, label):
    return correct.residual(widened(output), wide(label))


def scaled_loss(error, grad_scale, like):
    return rounded(correct.loss_gradient(error, grad_scale)[0], like), None
