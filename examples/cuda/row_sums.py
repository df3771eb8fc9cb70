"""Checking a CUDA kernel of your own, with or without a GPU.

opconform check sum --backend examples/cuda/row_sums.py:emulated
opconform check sum --backend examples/cuda/row_sums.py
"""

from pathlib import Path
from typing import Any

from opconform import Csr
from opconform_cupy import CudaKernel, Gpu, KernelSet

FLOATS = ["float32", "float64"]
ROW_SUMS = CudaKernel(Path(__file__).with_suffix(".cu"), "row_sums", FLOATS, ["int32", "int64"])

kernels = KernelSet()


@kernels.kernel("sum", "csr", dtypes=FLOATS, contiguous=True, when="axis == 1")
def row_sums(gpu: Gpu, data: Csr, **attributes: Any) -> Any:
    rows = data.shape[0]
    sums = gpu.empty(rows, data.dtype)
    gpu.launch(
        ROW_SUMS[data.dtype, data.indptr.dtype], min(rows, 4096), 64, sums, data.data, data.indptr, rows
    )
    return sums


backend = kernels.backend("row-sums")
emulated = kernels.backend("row-sums-emulated", emulated=True)
