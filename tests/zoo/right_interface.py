"""Correct kernels that make unusual use of the plug-in interface."""

import sys
from functools import cache

import numpy as np

from opconform import Unsupported
from zoo import correct
from zoo.correct import F32, F32_F64
from zoo.registry import right


@cache
def _scratch():
    return np.empty(4096, np.float32)


@right("take.backward", "dense", "dense", "dense", dtypes=F32_F64)
def take_gradient_straight_into_out(out_grad, a, indices, *, axis, mode, wrt, out, req):
    """For `add`, applies each update to `out`, so the old value is the first term of the sum."""
    if req[0] != "add":
        return correct.deliver_each((correct.scatter(out_grad, a.shape, indices, axis, mode), None), out, req)
    np.add.at(out[0], correct.along(a.shape, indices, axis, mode), out_grad)
    return out


@right("sum", "csr", dtypes=["float32", "float64", "int8"])
def sum_straight_into_out(data, *, axis, keepdims, exclude, out, req):
    """Clears `out` for `write`, and then adds each entry to it."""
    if req == "null":
        return out
    segments, count = correct.csr_segments(data, axis)
    if req == "write":
        out = correct.deliver(np.zeros(count, data.dtype), out, req)
    np.add.at(out, segments, data.data)
    return out


@right("elemwise_add", "dense", "dense", dtypes=["float32", "float64", "int32"])
def add_one_operand_at_a_time(lhs, rhs, *, out, req):
    """For `add`, computes `(out + lhs) + rhs`."""
    if req == "add":
        return correct.deliver(rhs, correct.deliver(lhs, out, req), req)
    return correct.deliver(lhs + rhs, out, req)


@right("where", "dense", "dense", "dense")
def where_in_fortran_order(condition, x, y):
    """Returns a Fortran-ordered result."""
    return np.array(np.where(correct.truth(condition, x.ndim), x, y), order="F")


@right("take", "dense", "dense")
def take_returns_strided_view(a, indices, *, axis, mode):
    """Returns every other element of a larger buffer, back to front."""
    taken = correct.gather(a, indices, axis, mode)
    view = np.zeros(2 * taken.size, a.dtype)[::-2].reshape(taken.shape)
    view[...] = taken
    return view


@right("where.backward", "dense", "any")
def where_gradients_in_one_buffer(out_grad, condition, *, wrt, out, req):
    """Interleaves the two gradients in one allocation, where they have no element in common."""
    mask = correct.truth(condition, out_grad.ndim)
    both = np.stack([np.where(mask, out_grad, 0), np.where(mask, 0, out_grad)], axis=-1)
    return correct.deliver_each((None, both[..., 0], both[..., 1]), out, req)


@right("mul_scalar", "dense", dtypes=F32)
def mul_through_private_scratch(data, *, scalar):
    """Works in blocks through a buffer that every call reuses."""
    flat, scratch = data.flatten(), _scratch()
    for start in range(0, len(flat), len(scratch)):
        block = flat[start : start + len(scratch)]
        block[:] = np.multiply(block, scalar, out=scratch[: len(block)])
    return flat.reshape(data.shape)


@right("linear_regression_output", "dense", "any")
def linear_prints(data, label, *, grad_scale):
    """Writes to stdout and stderr on every call."""
    print(f"copying {data.shape}", flush=True)
    print("no newline", end="", file=sys.stderr, flush=True)
    return data.copy()


@right("sum", "dense", dtypes=F32, when="data.shape[-1] % 8 == 0 and axis == -1 and not exclude")
def sum_in_eight_lanes(data, **attrs):
    """Claims only rows that fill its eight lanes, and would fail on any other."""
    terms, shape = correct.summands(data, **attrs)
    return terms.reshape(len(terms), terms.shape[1] // 8, 8).sum(axis=1).sum(axis=1).reshape(shape)


@right("mae_regression_output", "dense", "dense", contiguous=True)
def mae_copies_raw_bytes(data, label, *, grad_scale):
    """Claims only contiguous tensors, and would scramble a transposed one."""
    return np.frombuffer(bytearray(data.tobytes(order="A")), data.dtype).reshape(data.shape)


@right("mul_scalar.backward", "dense", dtypes=F32_F64, requests=["write", "inplace"])
def mul_gradient_only_overwrites(out_grad, *, scalar, wrt, out, req):
    """Claims only the requests that overwrite, and never reads `req`."""
    return (np.multiply(out_grad, scalar, out=out and out[0]),)


@right("take", "dense", "dense", dtypes={"a": F32, "indices": ["int32", "int64"]}, when="mode == 'clip'")
def take_by_numpy_clip(a, indices, *, axis, mode):
    """Claims only integer indices and one mode, for which NumPy agrees with the spec."""
    return np.take(a, indices, axis=axis, mode="clip")


@right("where", "csr", "dense", "dense")
def where_declines_stored_zeros(condition, x, y):
    """Reads only the pattern, and declines a condition that stores a zero."""
    if (condition.data == 0).any():
        raise Unsupported("the condition stores a zero")
    result, cells = y.copy(), (correct.rows_of(condition), condition.indices)
    result[cells] = x[cells]
    return result


@right("sum.backward", "dense", "any")
def sum_gradient_declines_high_ranks(out_grad, data, *, axis, keepdims, exclude, wrt):
    """Declines more than three axes."""
    if len(data.shape) > 3:
        raise Unsupported("at most three axes")
    return (correct.repeated(out_grad, data.shape, axis, exclude).copy(),)


@right("cast_storage.backward", "any")
def cast_gradient_rebinds_out(out_grad, *, stype, wrt, out, req):
    """Gives a sparse `out` new arrays, even in place."""
    copy = correct.with_values(out_grad, correct.values_of(out_grad).copy())
    return correct.deliver_each((copy,), out, req)
