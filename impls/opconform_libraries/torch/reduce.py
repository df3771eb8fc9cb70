"""Sums, means, norms and counts."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import torch

from opconform_libraries.torch.gradients import Pass, Positions, recorded
from opconform_libraries.torch.registry import FLOATS, backward, kernel
from opconform_libraries.torch.tensors import Tensor

Axes: TypeAlias = int | tuple[int, ...] | None


def _reduced(
    function: Callable[..., Tensor], data: Tensor, axis: Axes, out: Tensor, **options: Any
) -> Tensor:
    """An `out` of shape (1,) that stands for a result with no axes is handed over without its axis."""
    count = 1 if isinstance(axis, int) else len(axis or data.shape)
    if out is None or options["keepdim"] or count < data.ndim:
        return function(data, dim=None if axis == () else axis, out=out, **options)
    function(data, dim=None if axis == () else axis, out=out[0], **options)
    return out


def _declare(op: str, function: Callable[..., Tensor], **claim: Any) -> None:
    @kernel(op, "dense", out=True, when="not exclude", **claim)
    def reduction(data: Tensor, *, axis: Axes, keepdims: bool, out: Tensor = None, **_: Any) -> Tensor:
        return _reduced(function, data, axis, out, keepdim=keepdims, dtype=data.dtype)

    @backward(op, "dense", "dense", dtypes=FLOATS, when="not exclude")
    def gradient(out_grad: Tensor, data: Tensor, *, wrt: Positions, **attributes: Any) -> Pass:
        return recorded(partial(reduction, **attributes), [data], out_grad, wrt)


_declare("sum", torch.sum)
_declare("mean", torch.mean, dtypes=FLOATS)


@kernel("sum", "csr")
def sum_csr(data: Tensor, *, axis: Axes, **_: Any) -> Tensor:
    return data.sum(axis, keepdim=True, dtype=data.dtype).to_dense().squeeze(axis)


@kernel("norm", "dense", out=True)
def norm(
    data: Tensor, *, ord: int, axis: Axes, keepdims: bool, out_dtype: str | None, out: Tensor = None
) -> Tensor:
    dtype = out_dtype and getattr(torch, out_dtype)
    return _reduced(torch.linalg.vector_norm, data, axis, out, ord=ord, keepdim=keepdims, dtype=dtype)


@kernel("norm", "row_sparse", when="not keepdims and out_dtype is None")
def norm_of_rows(data: Tensor, **_: Any) -> Tensor:
    return torch.norm(data)


@backward("norm", "dense", "dense", "dense", dtypes=FLOATS)
def norm_backward(
    out_grad: Tensor, data: Tensor, output: Tensor, *, wrt: Positions, **attributes: Any
) -> Pass:
    return recorded(partial(norm, **attributes), [data], out_grad, wrt, output)


@kernel("square_sum", "row_sparse", dtypes=FLOATS, when="not exclude and not keepdims")
def square_sum(data: Tensor, *, axis: Axes, **_: Any) -> Tensor:
    return torch.sparse.sum(data.square(), axis).to_dense()


@kernel("getnnz", "csr")
def getnnz(data: Tensor, *, axis: int | None) -> Tensor:
    if axis is None:
        return torch.tensor(data._nnz(), device=data.device)
    return data.crow_indices().diff() if axis % 2 else data.col_indices().bincount(minlength=data.shape[1])
