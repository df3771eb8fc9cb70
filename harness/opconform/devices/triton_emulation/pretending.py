"""While a kernel is emulated, torch's CPU tensors say that they are on a GPU.

The code around a Triton kernel asserts `x.is_cuda`, allocates on "cuda", or takes another path on the CPU.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode

from opconform.devices.triton_emulation.state import CARD

_ANSWERS = {"is_cuda": True, "is_cpu": False, "device": torch.device("cuda", 0)}
_CUDA: dict[str, Any] = {
    "is_available": lambda: True,
    "is_bf16_supported": lambda *_, **__: True,
    "is_current_stream_capturing": lambda: False,
    "device_count": lambda: 1,
    "current_device": lambda: 0,
    "set_device": lambda device: None,
    "synchronize": lambda device=None: None,
    "device": lambda device: nullcontext(),
    "device_of": lambda tensor: nullcontext(),
    "get_device_name": lambda device=None: CARD.name,
    "get_device_capability": lambda device=None: (CARD.major, CARD.minor),
    "get_device_properties": lambda device=None: CARD,
    "current_stream": lambda device=None: SimpleNamespace(cuda_stream=0, synchronize=lambda: None),
}


def _is_cuda(value: object) -> bool:
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


class _CpuAsCuda(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if name == "__get__" and (asked := getattr(function.__self__, "__name__", "")) in _ANSWERS:
            return _ANSWERS[asked]
        if function is torch.Tensor.cuda:
            return args[0]
        if function is torch.Tensor.get_device:
            return 0
        if function is torch.Tensor.to:
            args = ["cpu" if _is_cuda(value) else value for value in args]
        if _is_cuda(kwargs.get("device")) or isinstance(kwargs.get("device"), int):
            kwargs["device"] = "cpu"
        return function(*args, **kwargs)


@contextmanager
def pretended_gpu() -> Iterator[None]:
    backward = BackwardCFunction.apply

    def pretending_backward(*arguments: Any) -> Any:
        """torch leaves a mode while the mode handles a call, and `backward()` is one call."""
        with _CpuAsCuda():
            return backward(*arguments)

    with (
        patch.multiple(torch.cuda, **_CUDA),
        patch.object(BackwardCFunction, "apply", pretending_backward),
        _CpuAsCuda(),
    ):
        yield
