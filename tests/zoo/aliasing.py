"""Kernels that overwrite what they have yet to read, change an input, or share values."""

import numpy as np

from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


@wrong("aliasing", "where", "csr", "dense", "dense", dtypes=F32)
def where_fills_with_y_first(condition, x, y, *, out, req):
    """Copies y into `out` before it reads x, which may be `out`."""
    if req == "null":
        return out
    out = correct.deliver(y.copy(), out, req)
    np.copyto(out, x, where=correct.truth(condition, x.ndim))
    return out


@wrong("aliasing", "where", "dense", "dense", "dense", dtypes=F32, requests=["write", "inplace"])
def where_rereads_condition(condition, x, y, *, out, req):
    """Reads the condition again for its second pass, though the first may have overwritten it."""
    out = np.empty_like(x) if out is None else out
    np.copyto(out, x, where=correct.truth(condition, x.ndim))
    np.copyto(out, y, where=~correct.truth(condition, x.ndim))
    return out


@wrong("aliasing", "elemwise_add", "dense", "dense", dtypes=F32)
def add_copies_lhs_first(lhs, rhs, *, out, req):
    """Copies lhs into `out` and then adds rhs, which may be `out`."""
    if req in ("add", "null"):
        return correct.deliver(lhs + rhs, out, req)
    return correct.deliver(rhs, correct.deliver(lhs.copy(), out, req), "add")


@wrong("aliasing", "where.backward", "dense", "dense", dtypes=F32)
def where_gradient_of_x_clobbers_out_grad(out_grad, condition, *, wrt, out, req):
    """Writes the gradient of x, perhaps over the output gradient, before it computes that of y."""
    mask, out = correct.truth(condition, out_grad.ndim), out or (None,) * 3
    x_grad = correct.deliver(np.where(mask, out_grad, 0), out[1], req[1])
    return None, x_grad, correct.deliver(np.where(mask, 0, out_grad), out[2], req[2])


@wrong(
    "aliasing",
    "logistic_regression_output.backward",
    "dense",
    "dense",
    "dense",
    dtypes=F32,
    requests=["write", "inplace"],
)
def logistic_gradient_clobbers_label(out_grad, output, label, *, grad_scale, wrt, out, req):
    """Copies the output into `out`, which may be the label, before it subtracts."""
    error = correct.deliver(output.copy(), out and out[0], req[0])
    return correct.deliver_each(correct.loss_gradient(correct.residual(error, label), grad_scale), out, req)


@wrong("aliasing", "mul_scalar", "csr", dtypes=F32)
def mul_by_one_shares_values(data, *, scalar):
    """Returns the input's own values when the scalar is 1."""
    return correct.with_values(data, data.data if scalar == 1 else data.data * scalar)


@wrong("aliasing", "linear_regression_output", "dense", "csr", dtypes=F32)
def linear_returns_view(data, label, *, grad_scale):
    """Copies the data only when it is not contiguous."""
    return np.ascontiguousarray(data).view()


@wrong("aliasing", "elemwise_add.backward", "dense", dtypes=F32)
def add_gradients_are_one_array(out_grad, *, wrt):
    """Returns one copy as both gradients."""
    gradient = out_grad.copy()
    return correct.wanted(wrt, gradient, gradient)


@wrong("aliasing", "take", "dense", "dense", dtypes=F32)
def take_normalizes_indices_in_place(a, indices, *, axis, mode):
    """Clips or wraps int64 indices in the caller's array."""
    whole = indices.astype(np.int64, copy=False)
    picks = correct.positions(indices, a.shape[axis], mode)
    np.copyto(whole, picks)
    return np.take(a, whole, axis=axis)


@wrong("aliasing", "retain", "row_sparse", "dense", dtypes=F32)
def retain_sorts_callers_indices(data, indices):
    """Sorts a 1-D list of rows in place."""
    if indices.ndim == 1:
        indices.sort()
    return correct.retained(data, correct.listed_rows(indices, data.shape[0]))


@wrong("aliasing", "cast_storage.backward", "row_sparse", dtypes=F32)
def cast_gradient_is_shallow_copy(out_grad, *, stype, wrt):
    """Copies the container, and not its values."""
    return (correct.with_values(out_grad, out_grad.data),)


@wrong("aliasing", "elemwise_add", "row_sparse", "row_sparse", dtypes=F32)
def add_of_nothing_returns_lhs(lhs, rhs):
    """Returns lhs itself when rhs stores nothing."""
    return correct.row_sparse_sum(lhs, rhs) if len(rhs.indices) else lhs
