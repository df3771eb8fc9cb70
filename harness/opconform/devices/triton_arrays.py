"""Where a backend with Triton kernels runs: on a GPU if there is one, and else in the interpreter."""

import importlib
from collections.abc import Callable
from typing import Any

from opconform.devices.device import CallDtypes, Device
from opconform.devices.torch_arrays import TorchCpu, TorchCuda
from opconform.devices.triton_emulation import installing
from opconform.devices.triton_emulation.state import INTERPRETER


class TritonEmulated(TorchCpu):
    """torch's CPU tensors, which the kernel takes for a GPU's."""

    name = INTERPRETER
    is_emulated = True

    def running(self, kernel: Callable[[], Any], dtypes: CallDtypes) -> Callable[[], Any]:
        installing.install()
        pretending = importlib.import_module("opconform.devices.triton_emulation.pretending")

        def run() -> Any:
            with pretending.pretended_gpu():
                return kernel()

        return run


def device_for_triton() -> Device:
    torch = TorchCpu()._module
    return TorchCuda() if torch.cuda.is_available() and not installing.is_asked_for() else TritonEmulated()
