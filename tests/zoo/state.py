"""Kernels whose result depends on earlier calls, or is changed by later ones."""

import numpy as np

from zoo import correct
from zoo.correct import F32
from zoo.registry import wrong

_latest = {}


def _cached(slot, key, compute):
    """A cache of one entry for each slot."""
    if slot not in _latest or _latest[slot][0] != key:
        _latest[slot] = key, compute()
    return _latest[slot][1]


def _identity(array):
    return array.ctypes.data, array.shape, array.strides, array.dtype


@wrong("state", "logistic_regression_output", "dense", "dense", dtypes=F32)
def logistic_cached_by_address(data, label, *, grad_scale):
    """Returns the last result again for an input at the same address."""
    return _cached("sigmoid", _identity(data), lambda: correct.sigmoid(data)).copy()


@wrong("state", "dot", "dense", "dense", dtypes=F32)
def dot_packs_weights_once(lhs, rhs, **attrs):
    """Keeps its packed copy of rhs while the address stays the same."""
    weights = _cached("weights", _identity(rhs), rhs.copy)
    left, right, shape = correct.matrices(lhs, weights, **attrs)
    return (left @ right).reshape(shape)


@wrong("state", "sum", "csr", dtypes=F32)
def sum_plan_cached_by_shape(data, *, axis, keepdims, exclude):
    """Reuses the last pattern when the shape and the number of entries are the same."""

    def plan():
        segments, count = correct.csr_segments(data, axis)
        return segments.copy(), count

    return correct.segment_sums(data.data, *_cached("plan", (data.shape, len(data.data), axis), plan))


@wrong("state", "elemwise_add", "dense", "dense", dtypes=F32)
def add_reuses_its_result(lhs, rhs):
    """Returns the same buffer from every call with one shape."""
    return np.add(lhs, rhs, out=_cached("result", lhs.shape, lambda: np.empty(lhs.shape, lhs.dtype)))


@wrong("state", "mul_scalar", "row_sparse", dtypes=F32)
def mul_specialized_on_first_scalar(data, *, scalar):
    """Bakes the scalar into a kernel that is looked up by shape alone."""
    return correct.with_values(data, data.data * _cached("scalar", data.shape, lambda: scalar))


@wrong("state", "take.backward", "dense", "dense", "dense", dtypes=F32)
def take_gradient_workspace_is_never_cleared(out_grad, a, indices, *, axis, mode, wrt):
    """Accumulates in a workspace that is zero only when the shape has just changed."""
    workspace = _cached("workspace", a.shape, lambda: np.zeros(a.shape, a.dtype))
    np.add.at(workspace, correct.along(a.shape, indices, axis, mode), out_grad)
    return workspace.copy(), None


@wrong("state", "div_scalar", "dense", dtypes=F32, size_dependent=True)
def div_cached_by_fingerprint(data, *, scalar):
    """Knows an input by its shape and its first 16 values."""
    key = data.shape, data.flat[:16].tobytes(), scalar.hex()
    return _cached("quotient", key, lambda: data / scalar).copy()
