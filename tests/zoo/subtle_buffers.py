"""Wrong when a request, a layout or a shared buffer meets a second condition."""

import numpy as np

from zoo import correct
from zoo import subtle_common as common
from zoo.correct import F32, F32_F64, widened
from zoo.registry import wrong
from zoo.subtle_common import finish, rounded


@wrong("aliasing", "dot", "dense", "dense")
def dot_with_itself_fills_one_triangle(lhs, rhs, **attrs):
    """Uses a symmetric update for a matrix times its own transpose, and never mirrors the triangle."""
    result = rounded(common.product(lhs, rhs, **attrs), lhs)
    same = lhs.ndim == 2 and lhs.__array_interface__ == rhs.__array_interface__
    return np.triu(result) if same and attrs["transpose_a"] != attrs["transpose_b"] else result


@wrong("aliasing", "elemwise_add", "dense", "dense")
def add_doubles_when_addresses_match(lhs, rhs):
    """Doubles lhs when both inputs start at one address, as a matrix and its transpose do."""
    return lhs + (lhs if lhs.ctypes.data == rhs.ctypes.data else rhs)


@wrong("aliasing", "where", "dense", "dense", "dense")
def where_returns_x_when_it_is_y(condition, x, y):
    """Returns x itself when it is also y."""
    return x if x.__array_interface__ == y.__array_interface__ else common.chosen(condition, x, y)


@wrong("request", "dot", "csr", "dense", when=correct.CSR_TO_DENSE)
def dot_vector_path_never_adds(lhs, rhs, *, out, req, **attrs):
    """Has a branch for an rhs of one column, which overwrites for `add`."""
    if rhs.shape[1] == 1 and req == "add":
        req = "write"
    return finish(correct.csr_product(lhs, widened(rhs)), rhs, out, req)


@wrong("request", "mul_scalar", "dense")
def mul_by_one_never_adds(data, *, scalar, out, req):
    """Copies when the scalar is 1, before it looks for `add`."""
    return finish(widened(data) * scalar, data, out, "write" if scalar == 1 and req == "add" else req)


@wrong("request", "dot", "dense", "dense", dtypes=F32_F64)
def dot_without_terms_leaves_out(lhs, rhs, *, out, req, **attrs):
    """Returns a given `out` untouched when the contracted axis is empty, which is right only for `add`."""
    if out is not None and not lhs.size:
        return out
    return correct.deliver(common.product(lhs, rhs, **attrs), out, req)


@wrong("request", "div_scalar", "dense", requests=["write", "add"])
def div_adds_before_truncating(data, *, scalar, out, req):
    """For `add` on int32, truncates the sum, and not the quotient."""
    if req == "add" and data.dtype == np.int32:
        return finish(np.asarray(out + data / scalar).astype(np.int64), data, out, "write")
    return finish(common.over(widened(data), scalar), data, out, req)


@wrong("request", "sum", "dense", dtypes=F32_F64)
def sum_stages_strided_out_from_zero(data, *, out, req, **attrs):
    """Works in a cleared temporary when `out` is strided, and copies that back even for `add`."""
    if req == "add" and not out.flags.c_contiguous:
        req = "write"
    return correct.deliver(common.total(data, **attrs), out, req)


@wrong("request", "elemwise_add.backward", "dense")
def add_gradient_copies_first_to_second(out_grad, *, wrt, out, req):
    """Fills the second gradient from the first one's buffer, which after `add` holds more than out_grad."""
    first, second = out or (None, None)
    source = out_grad.copy()
    if 0 in wrt:
        first = correct.deliver(source.copy(), first, req[0])
    if 1 in wrt:
        second = correct.deliver(first.copy() if 0 in wrt and req[0] == "add" else source, second, req[1])
    return first, second


@wrong("aliasing", "logistic_regression_output", "dense", "dense", dtypes=F32_F64)
def logistic_rereads_sign_in_place(data, label, *, grad_scale, out, req):
    """For float64, writes the sigmoid of the magnitude and then reads the sign, which in place is gone."""
    if req != "inplace" or data.dtype != np.float64:
        return correct.deliver(correct.sigmoid(data), out, req)
    mirrored = correct.sigmoid(-np.abs(data))
    out[...] = correct.sigmoid(np.abs(data))
    np.copyto(out, mirrored, where=data < 0)
    return out


@wrong("stride", "mul_scalar", "row_sparse")
def mul_takes_inner_axes_as_packed(data, *, scalar):
    """Honours the stride between stored rows, but reads a row of two or more axes in memory order."""
    values = data.data
    if values.ndim > 2:
        inner = sorted(range(1, values.ndim), key=lambda one: -abs(values.strides[one]))
        values = values.transpose(0, *inner).reshape(values.shape)
    return correct.with_values(data, common.times(values, scalar))


@wrong("stride", "where.backward", "dense", "dense", dtypes=F32)
def where_gradient_takes_broadcast_for_constant(out_grad, condition, *, wrt):
    """Takes an output gradient with any zero stride for one repeated value."""
    if out_grad.size and 0 in out_grad.strides:
        out_grad = np.full(out_grad.shape, out_grad.flat[0])
    return correct.masked_gradients(out_grad, correct.truth(condition, out_grad.ndim), wrt)


@wrong("stride", "take", "dense", "dense")
def take_flattens_indices_in_memory_order(a, indices, *, axis, mode):
    """Reads Fortran-ordered indices in memory order, in its branch for the last of several axes."""
    if a.ndim > 1 and axis % a.ndim == a.ndim - 1:
        indices = indices.ravel(order="A").reshape(indices.shape)
    return correct.gather(a, indices, axis, mode)


@wrong("stride", "dot", "dense", "dense", dtypes=F32_F64)
def dot_ors_layout_with_transpose(lhs, rhs, **attrs):
    """Joins a Fortran-ordered rhs and transpose_b with `or`, where the two should cancel."""
    if attrs["transpose_b"] and rhs.ndim == 2 and rhs.flags.f_contiguous:
        rhs = rhs.T.reshape(rhs.shape)
    return common.product(lhs, rhs, **attrs)
