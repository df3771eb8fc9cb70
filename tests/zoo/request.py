"""Wrong for one write request."""

import numpy as np

from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong


@wrong("request", "mul_scalar", "dense", dtypes=F32)
def mul_add_overwrites(data, *, scalar, out, req):
    """Treats `add` as `write`."""
    return correct.deliver(data * scalar, out, "write" if req == "add" else req)


@wrong("request", "where", "dense", "dense", "dense", dtypes=F32)
def where_null_writes(condition, x, y, *, out, req):
    """Treats `null` as `write`."""
    result = np.where(correct.truth(condition, x.ndim), x, y)
    return correct.deliver(result, out, "write" if req == "null" else req)


@wrong("request", "linear_regression_output.backward", "dense", "dense", "csr", dtypes=F32)
def linear_add_rescales_old_value(out_grad, output, label, *, grad_scale, wrt, out, req):
    """Accumulates the difference and then scales all of `out`."""
    error = correct.residual(output, label)
    if req[0] == "add":
        error, req = out[0] + error, ("write", "null")
    return correct.deliver_each(correct.loss_gradient(error, grad_scale), out, req)


@wrong("request", "take.backward", "dense", "dense", "dense", dtypes=F32)
def take_gradient_write_accumulates(out_grad, a, indices, *, axis, mode, wrt, out, req):
    """Scatters into a given `out` without clearing it."""
    total = correct.scatter(out_grad, a.shape, indices, axis, mode)
    return correct.deliver_each((total, None), out, ("add" if req[0] == "write" else req[0], "null"))


@wrong("request", "where.backward", "dense", "dense", dtypes=F32)
def where_gradients_share_a_request(out_grad, condition, *, wrt, out, req):
    """Lets the request for x decide whether the gradient of y accumulates."""
    gradients = correct.masked_gradients(out_grad, correct.truth(condition, out_grad.ndim), wrt)
    if "null" not in req[1:]:
        req = (*req[:2], "add" if req[1] == "add" else "write")
    return correct.deliver_each(gradients, out, req)


@wrong("request", "dot", "dense", "dense", dtypes=F32)
def dot_write_multiplies_old_by_zero(lhs, rhs, *, out, req, **attrs):
    """Writes as `0 * out + product`, which keeps the NaN and infinities that `out` held."""
    left, right, shape = correct.matrices(lhs, rhs, **attrs)
    product = (left @ right).reshape(shape)
    return correct.deliver(0 * out + product if req == "write" and out is not None else product, out, req)


@wrong("request", "sum", "csr", dtypes=F32)
def sum_clears_before_reading_request(data, *, axis, keepdims, exclude, out, req):
    """Clears `out` unless the request is `add`, so `null` clears it too."""
    if out is not None and req != "add":
        out[...] = 0
    return correct.deliver(correct.segment_sums(data.data, *correct.csr_segments(data, axis)), out, req)


@wrong("request", "mae_regression_output", "dense", "dense", dtypes=F32)
def mae_inplace_does_nothing(data, label, *, grad_scale, out, req):
    """Skips the copy for `inplace`, though `out` may be the label."""
    return out if req == "inplace" else correct.deliver(data.copy(), out, req)


@wrong("request", "div_scalar", "csr", dtypes=F32)
def div_keeps_old_pattern(data, *, scalar, out, req):
    """Keeps the pattern of a given `out` when it stores as many entries as the result."""
    same_count = out is not None and len(out.data) == len(data.data)
    return correct.deliver(correct.with_values(out if same_count else data, data.data / scalar), out, req)


@wrong("request", "retain", "row_sparse", "dense", dtypes=F32)
def retain_leaves_out_when_nothing_kept(data, indices, *, out, req):
    """Returns before it empties a given `out`, when no row is kept."""
    kept = correct.retained(data, correct.listed_rows(indices, data.shape[0]))
    return out if out is not None and not len(kept.indices) else correct.deliver(kept, out, req)


@wrong("request", "sum.backward", "dense", "dense", dtypes=F32)
def sum_gradient_ignores_out(out_grad, data, *, axis, keepdims, exclude, wrt, out, req):
    """Returns the accumulated gradient in a new array, and leaves `out` as it was."""
    gradient = correct.repeated(out_grad, data.shape, axis, exclude).copy()
    return (out[0] + gradient,) if req[0] == "add" else correct.deliver_each((gradient,), out, req)
