"""The element types that specs may name."""

import importlib
from functools import cache
from typing import Any

import numpy as np

from opconform.tensors.containers import Array

FLOATS = ("float32", "float64", "float16", "bfloat16")
INTEGERS = ("int32", "int64", "int8", "uint8")
DTYPES = FLOATS + INTEGERS
GROUPS = {"floats": FLOATS, "integers": INTEGERS}
TENSOR_DTYPES = (*DTYPES, "bool")
"""A mask is a tensor of its own fixed type. No operator has bool for the type of its values."""
_EXPONENT_BITS = 0x7FF << 52


@cache
def dtype_name(dtype: Any) -> str:
    """Cached because `dtype.name` costs microseconds. A foreign byte order gets a name that no spec has."""
    return str(dtype_named(dtype) if isinstance(dtype, str) else np.dtype(dtype))


def dtype_named(name: str) -> np.dtype[Any]:
    """NumPy learns of bfloat16 from ml_dtypes. A worker only needs that once it meets one."""
    if name == "bfloat16":
        importlib.import_module("ml_dtypes")
    return np.dtype(name)


@cache
def finfo(dtype: Any) -> Any:
    limits = importlib.import_module("ml_dtypes").finfo if dtype_name(dtype) == "bfloat16" else np.finfo
    return limits(np.dtype(dtype))


def is_float(dtype: Any) -> bool:
    return dtype_name(dtype) in FLOATS


def compute_dtype(dtype: Any) -> np.dtype[Any]:
    """The type that arithmetic on `dtype` is done in."""
    dtype = np.dtype(dtype)
    return np.dtype(np.float32) if is_float(dtype) and dtype.itemsize == 2 else dtype


def spacing(values: Array, dtype: Any) -> Array:
    """The distance between neighbouring numbers of `dtype` at each of these wider values."""
    limits, values = finfo(dtype), np.asarray(values)
    if values.dtype == np.float64:
        power_of_two = (values.view(np.int64) & _EXPONENT_BITS).view(np.float64)
        return np.maximum(power_of_two, float(limits.smallest_normal)) * float(limits.eps)
    exponent = np.where(values == 0, limits.minexp, np.frexp(values)[1] - 1)
    return np.ldexp(values.dtype.type(1), np.maximum(exponent, limits.minexp) - limits.nmant)


def fits(value: float, dtype: Any) -> bool:
    """Whether `value` can be used in arithmetic of type `dtype`: for integers, only exactly."""
    if is_float(dtype):
        return True
    if dtype_name(dtype) == "bool":
        return value in (0, 1)
    limits = np.iinfo(dtype)
    return bool(limits.min <= value <= limits.max and value == int(value))


def cast(values: Array, dtype: Any) -> Array:
    """`astype` where overflow to infinity is meant."""
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(dtype, copy=False)
