"""A tensor with a scalar."""

from collections.abc import Callable
from typing import Any

import torch

from opconform_libraries.torch.binary import divide
from opconform_libraries.torch.gradients import Pass, Positions, recorded
from opconform_libraries.torch.registry import FLOATS, backward, kernel
from opconform_libraries.torch.tensors import Tensor

# Each operator's function, the storage that it takes with `out=`, and that of the output gradient.
_ARITHMETIC = {
    "mul_scalar": (torch.mul, "dense|row_sparse", "any"),
    "div_scalar": (divide, "dense|row_sparse", "dense|row_sparse"),
    "plus_scalar": (torch.add, "dense", "dense"),
    "minus_scalar": (torch.sub, "dense", "dense"),
}
_COMPARISONS = {
    "equal_scalar": torch.eq,
    "not_equal_scalar": torch.ne,
    "greater_scalar": torch.gt,
    "greater_equal_scalar": torch.ge,
    "lesser_scalar": torch.lt,
    "lesser_equal_scalar": torch.le,
}


def _declare(op: str, function: Callable[..., Tensor], storage: str, gradient_storage: str | None) -> None:
    @kernel(op, storage, out=True)
    def with_scalar(data: Tensor, *, scalar: float, out: Tensor) -> Tensor:
        return function(data, scalar, out=out)

    def gradient(out_grad: Tensor, *, scalar: float, wrt: Positions) -> Pass:
        return recorded(lambda data: function(data, scalar), [out_grad], out_grad, wrt)

    if gradient_storage:
        backward(op, gradient_storage, dtypes=FLOATS)(gradient)


for _op, _entry in _ARITHMETIC.items():
    _declare(_op, *_entry)
for _op, _function in _COMPARISONS.items():
    _declare(_op, _function, "dense", None)


@kernel("mul_scalar", "csr")
def mul_csr(data: Tensor, *, scalar: float) -> Tensor:
    return data * scalar


@kernel("div_scalar", "csr")
def div_csr(data: Tensor, *, scalar: float) -> Tensor:
    """torch cannot divide a CSR tensor, so its users divide the values."""
    values = divide(data.values(), scalar)
    return torch.sparse_csr_tensor(
        data.crow_indices(), data.col_indices(), values, data.shape, check_invariants=False
    )


@kernel("clip", "dense", out=True)
def clip(data: Tensor, *, a_min: float, a_max: float, out: Tensor = None) -> Tensor:
    return torch.clamp(data, a_min, a_max, out=out)


@backward("clip", "dense", "dense", dtypes=FLOATS)
def clip_backward(out_grad: Tensor, data: Tensor, *, wrt: Positions, **bounds: Any) -> Pass:
    return recorded(lambda leaf: clip(leaf, **bounds), [data], out_grad, wrt)
