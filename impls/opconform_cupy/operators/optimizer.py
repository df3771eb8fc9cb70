"""Optimizer steps."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from opconform import RowSparse
from opconform_cupy.operators.registry import kernels
from opconform_cupy.primitives.declarations import FLOATS, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor, contiguous, copy_into
from opconform_cupy.primitives.positions import slots_of
from opconform_cupy.runtime.gpu import WARP, Gpu
from opconform_cupy.runtime.parameters import Array

_GROUP_ADAGRAD = declare("optimizers.cu", "group_adagrad", FLOATS)


@dataclass(frozen=True)
class _Work:
    """Contiguous arrays: the weight and the states before and after, and the gradient's values."""

    old: Sequence[Array]
    new: Sequence[Array]
    grad: Array
    rows: Array | None
    """In a lazy step, the row that each row of the gradient updates."""
    slots: Array | None
    """In any other step with a sparse gradient, the place of each row in it, or -1."""


Launch: TypeAlias = Callable[[Gpu, _Work, Sequence[float], Mapping[str, Any]], None]
"""Also takes the gradient's limit and scale and the learning rate, and then all the attributes."""


def _elementwise(name: str, *own: str) -> Launch:
    kernel = declare("optimizers.cu", "take_step", [name], FLOATS)

    def launch(gpu: Gpu, work: _Work, common: Sequence[float], attrs: Mapping[str, Any]) -> None:
        weight = work.new[0]
        size = weight.size if work.rows is None else work.grad.size
        tensors = (*work.new, None, None)[:3] + (*work.old, None, None)[:3]
        settings = (*common, attrs["wd"], *(attrs[one] for one in own), 0, 0, 0)[:7]
        where = work.rows, work.slots, max(math.prod(weight.shape[1:]), 1), size
        threads = -(-size * weight.itemsize // 16)
        gpu.launch_over(threads, kernel[name, weight.dtype], *tensors, work.grad, *where, *settings)

    return launch


def _group_adagrad(gpu: Gpu, work: _Work, common: Sequence[float], attrs: Mapping[str, Any]) -> None:
    grad = work.grad
    arguments = *work.new, *work.old, grad, work.rows, *grad.shape, *common, attrs["epsilon"]
    gpu.launch_over(grad.shape[0] * WARP, _GROUP_ADAGRAD[grad.dtype], *arguments)


def _old_values(gpu: Gpu, tensor: Tensor) -> Array:
    """Of a tensor that stores every row, or none."""
    if not isinstance(tensor, RowSparse):
        return contiguous(gpu, tensor)
    return contiguous(gpu, tensor.data) if tensor.indices.size else gpu.zeros(tensor.shape, tensor.dtype)


def _buffer(gpu: Gpu, tensor: Tensor, old: Array, to: Destination) -> Array:
    """The old values are overwritten if that is the request, or if they are a copy."""
    if to.out is tensor or old is not (tensor.data if isinstance(tensor, RowSparse) else tensor):
        return old
    if isinstance(tensor, RowSparse) or to.adds:
        return gpu.empty(old.shape, old.dtype)
    return to.open(old.shape, old.dtype)


def _prepare(
    gpu: Gpu, tensors: Sequence[Tensor], to: Sequence[Destination], grad: Tensor, lazy: bool
) -> _Work:
    old, grad = [_old_values(gpu, tensor) for tensor in tensors], contiguous(gpu, grad)
    new = [_buffer(gpu, *one) for one in zip(tensors, old, to, strict=True)]
    if not isinstance(grad, RowSparse):
        return _Work(old, new, grad, None, None)
    if not lazy:
        slots = slots_of(gpu, int(grad.shape[0]) if new[0].size else 0, grad.indices)
        return _Work(old, new, grad.data, None, slots)
    for source, target in zip(old, new, strict=True):
        if source is not target:
            copy_into(gpu, target, source)
    return _Work(new, new, grad.data, grad.indices, None)


def _deliver(to: Destination, values: Array, tensor: Tensor, weight: Tensor) -> Tensor:
    if not isinstance(tensor, RowSparse):
        return to.deliver(values, values.dtype)
    if to.out is None:
        return RowSparse(values, weight.indices, tensor.shape)
    to.out.data, to.out.indices = values, weight.indices
    return to.out


def _optimizer(op: str, states: int, launch: Launch) -> None:
    def kernel(
        gpu: Gpu, weight: Tensor, grad: Tensor, *old: Tensor, out: Any = None, req: Any, **attrs: Any
    ) -> Any:
        outs, requests = (out or (None,) * len(req), req) if states else ((out,), (req,))
        if all(request == "null" for request in requests):
            return out
        to = [Destination(gpu, None if r == "null" else o, r) for o, r in zip(outs, requests, strict=True)]
        is_uniform = all(isinstance(state, RowSparse) == isinstance(weight, RowSparse) for state in old)
        work = _prepare(gpu, (weight, *old), to, grad, attrs.get("lazy_update", True) and is_uniform)
        limit = attrs["clip_gradient"] if attrs["clip_gradient"] >= 0 else math.inf
        launch(gpu, work, (limit, attrs["rescale_grad"], attrs["lr"]), attrs)
        results = tuple(
            given if one.request == "null" else _deliver(one, values, tensor, weight)
            for given, one, values, tensor in zip(outs, to, work.new, (weight, *old), strict=True)
        )
        return results if states else results[0]

    kernel.__name__ = op
    kernels.kernel(op, *["any"] * (2 + states))(kernel)


_optimizer("sgd_update", 0, _elementwise("Sgd"))
_optimizer("sgd_mom_update", 1, _elementwise("SgdMom", "momentum"))
_optimizer("adam_update", 2, _elementwise("Adam", "beta1", "beta2", "epsilon"))
_optimizer("ftrl_update", 2, _elementwise("Ftrl", "lamda1", "beta"))
_optimizer("adagrad_update", 1, _elementwise("Adagrad", "epsilon"))
_optimizer("group_adagrad_update", 1, _group_adagrad)
