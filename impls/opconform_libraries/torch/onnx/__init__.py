"""ONNX's operators, where torch has a function for them. Each claim keeps to what that function takes."""

from collections.abc import Callable
from typing import Any

import torch

from opconform import Unsupported
from opconform_libraries.torch import registry
from opconform_libraries.torch.registry import FLOATS, INTEGERS, Function
from opconform_libraries.torch.tensors import Tensor

NUMBERS = (*FLOATS, *INTEGERS, "int16")
"""torch has few kernels for the wider unsigned types and for the 8-bit floats."""
WITH_BOOL = (*NUMBERS, "bool")


def kernel(op: str, when: str | None = None, dtypes: Any = WITH_BOOL) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        def serve(*inputs: Tensor, **attributes: Any) -> Any:
            try:
                return function(*inputs, **attributes)
            except NotImplementedError as error:
                raise Unsupported(str(error)) from None

        serve.__name__ = op
        registry.kernel(f"onnx:{op}", "dense...", when=when, dtypes=dtypes)(serve)
        return function

    return declare


def copied(view: Tensor) -> Tensor:
    """torch returns a view where it can, and a result needs its own values."""
    return view.clone(memory_format=torch.contiguous_format)
