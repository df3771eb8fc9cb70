"""Correct kernels whose arithmetic is far from the reference's."""

from collections import defaultdict
from functools import cache

import numpy as np

from zoo import correct
from zoo import subtle_common as common
from zoo.correct import F32_F64, widened
from zoo.registry import right
from zoo.subtle_common import finish, rounded


@cache
def _half_sigmoids():
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    return correct.sigmoid(every.astype(np.float64)).astype(np.float16)


@cache
def _compiled_product():
    import numba

    @numba.njit(fastmath={"contract", "reassoc"})
    def multiply(values, columns, indptr, rhs, result):
        for row in range(len(result)):
            for entry in range(indptr[row + 1] - 1, indptr[row] - 1, -1):
                for at in range(rhs.shape[1]):
                    result[row, at] += values[entry] * rhs[columns[entry], at]

    return multiply


@right("sum", "dense", dtypes=F32_F64)
def sum_by_signs(data, **attrs):
    """Adds the positive terms and the others apart, and then the two totals."""
    positive = data > 0
    return common.total(np.where(positive, data, 0), **attrs) + common.total(
        np.where(positive, 0, data), **attrs
    )


@right("sum", "dense", dtypes=["int8", "uint8", "int32", "int64"])
def sum_in_python_integers(data, **attrs):
    """Adds without overflow, and wraps once at the end."""
    terms, shape = correct.summands(data, **attrs)
    return rounded(np.array([sum(row) % 2**64 for row in terms.tolist()], np.uint64).reshape(shape), data)


@right("dot", "dense", "dense")
def dot_in_long_double(lhs, rhs, *, out, req, **attrs):
    """Works in long double, the addition to `out` included, so its partial sums do not overflow."""
    return finish(
        common.product(lhs.astype(np.longdouble), rhs.astype(np.longdouble), **attrs), lhs, out, req
    )


@right("dot", "csr", "dense", dtypes=F32_F64, when=correct.CSR_TO_DENSE)
def dot_compiled_on_first_call(lhs, rhs, **attrs):
    """Compiles with numba inside its first call, and sums each row backward with fused operations."""
    result = np.zeros((lhs.shape[0], rhs.shape[1]), rhs.dtype)
    pattern = lhs.indices.astype(np.int64), lhs.indptr.astype(np.int64)
    _compiled_product()(lhs.data.copy(), *pattern, rhs.copy(), result)
    return result


@right("elemwise_add", "csr", "csr", dtypes=F32_F64)
def add_by_dictionary_of_cells(lhs, rhs):
    """Adds Python floats, one entry at a time."""
    cells = defaultdict(float)
    for one in (lhs, rhs):
        entries = correct.rows_of(one).tolist(), one.indices.tolist(), one.data.tolist()
        for row, column, value in zip(*entries, strict=True):
            cells[row, column] += value
    order = sorted(cells)
    rows, columns = np.array(order, np.int64).reshape(len(order), 2).T
    return rounded(correct.csr_of(np.array([cells[cell] for cell in order]), rows, columns, lhs.shape), lhs)


@right("logistic_regression_output", "dense", "any", dtypes=["float16"])
def logistic_by_table(data, label, *, grad_scale):
    """Looks every float16 up in a table that was rounded from float64."""
    return _half_sigmoids()[data.view(np.uint16)]


@right("logistic_regression_output", "dense", "any")
def logistic_through_softplus(data, label, *, grad_scale):
    """Computes `exp(−softplus(−x))` in long double."""
    return rounded(np.exp(-np.logaddexp(0, -data.astype(np.longdouble))), data)


@right("div_scalar", "any", dtypes=correct.FLOATS)
def div_by_mantissa_and_exponent(data, *, scalar):
    """Divides the mantissas, and subtracts the exponents."""
    values = widened(correct.values_of(data))
    (top, up), (bottom, down) = np.frexp(values), np.frexp(values.dtype.type(scalar))
    return correct.with_values(data, rounded(np.ldexp(top / bottom, up - down), data))


@right("mul_scalar.backward", "any", dtypes=["int8", "uint8", "int32", "int64"])
def mul_gradient_by_shifts(out_grad, *, scalar, wrt):
    """Multiplies by shifts and additions, modulo 2⁶⁴."""
    words = correct.values_of(out_grad).astype(np.uint64)
    shifted = (words << np.uint64(bit) for bit in range(64) if scalar >> bit & 1)
    return (correct.with_values(out_grad, rounded(sum(shifted, np.zeros_like(words)), out_grad)),)


@right("mae_regression_output.backward", "any", "dense", "any")
def mae_selects_among_three_values(out_grad, output, label, *, grad_scale, wrt):
    """Never subtracts: compares, and picks one of three values that it scaled beforehand."""
    target = correct.dense(label).reshape(output.shape)
    signs = np.array([1, -1, 0, np.nan], widened(output).dtype)
    above, below, tie, undefined = correct.loss_gradient(signs, grad_scale)[0] / correct.row_length(output)
    tests = [output > target, output < target, (output == target) & np.isfinite(output)]
    return rounded(np.select(tests, [above, below, tie], undefined), output), None


@right("dot", "dense", "dense", dtypes=F32_F64, requests=["write", "add"])
def dot_adds_old_value_midway(lhs, rhs, *, out, req, **attrs):
    """Adds the odd and then the even outer products, with the old value of `out` between them."""
    left, other, shape = correct.matrices(lhs, rhs, **attrs)
    result = left[:, 1::2] @ other[1::2]
    if req == "add":
        result += out.reshape(result.shape)
    for start in range(0, len(other), 64):
        result += left[:, start : start + 64 : 2] @ other[start : start + 64 : 2]
    return correct.deliver(result.reshape(shape), out, "write")
