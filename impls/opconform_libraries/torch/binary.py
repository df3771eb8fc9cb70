"""Two or more tensors, element by element."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import torch

from opconform_libraries.torch.gradients import Pass, Positions, recorded
from opconform_libraries.torch.registry import FLOATS, INTEGERS, WIDE_FLOATS, backward, kernel
from opconform_libraries.torch.tensors import Tensor

_NO_16_BIT = (*WIDE_FLOATS, *INTEGERS)


def divide(lhs: Tensor, rhs: Tensor | float, *, out: Tensor = None) -> Tensor:
    return torch.div(lhs, rhs, rounding_mode=None if lhs.is_floating_point() else "trunc", out=out)


_DENSE = {
    "broadcast_add": torch.add,
    "broadcast_sub": torch.sub,
    "broadcast_mul": torch.mul,
    "broadcast_div": divide,
    "elemwise_mul": torch.mul,
    "elemwise_div": divide,
    "hypot": torch.hypot,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "power": torch.pow,
}


def _declare(op: str, function: Callable[..., Tensor]) -> None:
    kernel(op, "dense", "dense", out=True)(function)

    @backward(op, "dense", "dense", "dense", dtypes=FLOATS)
    def gradients(out_grad: Tensor, lhs: Tensor, rhs: Tensor, *, wrt: Positions) -> Pass:
        return recorded(function, [lhs, rhs], out_grad, wrt)


for _op, _function in _DENSE.items():
    _declare(_op, _function)

for _op, _function in {"elemwise_add": torch.add, "grad_add": torch.add, "elemwise_sub": torch.sub}.items():
    kernel(_op, "dense", "dense", out=True)(_function)
    kernel(_op, "row_sparse", "row_sparse", out=True, dtypes=_NO_16_BIT)(_function)
for _op in ("elemwise_add", "grad_add"):
    kernel(_op, "csr", "csr", out=True, dtypes=WIDE_FLOATS)(torch.add)
kernel("elemwise_add", "dense", "csr|row_sparse", out=True)(torch.add)
kernel("elemwise_add", "csr", "dense", out=True)(torch.add)
kernel("elemwise_sub", "dense", "row_sparse", out=True)(torch.sub)

kernel("elemwise_mul", "csr", "csr|dense", out=True)(torch.mul)
kernel("elemwise_mul", "row_sparse", "row_sparse|dense", out=True)(torch.mul)
kernel("elemwise_mul", "dense", "csr|row_sparse", out=True)(torch.mul)


@kernel("elemwise_add", "row_sparse", "dense", out=True)
def add_to_dense(lhs: Tensor, rhs: Tensor, *, out: Tensor) -> Tensor:
    """torch asks for the dense operand first."""
    return torch.add(rhs, lhs, out=out)


@kernel("elemwise_sub", "dense", "csr", out=True)
def subtract_csr(lhs: Tensor, rhs: Tensor, *, out: Tensor) -> Tensor:
    """`torch.sub` takes no CSR tensor."""
    return torch.add(lhs, rhs, alpha=-1, out=out)


@backward("elemwise_add", "dense", dtypes=FLOATS)
@backward("elemwise_add", "csr|row_sparse", dtypes=WIDE_FLOATS)
def add_backward(out_grad: Tensor, *, wrt: Positions) -> Pass:
    return recorded(torch.add, [out_grad, out_grad], out_grad, wrt)


@backward("elemwise_sub", "dense", dtypes=FLOATS)
@backward("elemwise_sub", "row_sparse", dtypes=WIDE_FLOATS)
def sub_backward(out_grad: Tensor, *, wrt: Positions) -> Pass:
    return recorded(torch.sub, [out_grad, out_grad], out_grad, wrt)


@kernel("add_n", "dense...")
@kernel("add_n", "row_sparse...", dtypes=_NO_16_BIT)
def add_n(first: Tensor, *others: Tensor, **_: Any) -> Tensor:
    return reduce(torch.Tensor.add_, others[1:], first + others[0]) if others else first.clone()


@backward("add_n", "dense", dtypes=FLOATS)
def add_n_backward(out_grad: Tensor, *, num_args: int, wrt: Positions) -> Pass:
    return recorded(add_n, [out_grad] * num_args, out_grad, wrt)
