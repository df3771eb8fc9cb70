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


# Each operator's function, and the types in which its gradient is claimed.
_DENSE = {
    "broadcast_add": (torch.add, FLOATS),
    "broadcast_sub": (torch.sub, FLOATS),
    "broadcast_mul": (torch.mul, WIDE_FLOATS),
    "broadcast_div": (divide, WIDE_FLOATS),
    "elemwise_mul": (torch.mul, FLOATS),
    "elemwise_div": (divide, WIDE_FLOATS),
    "hypot": (torch.hypot, WIDE_FLOATS),
    "maximum": (torch.maximum, FLOATS),
    "minimum": (torch.minimum, FLOATS),
    "power": (torch.pow, WIDE_FLOATS),
}


def _declare(op: str, function: Callable[..., Tensor], gradient_types: tuple[str, ...]) -> None:
    kernel(op, "dense", "dense", out=True)(function)

    @backward(op, "dense", "dense", "dense", dtypes=gradient_types)
    def gradients(out_grad: Tensor, lhs: Tensor, rhs: Tensor, *, wrt: Positions) -> Pass:
        return recorded(function, [lhs, rhs], out_grad, wrt)


for _op, _entry in _DENSE.items():
    _declare(_op, *_entry)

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


@kernel("add_n", "dense...", dtypes=_NO_16_BIT)
@kernel("add_n", "row_sparse...", dtypes=_NO_16_BIT)
def add_n(first: Tensor, *others: Tensor, **_: Any) -> Tensor:
    return reduce(torch.Tensor.add_, others[1:], first + others[0]) if others else first.clone()


@backward("add_n", "dense", dtypes=FLOATS)
def add_n_backward(out_grad: Tensor, *, num_args: int, wrt: Positions) -> Pass:
    return recorded(add_n, [out_grad] * num_args, out_grad, wrt)
