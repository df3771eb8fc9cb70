"""where, take, retain and embedding, with the gradients that are common idioms."""

import math
from functools import partial

import numpy as np
from scipy.sparse import csc_array

from opconform import RowSparse
from opconform_libraries.numpy_like import DENSE_NUMBERS, INTEGERS, NUMBERS, Array
from opconform_libraries.numpy_like.idioms import positions
from opconform_libraries.scipy import backend

kernel = partial(backend.kernel, requests=["write"])


@kernel("where", "dense", "dense", "dense", dtypes={"condition": DENSE_NUMBERS, "x": DENSE_NUMBERS})
def where(condition: Array, x: Array, y: Array) -> Array:
    return np.where(np.expand_dims(condition, tuple(range(condition.ndim, x.ndim))), x, y)


@kernel("where", "csr", "dense", "dense", dtypes={"condition": NUMBERS, "x": DENSE_NUMBERS})
def where_stored(condition: Array, x: Array, y: Array) -> Array:
    cells = condition.nonzero()
    result = y.copy()
    result[cells] = x[cells]
    return result


@kernel("where.backward", "dense", "dense", dtypes={"condition": DENSE_NUMBERS, "out_grad": DENSE_NUMBERS})
def where_backward(out_grad: Array, condition: Array, *, wrt: tuple[int, ...]) -> tuple[Array, ...]:
    mask = np.expand_dims(condition, tuple(range(condition.ndim, out_grad.ndim)))
    return (
        np.zeros_like(condition) if 0 in wrt else None,
        np.where(mask, out_grad, 0) if 1 in wrt else None,
        np.where(mask, 0, out_grad) if 2 in wrt else None,
    )


@kernel("take", "dense", "dense", dtypes={"a": DENSE_NUMBERS, "indices": INTEGERS})
def take(a: Array, indices: Array, *, axis: int, mode: str, out: Array, req: str) -> Array:
    return a.take(indices, axis, out, mode)


@kernel(
    "take.backward", "dense", "dense|csr", "dense", dtypes={"out_grad": DENSE_NUMBERS, "indices": INTEGERS}
)
def take_backward(
    out_grad: Array, a: Array, indices: Array, *, axis: int, mode: str, wrt: tuple[int, ...]
) -> tuple[Array, Array]:
    return (
        _scatter_add(out_grad, indices, a.shape, axis % a.ndim, mode) if 0 in wrt else None,
        np.zeros_like(indices) if 1 in wrt else None,
    )


@kernel("retain", "row_sparse", "dense", dtypes={"data": DENSE_NUMBERS, "indices": INTEGERS})
def retain(data: RowSparse, indices: Array) -> RowSparse:
    kept = np.isin(data.indices, indices)
    return RowSparse(data.data.compress(kept, axis=0), data.indices[kept], data.shape)


@kernel("retain.backward", "dense", "dense", dtypes={"out_grad": DENSE_NUMBERS, "indices": INTEGERS})
def retain_backward(out_grad: Array, indices: Array, *, wrt: tuple[int, ...]) -> tuple[RowSparse, None]:
    listed = np.zeros(len(out_grad), bool)
    listed[indices] = True
    rows = np.flatnonzero(listed)
    return RowSparse(out_grad.take(rows, axis=0), rows, out_grad.shape), None


@kernel("embedding", "dense", "dense", dtypes={"weight": DENSE_NUMBERS, "data": INTEGERS})
@kernel("sparse_embedding", "dense", "dense", dtypes={"weight": DENSE_NUMBERS, "data": INTEGERS})
def embedding(data: Array, weight: Array, *, out: Array, req: str, **_: object) -> Array:
    return weight.take(data, 0, out, "clip")


@kernel(
    "embedding.backward",
    *["dense"] * 3,
    dtypes={"out_grad": DENSE_NUMBERS, "data": INTEGERS},
    when="not sparse_grad",
)
def embedding_backward(
    out_grad: Array, data: Array, weight: Array, *, wrt: tuple[int, ...], **_: object
) -> tuple[Array, Array]:
    return (
        np.zeros_like(data) if 0 in wrt else None,
        _scatter_add(out_grad, data, weight.shape, 0, "clip") if 1 in wrt else None,
    )


def _scatter_add(values: Array, indices: Array, shape: tuple[int, ...], axis: int, mode: str) -> Array:
    targets = positions(indices, shape[axis], mode)
    # A product with a selection matrix is several times faster than `add.at`, but checks no index
    # and takes no float16.
    if axis == 0 and mode != "raise" and values.dtype != np.float16:
        count = targets.size
        selection = csc_array(
            (np.ones(count, values.dtype), targets.ravel(), np.arange(count + 1)), shape=(shape[0], count)
        )
        return (selection @ values.reshape(count, math.prod(shape[1:]))).reshape(shape)
    sums = np.zeros(shape, values.dtype)
    along_axis: Array = (*[slice(None)] * axis, targets)
    np.add.at(sums, along_axis, values)
    return sums
