"""Reductions."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from scipy import sparse
from scipy.sparse import linalg

from opconform_libraries.numpy_like import DENSE_FLOATS, DENSE_NUMBERS, FLOATS, NUMBERS, Array
from opconform_libraries.numpy_like.idioms import Axes, mean, only_axis, total
from opconform_libraries.scipy import backend

backend.kernel("sum", "csr", dtypes=NUMBERS)(total)
backend.kernel("mean", "csr", dtypes=FLOATS)(mean)


@backend.kernel("sum", "dense", dtypes=DENSE_NUMBERS)
def dense_total(data: Array, *, axis: Axes, keepdims: bool, exclude: bool) -> Array:
    return data.sum(_reduced_axes(data, axis, exclude), data.dtype, keepdims=keepdims)


@backend.kernel("mean", "dense", dtypes=DENSE_FLOATS)
def dense_mean(data: Array, *, axis: Axes, keepdims: bool, exclude: bool) -> Array:
    return data.mean(_reduced_axes(data, axis, exclude), keepdims=keepdims)


@backend.kernel("norm", "dense", dtypes=DENSE_FLOATS)
def norm(data: Array, *, ord: int, axis: Axes, out_dtype: str | None, keepdims: bool) -> Array:
    values = data.astype(out_dtype or data.dtype, copy=False)
    return np.linalg.vector_norm(values, axis=_reduced_axes(data, axis), keepdims=keepdims, ord=ord)


@backend.kernel("norm", "csr", dtypes=FLOATS)
def sparse_norm(data: Array, *, axis: Axes, out_dtype: str | None, **_: object) -> Array:
    return linalg.norm(data.astype(out_dtype or data.dtype, copy=False), axis=only_axis(axis))


@backend.kernel("getnnz", "csr", dtypes=NUMBERS)
def getnnz(data: Array, *, axis: int | None) -> Array:
    # Only the matrix classes count stored entries along an axis; `count_nonzero` leaves out stored zeros.
    return sparse.csr_matrix(data).getnnz(axis)


def _reduced_axes(data: Array, axis: Axes, exclude: bool = False) -> tuple[int, ...]:
    if axis is None or axis == ():
        return tuple(range(data.ndim))
    named = normalize_axis_tuple(axis, data.ndim)
    return tuple(one for one in range(data.ndim) if (one in named) != exclude)
