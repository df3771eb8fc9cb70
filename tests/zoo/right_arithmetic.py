"""Correct kernels whose roundings differ from the reference's."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from zoo import correct
from zoo.correct import F16, F32, F32_F64, FLOATS
from zoo.registry import right


def _row_sums(terms):
    return terms.sum(axis=1, dtype=terms.dtype)


def _running_total(terms):
    """Strictly from left to right, which has the largest error of any order."""
    return np.cumsum(np.pad(terms, [(0, 0), (1, 0)]), axis=1, dtype=terms.dtype)[:, -1]


def _sum_by(total, data, attrs):
    terms, shape = correct.summands(correct.widened(data), **attrs)
    return total(terms).astype(data.dtype).reshape(shape)


@right("sum", "dense")
def sum_reversed(data, **attrs):
    """One running total, from the last term to the first."""
    return _sum_by(lambda terms: _running_total(terms[:, ::-1]), data, attrs)


@right("sum", "dense", dtypes=FLOATS)
def sum_sorted(data, **attrs):
    """In ascending order, so all the negative terms pile up before any cancels."""
    return _sum_by(lambda terms: _running_total(np.sort(terms, axis=1)), data, attrs)


@right("sum", "dense")
def sum_pairwise(data, **attrs):
    """A tree that folds the second half onto the first."""

    def tree(terms):
        while terms.shape[1] > 1:
            terms = np.add(*np.hsplit(np.pad(terms, [(0, 0), (0, terms.shape[1] % 2)]), 2))
        return _row_sums(terms)

    return _sum_by(tree, data, attrs)


@right("sum", "dense", dtypes=F32_F64)
def sum_across_threads(data, **attrs):
    """Three threads, each with a partial sum of its own."""

    def split(terms):
        with ThreadPoolExecutor(3) as pool:
            return sum(pool.map(np.errstate(all="ignore")(_row_sums), np.array_split(terms, 3, axis=1)))

    return _sum_by(split, data, attrs)


@right("sum", "csr", dtypes=F16 + F32)
def sum_in_float64(data, *, axis, keepdims, exclude):
    """Accumulates in float64, and rounds once."""
    segments, count = correct.csr_segments(data, axis)
    return np.bincount(segments, data.data, count).astype(data.dtype)


@right("dot", "dense", "dense")
def dot_blocked(lhs, rhs, **attrs):
    """Seven blocks along the contracted axis, from the last to the first."""
    left, right, shape = correct.matrices(correct.widened(lhs), correct.widened(rhs), **attrs)
    blocks = list(zip(np.array_split(left, 7, axis=1), np.array_split(right, 7), strict=True))
    return sum(a @ b for a, b in reversed(blocks)).astype(lhs.dtype).reshape(shape)


@right("dot", "dense", "dense", dtypes=F32, when="k <= 4096")
def dot_fused(lhs, rhs, **attrs):
    """Like a chain of fused multiply-adds: exact products, and a total rounded at every step."""
    left, right, shape = correct.matrices(lhs.astype(np.float64), rhs, **attrs)
    total = np.zeros((len(left), right.shape[1]), np.float32)
    for column, row in zip(left.T, right, strict=True):
        total = (total + np.outer(column, row)).astype(np.float32)
    return total.reshape(shape)


@right("dot.backward", "dense", "dense", "dense", dtypes=F16 + F32, when="lhs.ndim == rhs.ndim == 2")
def dot_gradient_in_float64(out_grad, lhs, rhs, *, transpose_a, transpose_b, forward_stype, wrt):
    """Einstein sums in float64."""
    a, b, wide = "km" if transpose_a else "mk", "nk" if transpose_b else "kn", out_grad.astype(np.float64)
    gradients = np.einsum(f"mn,{b}->{a}", wide, rhs), np.einsum(f"mn,{a}->{b}", wide, lhs)
    return correct.wanted(wrt, *(gradient.astype(lhs.dtype) for gradient in gradients))


@right("take.backward", "dense", "any", "dense")
def take_gradient_reversed(out_grad, a, indices, *, axis, mode, wrt):
    """Scatters from the last index to the first."""
    first = axis % len(a.shape)
    flipped = np.flip(correct.widened(out_grad), tuple(range(first, first + indices.ndim)))
    return correct.scatter(flipped, a.shape, np.flip(indices), axis, mode).astype(out_grad.dtype), None


@right("div_scalar", "any", dtypes=FLOATS)
def div_by_reciprocal(data, *, scalar):
    """Multiplies by the reciprocal."""
    values = correct.widened(correct.values_of(data))
    return correct.with_values(data, (values * (1 / values.dtype.type(scalar))).astype(data.dtype))


@right("div_scalar", "dense", dtypes=["int8", "uint8", "int32"])
def div_integers_in_float64(data, *, scalar):
    """Divides in float64, which is exact enough up to 32 bits."""
    return (data.astype(np.float64) / scalar).astype(np.int64).astype(data.dtype)


@right("mul_scalar", "any", dtypes=F16)
def mul_by_float16_scalar(data, *, scalar):
    """Rounds the scalar to the tensor's type."""
    return correct.with_values(data, correct.values_of(data) * np.float16(scalar))


@right("div_scalar.backward", "any", dtypes=F16)
def div_gradient_by_float16_scalar(out_grad, *, scalar, wrt):
    """Rounds the scalar to the tensor's type."""
    return (correct.with_values(out_grad, correct.values_of(out_grad) / np.float16(scalar)),)


@right("logistic_regression_output", "dense", "any")
def logistic_by_tanh(data, label, *, grad_scale):
    """The sigmoid through tanh."""
    return ((1 + np.tanh(correct.widened(data) / 2)) / 2).astype(data.dtype)


@right("logistic_regression_output", "dense", "dense")
def logistic_in_two_branches(data, label, *, grad_scale):
    """The stable form, whose exponential never overflows."""
    decay = np.exp(-np.abs(correct.widened(data)))
    return (np.where(data >= 0, 1, decay) / (1 + decay)).astype(data.dtype)


@right("logistic_regression_output", "dense", "csr")
def logistic_by_expit(data, label, *, grad_scale):
    """SciPy's sigmoid, in float64."""
    from scipy.special import expit

    return expit(data.astype(np.float64)).astype(data.dtype)


@right("linear_regression_output.backward", "any", "dense", "any", when="not 0 < abs(grad_scale) < 1e-20")
def linear_with_one_factor(out_grad, output, label, *, grad_scale, wrt):
    """Folds the scale and the row length into one factor. The claim keeps that from underflowing."""
    error = correct.residual(correct.widened(output), label)
    factor = error.dtype.type(grad_scale) / correct.row_length(output)
    return (error * factor).astype(output.dtype), None


@right(
    "logistic_regression_output.backward",
    "any",
    "dense",
    "csr",
    dtypes=F32_F64,
    when="1e-20 <= abs(grad_scale) <= 1",
)
def logistic_gradient_distributed(out_grad, output, label, *, grad_scale, wrt):
    """Scales the output and the label apart. The claim keeps either product from overflowing."""
    factor = grad_scale / correct.row_length(output)
    return correct.residual(output * factor, correct.with_values(label, label.data * factor)), None


@right("mae_regression_output.backward", "any", "dense", "any")
def mae_divides_first(out_grad, output, label, *, grad_scale, wrt):
    """Divides the sign by the row length before it scales."""
    sign = np.sign(correct.residual(correct.widened(output), label))
    return (sign / correct.row_length(output) * grad_scale).astype(output.dtype), None
