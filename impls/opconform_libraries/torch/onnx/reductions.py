"""Reductions, running totals and ordering."""

from functools import partial
from typing import Any

import torch

from opconform_libraries.onnx.translation import REDUCES, Ints, reduced_axes
from opconform_libraries.torch.onnx import kernel
from opconform_libraries.torch.registry import FLOATS
from opconform_libraries.torch.tensors import Tensor


def _reduced(function: Any, data: Tensor, *, axes: Ints | None, keepdims: bool, **_: Any) -> Tensor:
    return function(data, dim=reduced_axes(axes, data.ndim), keepdim=keepdims)


def _sum(data: Tensor, **options: Any) -> Tensor:
    return torch.sum(data, dtype=data.dtype, **options)


kernel("ReduceSum", REDUCES)(partial(_reduced, _sum))
kernel("ReduceMax", f"{REDUCES} and data.size > 0")(partial(_reduced, torch.amax))
kernel("ReduceMin", f"{REDUCES} and data.size > 0")(partial(_reduced, torch.amin))
kernel("ReduceMean", REDUCES, FLOATS)(partial(_reduced, torch.mean))
kernel("ReduceLogSumExp", REDUCES, FLOATS)(partial(_reduced, torch.logsumexp))
kernel("ReduceL1", REDUCES, FLOATS)(partial(_reduced, partial(torch.linalg.vector_norm, ord=1)))
kernel("ReduceL2", REDUCES, FLOATS)(partial(_reduced, torch.linalg.vector_norm))


@kernel("ReduceProd", "axes != None and len(axes) == 1")
def product(data: Tensor, *, axes: Ints, keepdims: bool, **_: Any) -> Tensor:
    return torch.prod(data, axes[0], keepdims, dtype=data.dtype)


def _position(function: Any, data: Tensor, *, axis: int, keepdims: bool, **_: Any) -> Tensor:
    return function(data, axis, keepdims)


def _running(function: Any, x: Tensor, *, axis: int, **_: Any) -> Tensor:
    return function(x, axis, dtype=x.dtype)


kernel("ArgMax", "not select_last_index")(partial(_position, torch.argmax))
kernel("ArgMin", "not select_last_index")(partial(_position, torch.argmin))
kernel("CumSum", "not exclusive and not reverse")(partial(_running, torch.cumsum))
kernel("CumProd", "not exclusive and not reverse")(partial(_running, torch.cumprod))
kernel("Softmax")(partial(_running, torch.softmax))
kernel("LogSoftmax")(partial(_running, torch.log_softmax))


@kernel("LogCumSumExp")
def running_log_sum(x: Tensor, *, axis: int) -> Tensor:
    return torch.logcumsumexp(x, axis)


@kernel("TopK")
def top(x: Tensor, *, K: Ints, axis: int, largest: bool, sorted: bool) -> tuple[Tensor, ...]:
    return tuple(torch.topk(x, K[0], axis, largest, sorted))
