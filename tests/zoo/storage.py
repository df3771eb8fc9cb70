"""The wrong storage type, element type or stored pattern."""

import numpy as np

from opconform import RowSparse
from zoo import correct
from zoo.correct import F16, F32
from zoo.registry import wrong


@wrong("storage", "mul_scalar", "csr", dtypes=F32)
def mul_by_zero_stores_nothing(data, *, scalar):
    """Drops the pattern of finite values when the scalar is 0."""
    result = correct.with_values(data, data.data * scalar)
    return correct.only(result, result.data != 0) if scalar == 0 else result


@wrong("storage", "div_scalar", "row_sparse", dtypes=F32)
def div_goes_dense_when_full(data, *, scalar):
    """Returns a dense tensor when every row is stored."""
    result = correct.with_values(data, data.data / scalar)
    return result.to_dense() if len(data.indices) == data.shape[0] else result


@wrong("storage", "retain", "row_sparse", "dense", dtypes=F32)
def retain_zeroes_unlisted_rows(data, indices):
    """Keeps the rows that are not listed, as stored zeros."""
    listed = np.isin(data.indices, correct.listed_rows(indices, data.shape[0]))
    return correct.with_values(data, np.where(correct.leading(listed, data.data.ndim), data.data, 0))


@wrong("storage", "retain.backward", "dense", "dense", dtypes=F32)
def retain_gradient_stores_span(out_grad, indices, *, wrt):
    """Stores every row from the first listed to the last, with zeros in the gaps."""
    rows = correct.listed_rows(indices, len(out_grad))
    span = np.arange(rows[0], rows[-1] + 1) if len(rows) else rows
    values = RowSparse(out_grad[rows], rows, out_grad.shape).to_dense()[span]
    return RowSparse(values, span, out_grad.shape), None


@wrong("storage", "dot.backward", "dense", "csr", "dense", dtypes=F32, when="not transpose_a")
def dot_gradient_stores_every_row(out_grad, lhs, rhs, **attrs):
    """Wraps the dense gradient as a row_sparse tensor with every row."""
    gradient = correct.csr_transposed_product(lhs, out_grad).to_dense()
    return None, RowSparse(gradient, np.arange(len(gradient)), gradient.shape)


@wrong("storage", "sum", "dense", dtypes=["int32", "int64"])
def sum_promotes_integers(data, **attrs):
    """Lets NumPy widen int32 to int64."""
    terms, shape = correct.summands(data, **attrs)
    return terms.sum(axis=1).reshape(shape)


@wrong("storage", "logistic_regression_output", "dense", "dense", dtypes=F16 + F32)
def logistic_stays_in_float32(data, label, *, grad_scale):
    """Never rounds a float16 result back."""
    return correct.sigmoid(correct.widened(data))


@wrong("storage", "cast_storage", "dense", dtypes=F32, when="stype == 'csr'")
def cast_stores_negative_zero(data, *, stype):
    """Tests the bits, so it stores −0."""
    return correct.csr_where(data, data.view(np.uint32) != 0)


@wrong("storage", "linear_regression_output.backward", "dense", "dense", "dense", dtypes=F32)
def linear_gradient_has_label_shape(out_grad, output, label, *, grad_scale, wrt):
    """Gives the gradient the label's shape."""
    gradient, _ = correct.loss_gradient(correct.residual(output, label), grad_scale)
    return gradient.reshape(label.shape), None
