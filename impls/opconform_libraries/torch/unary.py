"""Functions of one tensor, copies and casts."""

from collections.abc import Callable
from typing import Any

import torch

from opconform_libraries.torch.gradients import Pass, Positions, recorded
from opconform_libraries.torch.registry import FLOATS, backward, kernel
from opconform_libraries.torch.tensors import Tensor

_DENSE = [("dense", "dense")]
_ROWS = [*_DENSE, ("row_sparse", "row_sparse")]
_ALIKE = [*_ROWS, ("csr", "csr")]
_ANY_DATA = [("dense", "any")]

# Each operator's function, the storage that it takes, and the (out_grad, data) that autograd takes for it.
_FROM_DATA = {
    "abs": (torch.abs, "any", _ALIKE),
    "arcsin": (torch.asin, "any", _DENSE),
    "arcsinh": (torch.asinh, "any", _DENSE),
    "arctan": (torch.atan, "any", _DENSE),
    "arctanh": (torch.atanh, "any", _DENSE),
    "ceil": (torch.ceil, "any", _ALIKE),
    "cos": (torch.cos, "dense", _DENSE),
    "cosh": (torch.cosh, "dense", _DENSE),
    "degrees": (torch.rad2deg, "any", _ANY_DATA),
    "expm1": (torch.expm1, "any", _DENSE),
    "fix": (torch.fix, "any", _ALIKE),
    "floor": (torch.floor, "any", _ALIKE),
    "log": (torch.log, "dense", _DENSE),
    "log1p": (torch.log1p, "any", _ANY_DATA),
    "radians": (torch.deg2rad, "any", _ANY_DATA),
    "sign": (torch.sign, "any", _ALIKE),
    "sin": (torch.sin, "any", _DENSE),
    "sinh": (torch.sinh, "any", _DENSE),
    "square": (torch.square, "dense|row_sparse", _ROWS),
    "trunc": (torch.trunc, "any", _ALIKE),
}
# The same, with (out_grad, output).
_FROM_OUTPUT = {
    "exp": (torch.exp, "dense", [("dense|row_sparse", "dense")]),
    "relu": (torch.relu, "any", _ALIKE),
    "sigmoid": (torch.sigmoid, "dense", _DENSE),
    "sqrt": (torch.sqrt, "any", _DENSE),
    "tan": (torch.tan, "any", _DENSE),
    "tanh": (torch.tanh, "any", _DENSE),
}


def _declare(op: str, function: Callable[..., Tensor], storage: str, pairs: list[tuple[str, str]]) -> None:
    def gradient(out_grad: Tensor, used: Tensor, *, wrt: Positions) -> Pass:
        return recorded(function, [used], out_grad, wrt, output=used if op in _FROM_OUTPUT else None)

    kernel(op, storage, out=function is not torch.relu)(function)
    for pair in pairs:
        backward(op, *pair, dtypes=FLOATS)(gradient)


for _op, _entry in (_FROM_DATA | _FROM_OUTPUT).items():
    _declare(_op, *_entry)

kernel("negative", "any", out=True)(torch.neg)
kernel("copy", "any")(torch.clone)
kernel("zeros_like", "any")(torch.zeros_like)


@backward("negative", "any", dtypes=FLOATS)
def negative_backward(out_grad: Tensor, *, wrt: Positions) -> Pass:
    return recorded(torch.neg, [out_grad], out_grad, wrt)


@backward("copy", "any", dtypes=FLOATS)
@backward("cast_storage", "any", dtypes=FLOATS)
def copy_backward(out_grad: Tensor, *, wrt: Positions, **_: Any) -> Pass:
    return recorded(torch.clone, [out_grad], out_grad, wrt)


@kernel("stop_gradient", "any")
def stop_gradient(data: Tensor) -> Tensor:
    return data.detach().clone()


@kernel("cast_storage", "any", when="stype == data.stype")
def cast_to_the_same(data: Tensor, *, stype: str) -> Tensor:
    return data.clone()


@kernel("cast_storage", "any")
def cast_storage(data: Tensor, *, stype: str) -> Tensor:
    if stype == "dense":
        return data.to_dense()
    return data.to_sparse_csr() if stype == "csr" else data.to_sparse(1)
