"""The backends `cupy` and `cupy-emulated`, and the interface for checking other CUDA kernels the same way.

The names exported here are the public interface. docs/gpu.md explains them.
"""

import importlib

from opconform.devices.cupy_arrays import CupyDevice
from opconform_cupy.runtime.cuda_kernel import CudaKernel
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.kernel_set import KernelSet

__all__ = ["CudaKernel", "CupyDevice", "Gpu", "KernelSet", "backend", "emulated_backend"]

_kernels = KernelSet(load=lambda: importlib.import_module(f"{__name__}.operators").kernels)

backend = _kernels.backend("cupy")
emulated_backend = _kernels.backend("cupy-emulated", emulated=True)
