"""What CuPy's built-ins and cuSPARSE do with the workloads. These kernels are for timing only."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cupy
from cupyx import cusparse
from cupyx.scipy.sparse import csr_matrix
from cupyx.scipy.special import expit

from opconform import Backend, Csr, RowSparse


def wrap(tensor: Any) -> Any:
    """The constructor validates on the host. It is not timed, since a caller already holds a matrix."""
    if not isinstance(tensor, Csr):
        return tensor
    matrix = csr_matrix((tensor.data, tensor.indices, tensor.indptr), shape=tensor.shape)
    matrix.has_canonical_format = True
    return matrix


def unwrap(tensor: Any) -> Any:
    if not isinstance(tensor, csr_matrix):
        return tensor
    return Csr(tensor.data, tensor.indices, tensor.indptr, tensor.shape)


backend = Backend("cupy-builtin", arrays="cupy", flush_to_zero=True, wrap=wrap, unwrap=unwrap)
kernel = partial(backend.kernel, dtypes=["float32", "float64"], contiguous=True)


def dense(tensor: Any) -> Any:
    if not isinstance(tensor, csr_matrix):
        return tensor
    # cuSPARSE writes column-major, so the transpose comes out row-major.
    return cusparse.sparseToDense(tensor.T).T


def on_values(function: Callable[[Any, float], Any], data: Any, *, scalar: float) -> Any:
    """`matrix * scalar` would copy the indices too."""
    if isinstance(data := unwrap(data), Csr | RowSparse):
        return replace(data, data=function(data.data, scalar))
    return function(data, scalar)


for op, function in (("mul_scalar", cupy.multiply), ("div_scalar", cupy.divide)):
    kernel(op, "any")(partial(on_values, function))
    kernel(f"{op}.backward", "any")(
        lambda out_grad, *, scalar, wrt, function=function: (on_values(function, out_grad, scalar=scalar),)
    )


@kernel("elemwise_add", "csr", "csr")
def add(lhs: Any, rhs: Any) -> Any:
    return cusparse.csrgeam2(lhs, rhs)


@kernel("cast_storage", "dense", when="stype == 'csr'")
@kernel("cast_storage", "csr", when="stype == 'dense'")
def cast_storage(data: Any, *, stype: str) -> Any:
    return cusparse.denseToSparse(data) if stype == "csr" else dense(data)


@kernel("where", "any", "dense", "dense", when="condition.ndim == x.ndim")
def where(condition: Any, x: Any, y: Any) -> Any:
    return cupy.where(dense(condition), x, y)


@kernel("where.backward", "dense", "any", when="condition.ndim == out_grad.ndim and wrt == (1, 2)")
def where_backward(out_grad: Any, condition: Any, *, wrt: object) -> tuple[Any, ...]:
    holds = dense(condition) != 0
    return None, cupy.where(holds, out_grad, 0), cupy.where(holds, 0, out_grad)


def positions(indices: Any, length: int, mode: str) -> Any:
    """CuPy's own indexing wraps."""
    return indices.clip(0, length - 1) if mode == "clip" else indices


@kernel("take", "any", "dense", when="mode != 'raise'")
def take(a: Any, indices: Any, *, axis: int, mode: str) -> Any:
    picks = positions(indices, a.shape[axis], mode)
    return a[picks] if isinstance(a, csr_matrix) else cupy.take(a, picks, axis)


@kernel("take.backward", "dense", "any", "dense", when="mode != 'raise' and axis == 0")
def take_backward(out_grad: Any, a: Any, indices: Any, *, mode: str, **_: object) -> tuple[Any, None]:
    sums = cupy.zeros(a.shape, out_grad.dtype)
    cupy.add.at(sums, positions(indices, a.shape[0], mode), out_grad)
    return sums, None


@kernel("retain", "row_sparse", "dense")
def retain(data: RowSparse, indices: Any) -> RowSparse:
    kept = cupy.flatnonzero(cupy.isin(data.indices, indices))
    return RowSparse(data.data[kept], data.indices[kept], data.shape)


@kernel("retain.backward", "dense", "dense")
def retain_backward(out_grad: Any, indices: Any, *, wrt: object) -> tuple[RowSparse, None]:
    rows = cupy.unique(indices)
    return RowSparse(out_grad[rows], rows, out_grad.shape), None


@kernel("dot", "csr", "dense", when="not transpose_a or forward_stype == 'dense'")
def dot(lhs: Any, rhs: Any, *, transpose_a: bool, **_: object) -> Any:
    if rhs.shape[1] == 1:
        return cusparse.spmv(lhs, rhs[:, 0], transa=transpose_a)[:, None]
    # A row-major table is the transpose of a column-major one, which saves a copy.
    return cusparse.spmm(lhs, rhs.T, transa=transpose_a, transb=True)


@kernel("dot.backward", "dense", "csr", "dense", when="not transpose_a")
def dot_backward(out_grad: Any, lhs: Any, rhs: Any, **_: object) -> tuple[None, RowSparse]:
    rows = cupy.flatnonzero(cupy.bincount(lhs.indices))
    return None, RowSparse(dot(lhs, out_grad, transpose_a=True)[rows], rows, rhs.shape)


@kernel("sum", "any", when="axis in (0, 1) and data.ndim == 2 and not keepdims and not exclude")
def total(data: Any, *, axis: int, **_: object) -> Any:
    if isinstance(data, csr_matrix):
        return cusparse.spmv(data, cupy.ones(data.shape[axis], data.dtype), transa=axis == 0)
    return data.sum(axis=axis)


def regression(op: str, predict: Callable[[Any], Any], error: Callable[[Any], Any]) -> None:
    scaled_error = cupy.fuse(kernel_name=op)(lambda output, label, scale: error(output - label) * scale)

    @kernel(op, "dense", "any")
    def prediction(data: Any, label: Any, *, grad_scale: float) -> Any:
        return predict(data)

    @kernel(f"{op}.backward", "any", "dense", "any")
    def gradient(out_grad: Any, output: Any, label: Any, *, grad_scale: float, wrt: object) -> Any:
        scale = output.dtype.type(grad_scale / math.prod(output.shape[1:]))
        return scaled_error(output, dense(label).reshape(output.shape), scale), None


regression("linear_regression_output", cupy.copy, lambda difference: difference)
regression("logistic_regression_output", expit, lambda difference: difference)
regression("mae_regression_output", cupy.copy, cupy.sign)
