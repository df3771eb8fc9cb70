"""Correct kernels with unusual results, claims or private state."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np

from opconform import Csr, OperatorError, RowSparse
from zoo import correct
from zoo import subtle_common as common
from zoo.correct import F32_F64, widened
from zoo.registry import right
from zoo.subtle_common import finish, rounded


class Tagged(np.ndarray):
    """An array subclass that adds nothing."""


class RowError(OperatorError):
    """A kernel's own kind of `OperatorError`."""


@lru_cache(maxsize=4)
def _rows_for(indptr):
    counts = np.diff(np.frombuffer(indptr, np.int64))
    return np.repeat(np.arange(len(counts)), counts)


@right("mul_scalar", "any")
def mul_returns_read_only(data, *, scalar):
    """Returns values that are backed by immutable bytes."""
    values = common.times(correct.values_of(data), scalar)
    return correct.with_values(data, np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape))


@right("where", "any", "dense", "dense")
def where_returns_subclass(condition, x, y):
    """Returns a subclass of ndarray."""
    return common.chosen(condition, x, y).view(Tagged)


@right("take", "csr", "dense")
def take_shape_is_list_of_numpy_integers(a, indices, *, axis, mode):
    """Gives the shape as a list of NumPy integers."""
    taken = correct.gather_csr(a, indices, mode)
    return Csr(taken.data, taken.indices, taken.indptr, [np.int64(length) for length in taken.shape])


@right("where.backward", "dense", "any")
def where_gradients_in_a_list(out_grad, condition, *, wrt):
    """Returns a list, not a tuple."""
    return list(correct.masked_gradients(out_grad, correct.truth(condition, out_grad.ndim), wrt))


@right("sum", "dense")
def sum_returns_none_for_null(data, *, out, req, **attrs):
    """Returns None for `null`."""
    return None if req == "null" else finish(common.total(data, **attrs), data, out, req)


@right("linear_regression_output", "dense", "any")
def linear_returns_unaligned(data, label, *, grad_scale):
    """Returns an array that starts one byte into its buffer."""
    result = np.zeros(data.nbytes + 1, np.uint8)[1:].view(data.dtype).reshape(data.shape)
    result[...] = data
    return result


@right("sum.backward", "dense", "any")
def sum_gradient_is_broadcast_copy(out_grad, data, *, axis, keepdims, exclude, wrt):
    """Returns a read-only view, with zero strides, of a private copy of the output gradient."""
    return (correct.repeated(out_grad.copy(), data.shape, axis, exclude),)


@right("retain", "row_sparse", "dense")
def retain_by_dictionary(data, indices):
    """Plain Python, with an error class of its own. Stores the missing rows of even number as zeros."""
    slots = {row: slot for slot, row in enumerate(data.indices.tolist())}
    listed = sorted({int(index) for index in indices.ravel().tolist()})
    if listed and not 0 <= listed[0] <= listed[-1] < data.shape[0]:
        raise RowError("a listed row is out of range")
    rows = [row for row in listed if row in slots or row % 2 == 0]
    values = np.zeros((len(rows), *data.shape[1:]), data.data.dtype)
    for at, row in enumerate(rows):
        if row in slots:
            values[at] = data.data[slots[row]]
    return RowSparse(values, np.array(rows, np.int64), data.shape)


@right("sum", "csr")
def sum_plan_cached_by_content(data, *, axis, keepdims, exclude):
    """Caches the row of each entry, under the bytes of indptr."""
    if axis in (0, (0,)):
        segments, count = data.indices, data.shape[1]
    else:
        segments, count = _rows_for(data.indptr.astype(np.int64).tobytes()), data.shape[0]
    return rounded(correct.segment_sums(widened(data.data), segments, count), data)


@right("elemwise_add", "dense", "dense")
def add_poisons_out_first(lhs, rhs, *, out, req):
    """Computes in a temporary, and fills `out` with junk before it copies the result there."""
    result = widened(lhs) + widened(rhs)
    if out is not None and req in ("write", "inplace"):
        out[...] = 99
    return finish(result, lhs, out, req)


@right(
    "take",
    "dense",
    "dense",
    dtypes={"a": ["float16", "int8"], "indices": ["uint8"]},
    when="mode == 'wrap' and n in (2, 4, 8, 16, 256) and axis < 0 and indices.ndim == 2",
)
def take_masks_under_narrow_claim(a, indices, *, axis, mode):
    """Wraps by a bit mask, under a claim that few calls meet."""
    return np.take(a, indices & (a.shape[axis] - 1), axis=axis)


@right("dot.backward", "dense", "dense", "dense", when="0 not in wrt and transpose_a != transpose_b")
def dot_gradient_claims_only_rhs(out_grad, lhs, rhs, *, wrt, **attrs):
    """Claims only the gradient of rhs alone, with exactly one operand transposed."""
    return None, rounded(common.product_gradients(out_grad, lhs, rhs, **attrs)[1], rhs)


@right("elemwise_add", "any", "any", serves_fallback=True)
def add_serves_every_storage(lhs, rhs):
    """One function for every pair of storage types, those that would fall back included."""
    if isinstance(lhs, Csr) and isinstance(rhs, Csr):
        return correct.csr_sum(rhs, lhs)
    if isinstance(lhs, RowSparse) and isinstance(rhs, RowSparse):
        return correct.row_sparse_sum(rhs, lhs)
    return correct.dense(rhs) + correct.dense(lhs)


@right("take.backward", "dense", "any", "dense", dtypes=F32_F64)
def take_gradient_in_private_copies(out_grad, a, indices, *, axis, mode, wrt):
    """Deals the indices out to three threads, each of which scatters into a gradient of its own."""
    axis %= len(a.shape)
    at = correct.positions(indices, a.shape[axis], mode).ravel()
    grad = out_grad.reshape(*a.shape[:axis], len(at), *a.shape[axis + 1 :])

    def share(first):
        mine = np.arange(first, len(at), 3)
        with np.errstate(all="ignore"):
            return correct.scatter(grad.take(mine, axis), a.shape, at[mine], axis, "clip")

    with ThreadPoolExecutor(3) as pool:
        return sum(pool.map(share, range(3))), None


@right("cast_storage", "dense", when="stype == 'csr'")
def cast_packs_indices_in_one_buffer(data, *, stype):
    """Interleaves the columns and indptr in one allocation."""
    csr = correct.csr_where(data, data != 0)
    both = np.zeros((max(len(csr.indices), len(csr.indptr)), 2), np.int64)
    columns, indptr = both[: len(csr.indices), 0], both[: len(csr.indptr), 1]
    columns[:], indptr[:] = csr.indices, csr.indptr
    return Csr(csr.data, columns, indptr, csr.shape)
