"""What torch does with the workloads on a GPU. These kernels are for timing only."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from opconform import Backend, Csr, RowSparse
from opconform_cupy import CupyDevice


class TorchDevice(CupyDevice):
    """The timer is CuPy's, as for every other backend. Both libraries use the default stream."""

    negative_strides = False

    def upload(self, array: np.ndarray[Any, Any]) -> Any:
        return torch.tensor(array, device="cuda")

    def download(self, array: Any) -> np.ndarray[Any, Any]:
        if not isinstance(array, torch.Tensor):
            raise TypeError(f"a {type(array).__name__} is not a torch.Tensor")
        return np.asarray(array.cpu().numpy())


device = TorchDevice()
backend = Backend("torch-cuda", device=device, flush_to_zero=True, probe=device.probe, setup=device.open)
kernel = partial(backend.kernel, dtypes=["float32", "float64"], contiguous=True)


def native(tensor: Any) -> Any:
    if isinstance(tensor, Csr):
        parts = tensor.indptr, tensor.indices, tensor.data
        return torch.sparse_csr_tensor(*parts, tensor.shape, check_invariants=False)
    if isinstance(tensor, RowSparse):
        return torch.sparse_coo_tensor(
            tensor.indices[None].long(), tensor.data, tensor.shape, is_coalesced=True
        )
    return tensor


def portable(tensor: Any) -> Any:
    if tensor.layout == torch.sparse_csr:
        return Csr(tensor.values(), tensor.col_indices(), tensor.crow_indices(), tuple(tensor.shape))
    if tensor.layout == torch.sparse_coo:
        merged = tensor.coalesce()
        return RowSparse(merged.values(), merged.indices()[0], tuple(tensor.shape))
    return tensor


def scaling(op: str, function: Any) -> None:
    @kernel(op, "any")
    def scaled(data: Any, *, scalar: float) -> Any:
        is_dense = isinstance(data, torch.Tensor)
        return function(data, scalar) if is_dense else replace(data, data=function(data.data, scalar))

    kernel(f"{op}.backward", "any")(lambda out_grad, *, scalar, wrt: (scaled(out_grad, scalar=scalar),))


scaling("mul_scalar", torch.mul)
scaling("div_scalar", torch.div)


@kernel("elemwise_add", "csr", "csr")
@kernel("elemwise_add", "row_sparse", "row_sparse")
def add(lhs: Any, rhs: Any) -> Any:
    return portable(native(lhs) + native(rhs))


@kernel("cast_storage", "any", when="stype != 'row_sparse' and stype != data.stype")
def cast_storage(data: Any, *, stype: str) -> Any:
    return portable(data.to_sparse_csr()) if stype == "csr" else native(data).to_dense()


@kernel("where", "any", "dense", "dense", when="condition.ndim == x.ndim")
def where(condition: Any, x: Any, y: Any) -> Any:
    return torch.where(native(condition).to_dense().bool(), x, y)


@kernel("where.backward", "dense", "any", when="condition.ndim == out_grad.ndim and wrt == (1, 2)")
def where_backward(out_grad: Any, condition: Any, **_: object) -> Any:
    mask = native(condition).to_dense().bool()
    return None, torch.where(mask, out_grad, 0), torch.where(mask, 0, out_grad)


def on_axis(indices: Any, length: int, mode: str) -> Any:
    return indices.clamp(0, length - 1) if mode == "clip" else indices.remainder(length)


@kernel("take", "dense", "dense", when="mode != 'raise' and indices.ndim == 1")
def take(a: Any, indices: Any, *, axis: int, mode: str) -> Any:
    return a.index_select(axis, on_axis(indices, a.shape[axis], mode))


@kernel("take.backward", "dense", "any", "dense", when="mode != 'raise' and indices.ndim == 1")
def take_backward(out_grad: Any, a: Any, indices: Any, *, axis: int, mode: str, wrt: object) -> Any:
    return out_grad.new_zeros(a.shape).index_add_(axis, on_axis(indices, a.shape[axis], mode), out_grad), None


@kernel("retain", "row_sparse", "dense")
def retain(data: RowSparse, indices: Any) -> RowSparse:
    (kept,) = torch.isin(data.indices, indices).nonzero(as_tuple=True)
    return RowSparse(data.data.index_select(0, kept), data.indices[kept], data.shape)


@kernel("retain.backward", "dense", "dense")
def retain_backward(out_grad: Any, indices: Any, **_: object) -> Any:
    rows = indices.unique()
    return RowSparse(out_grad.index_select(0, rows), rows, tuple(out_grad.shape)), None


@kernel("dot", "csr", "dense", when="not transpose_a or forward_stype == 'dense'")
def dot(lhs: Csr, rhs: Any, *, transpose_a: bool, **_: object) -> Any:
    left = native(lhs).t() if transpose_a else native(lhs)
    return torch.mv(left, rhs[:, 0])[:, None] if rhs.shape[1] == 1 and not transpose_a else left @ rhs


@kernel("dot.backward", "dense", "csr", "dense", when="not transpose_a")
def dot_backward(out_grad: Any, lhs: Csr, rhs: Any, **_: object) -> Any:
    (rows,) = lhs.indices.bincount().nonzero(as_tuple=True)
    return None, RowSparse((native(lhs).t() @ out_grad).index_select(0, rows), rows, tuple(rhs.shape))


@kernel("sum", "any", when="axis in (0, 1) and data.ndim == 2 and not keepdims and not exclude")
def total(data: Any, *, axis: int, **_: object) -> Any:
    if not isinstance(data, Csr):
        return data.sum(axis)
    if axis == 0:
        return data.data.new_zeros(data.shape[1]).index_add_(0, data.indices, data.data)
    return torch.mv(native(data), data.data.new_ones(data.shape[1]))


def regression(op: str, predict: Any, signed: bool = False) -> None:
    kernel(op, "dense", "any")(lambda data, label, *, grad_scale: predict(data))

    @kernel(f"{op}.backward", "any", "dense", "any")
    def gradient(out_grad: Any, output: Any, label: Any, *, grad_scale: float, **_: object) -> Any:
        error = output - native(label).to_dense().reshape(output.shape)
        return (error.sign_() if signed else error).mul_(grad_scale / math.prod(output.shape[1:])), None


regression("linear_regression_output", torch.clone)
regression("logistic_regression_output", torch.sigmoid)
regression("mae_regression_output", torch.clone, signed=True)
