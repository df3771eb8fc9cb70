"""What is known of a model's tensors before it runs: their types, their shapes, and the small constants."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import helper, numpy_helper

from opconform.tensors.containers import Array, Shape

MOST_FOLLOWED = 1 << 16
"""The values of a larger constant are never read or computed."""


@dataclass(frozen=True, eq=False)
class Known:
    code: int
    """ONNX's number for the element type."""
    shape: Shape
    value: Array | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def type(self) -> onnx.TypeProto:
        return helper.make_tensor_type_proto(self.code, self.shape)


def of_array(value: Array) -> Known:
    return Known(helper.np_dtype_to_tensor_dtype(value.dtype), value.shape, value)


def of_constant(tensor: onnx.TensorProto, directory: Path) -> Known:
    """A constant whose data is missing or damaged still has its type and its shape."""
    known = Known(tensor.data_type, tuple(tensor.dims))
    if known.size <= MOST_FOLLOWED and known.code != onnx.TensorProto.STRING:
        with suppress(OSError, ValueError, TypeError, KeyError, onnx.checker.ValidationError):
            return of_array(numpy_helper.to_array(tensor, str(directory)))
    return known


def lengths_of(declared: onnx.TypeProto, dims: Mapping[str, int]) -> list[int | str | None] | None:
    """Each axis's length, or else its name. None if it is no tensor, or has no stated rank."""
    if not (declared.tensor_type.elem_type and declared.tensor_type.HasField("shape")):
        return None
    return [
        axis.dim_value
        if axis.HasField("dim_value") and axis.dim_value >= 0
        else dims.get(axis.dim_param, axis.dim_param or None)
        for axis in declared.tensor_type.shape.dim
    ]


def of_type(declared: onnx.TypeProto, dims: Mapping[str, int]) -> Known | None:
    lengths = lengths_of(declared, dims)
    shape = tuple(length for length in lengths or () if isinstance(length, int))
    if lengths is None or len(shape) < len(lengths):
        return None
    return Known(declared.tensor_type.elem_type, shape)
