"""Kernels are declared once, and registered with each backend that loads."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

from opconform import Backend
from opconform_libraries.torch.tensors import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])

WIDE_FLOATS = ("float32", "float64")
FLOATS = (*WIDE_FLOATS, "float16", "bfloat16")
INTEGERS = ("int32", "int64", "int8", "uint8")
INDEX_TYPES = ("int32", "int64")
OVERWRITING = ("write", "inplace")
"""The requests that torch's `out=` stands for."""

_declared: list[tuple[Callable[..., Any], tuple[str, ...], dict[str, Any]]] = []


def kernel(op: str, *storage: str, out: bool = False, **claim: Any) -> Callable[[Function], Function]:
    """As `Backend.kernel`. With `out`, the function takes torch's `out=` and no `req`."""

    def declare(function: Function) -> Function:
        if out:
            _declared.append((_taking_requests(function), (op, *storage), {"requests": OVERWRITING, **claim}))
        else:
            _declared.append((function, (op, *storage), claim))
        return function

    return declare


def backward(op: str, *storage: str, **claim: Any) -> Callable[[Function], Function]:
    """For a function that records a forward pass, untimed, and returns its backward pass."""
    return kernel(f"{op}.backward", *storage, prepares=True, **claim)


def register(backend: Backend) -> None:
    for function, served, claim in _declared:
        backend.kernel(*served, **claim)(function)


def _taking_requests(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def serve(*inputs: Tensor, out: Tensor = None, req: str = "write", **attributes: Any) -> Tensor:
        if out is not None and out.layout != torch.strided:
            # torch grows a sparse output's arrays in place, so they cannot be views between guard bands.
            torch.utils.swap_tensors(out, out.clone())
        return function(*inputs, out=out, **attributes)

    serve.__name__ = function.__name__
    return serve
