"""ONNX's Softmax, LayerNormalization and RMSNormalization."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from opconform_cupy.operators.registry import kernels
from opconform_cupy.primitives.declarations import FLOATS, declare
from opconform_cupy.primitives.destination import as_float
from opconform_cupy.primitives.layout import contiguous, copy_into
from opconform_cupy.primitives.rows import PACKED_OR_NOT, launch_over_rows
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array, compute_dtype

_SOFTMAX = declare("normalizations.cu", "softmax", FLOATS, PACKED_OR_NOT)
_NORMALIZE = declare("normalizations.cu", "normalize", FLOATS, PACKED_OR_NOT)


@kernels.kernel("onnx:Softmax", "dense")
def softmax(gpu: Gpu, x: Array, *, axis: int) -> Array:
    """Any other axis than the last is moved there, which costs a copy each way."""
    rows = contiguous(gpu, x.swapaxes(axis, -1))
    out, length = gpu.empty(rows.shape, x.dtype), rows.shape[-1]
    launch_over_rows(gpu, _SOFTMAX, x.size // max(length, 1), length, (out, rows), out, rows)
    return contiguous(gpu, out.swapaxes(axis, -1))


@kernels.kernel("onnx:LayerNormalization", "dense...")
def layer_normalization(
    gpu: Gpu,
    x: Array,
    scale: Array,
    bias: Array | None,
    *,
    axis: int,
    epsilon: float,
    stash_type: str,
    outputs: Collection[str],
) -> tuple[Array | None, ...]:
    axis %= x.ndim
    shape = (*x.shape[:axis], *[1] * (x.ndim - axis))
    statistics = [
        gpu.empty(shape, compute_dtype(x.dtype)) if name in outputs else None
        for name in ("Mean", "InvStdDev")
    ]
    y = _normalized(gpu, x, scale, bias, axis, epsilon, *statistics, centers=True)
    return y, *(None if one is None else as_float(gpu, one, np.dtype(stash_type)) for one in statistics)


@kernels.kernel("onnx:RMSNormalization", "dense", "dense")
def rms_normalization(
    gpu: Gpu, x: Array, scale: Array, *, axis: int, epsilon: float, stash_type: str
) -> Array:
    """The result has the type of the scale. Tensors of two types are first brought to one that holds both."""
    common = x.dtype if x.dtype == scale.dtype else np.dtype("float32")
    if "float64" in (x.dtype, scale.dtype, stash_type):
        common = np.dtype("float64")
    operands = as_float(gpu, x, common), as_float(gpu, scale, common)
    y = _normalized(gpu, *operands, None, axis % x.ndim, epsilon, None, None, centers=False)
    return as_float(gpu, y, scale.dtype)


def _normalized(
    gpu: Gpu,
    x: Array,
    scale: Array,
    bias: Array | None,
    axis: int,
    epsilon: float,
    *statistics: Any,
    centers: bool,
) -> Array:
    x, y = contiguous(gpu, x), gpu.empty(x.shape, x.dtype)
    rows, length = math.prod(x.shape[:axis]), math.prod(x.shape[axis:])
    scale, scale_step = _by_rows(gpu, scale, x.shape, axis)
    bias, bias_step = (None, 0) if bias is None else _by_rows(gpu, bias, x.shape, axis)
    arguments = y, *statistics, x, scale, scale_step, bias, bias_step, centers, epsilon
    launch_over_rows(gpu, _NORMALIZE, rows, length, (y, x, scale, bias), *arguments)
    return y


def _by_rows(gpu: Gpu, array: Array, shape: tuple[int, ...], axis: int) -> tuple[Array, int]:
    """An array broadcast to one row, or to every row if they differ, and the step from row to row."""
    padded = (1,) * (len(shape) - array.ndim) + array.shape
    is_shared = math.prod(padded[:axis]) == 1
    wanted = padded[:axis] + shape[axis:] if is_shared else shape
    if padded != wanted:
        array = copy_into(gpu, gpu.empty(wanted, array.dtype), array[(None,) * (len(shape) - array.ndim)])
    return contiguous(gpu, array), 0 if is_shared else math.prod(shape[axis:])
