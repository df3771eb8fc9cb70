"""Elementwise operators and activations."""

from functools import partial, reduce
from typing import Any

import torch
from torch.nn import functional

from opconform_libraries.torch.onnx import NUMBERS, WITH_BOOL, kernel
from opconform_libraries.torch.tensors import Tensor

_NAMESAKES = """
    Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor IsNaN Log Log1p Neg Reciprocal
    Round Sign Sin Sinh Sqrt Tan Tanh Add Sub Mul Greater Less Where Relu Sigmoid
"""
_RENAMED = {
    "And": torch.logical_and,
    "Or": torch.logical_or,
    "Xor": torch.logical_xor,
    "Not": torch.logical_not,
    "BitwiseAnd": torch.bitwise_and,
    "BitwiseOr": torch.bitwise_or,
    "BitwiseXor": torch.bitwise_xor,
    "BitwiseNot": torch.bitwise_not,
    "Equal": torch.eq,
    "GreaterOrEqual": torch.ge,
    "LessOrEqual": torch.le,
    "HardSwish": functional.hardswish,
    "Mish": functional.mish,
    "Softplus": functional.softplus,
    "Softsign": functional.softsign,
    "Gelu": functional.gelu,
    "Elu": functional.elu,
    "Celu": functional.celu,
}

for _op, _function in (
    {name: getattr(torch, name.lower()) for name in _NAMESAKES.split()} | _RENAMED
).items():
    kernel(_op)(_function)


def _folded(combine: Any, *inputs: Tensor) -> Tensor:
    return reduce(combine, inputs)


kernel("Max", "arity > 1")(partial(_folded, torch.maximum))
kernel("Min", "arity > 1")(partial(_folded, torch.minimum))


@kernel("Div")
def divide(a: Tensor, b: Tensor) -> Tensor:
    return torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc")


@kernel("Mod")
def modulo(a: Tensor, b: Tensor, *, fmod: bool) -> Tensor:
    return torch.fmod(a, b) if fmod else torch.remainder(a, b)


kernel("Pow", "X.dtype == Y.dtype")(torch.pow)
kernel("Clip", "min != None or max != None", NUMBERS)(torch.clamp)


@kernel("IsInf", "detect_negative or detect_positive")
def is_infinite(x: Tensor, *, detect_negative: bool, detect_positive: bool) -> Tensor:
    if detect_negative and detect_positive:
        return torch.isinf(x)
    return torch.isneginf(x) if detect_negative else torch.isposinf(x)


@kernel("Cast", f"to in {WITH_BOOL}")
def cast(x: Tensor, *, to: str, **_: Any) -> Tensor:
    return x.to(getattr(torch, to), copy=True)


@kernel("LeakyRelu")
def leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return functional.leaky_relu(x, alpha)


@kernel("Swish", "alpha == 1")
def swish(x: Tensor, *, alpha: float) -> Tensor:
    return functional.silu(x)
