"""The types that a kernel's parameters may have, and how an argument of each is checked and packed."""

import ctypes
import importlib
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from opconform import Csr, RowSparse

Array: TypeAlias = Any
"""A `cupy.ndarray` or an `EmulatedArray`. Host code may use only what the latter has."""
DType: TypeAlias = np.dtype[Any]
Address: TypeAlias = Callable[[Array], int]
Fields: TypeAlias = Sequence[int | float]

C_TYPES = {
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "uint64": "unsigned long long",
    "bool": "bool",
}
_DTYPES = {c_type: name for name, c_type in C_TYPES.items()} | {
    "half": "float16",
    "unsigned int": "uint32",
    "size_t": "uint64",
    "Size": "int64",
}
_WIDENED = {"float16": "float32", "bfloat16": "float32", "int8": "int32", "uint8": "int32"}
_INDEX_WIDTHS = {np.dtype(np.int32): 0, np.dtype(np.int64): 1}
MAX_RANK = 8


@cache
def compute_dtype(dtype: DType) -> DType:
    """What `Compute<T>` is in the .cu files."""
    return np.dtype(_WIDENED.get(dtype.name, dtype))


@dataclass(frozen=True)
class Parameter:
    name: str
    c_type: str
    """With the template's arguments filled in."""
    layout: str
    """In the notation of `struct`."""
    fields: Callable[[Address, Any], Fields]
    """Raises TypeError or ValueError for an argument that does not fit."""


@dataclass(frozen=True)
class Walk:
    """A copy between two views. Each axis, innermost first, is a length and the two strides in bytes."""

    target: Array
    source: Array
    axes: Sequence[tuple[int, int, int]]


def parameter(written: str, name: str, template: Mapping[str, str]) -> Parameter:
    c_type = re.sub(r"\w+", lambda word: template.get(word[0], word[0]), written)
    bare = " ".join(re.sub(r"\bconst\b", "", c_type).split())
    element = bare.removesuffix("*").strip()
    if bare in _STRUCTS:
        return Parameter(name, c_type, *_STRUCTS[bare])
    if bare.endswith("*"):
        return Parameter(name, c_type, "Q", partial(_pointer, None if element == "void" else _dtype(element)))
    dtype = _dtype(element)
    if dtype.kind == "b":
        return Parameter(name, c_type, "?", _flag)
    if dtype.kind == "f":
        return Parameter(name, c_type, dtype.char, partial(_real, dtype))
    code = "bh i   q"[dtype.itemsize - 1]
    limits = range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)
    return Parameter(name, c_type, code.upper() if dtype.kind == "u" else code, partial(_integer, limits))


def _dtype(c_type: str) -> DType:
    if match := re.fullmatch(r"Compute<(.*)>", c_type):
        return compute_dtype(_dtype(match[1]))
    if c_type not in _DTYPES:
        raise TypeError(f"a kernel cannot take `{c_type}`; it can take {', '.join(_DTYPES)} and pointers")
    if _DTYPES[c_type] == "bfloat16":
        importlib.import_module("ml_dtypes")  # It teaches NumPy the name.
    return np.dtype(_DTYPES[c_type])


def _pointer(dtype: DType | None, address: Address, array: Array | None) -> Fields:
    if array is None:
        return (0,)
    pointer = address(array)
    if dtype is not None and array.dtype != dtype:
        raise TypeError(f"the array is {array.dtype}, not {dtype}")
    if not array.flags.c_contiguous:
        raise ValueError("the array is strided, and a pointer has no strides")
    return (pointer,)


def _flag(address: Address, value: Any) -> Fields:
    if not isinstance(value, bool):
        raise TypeError(f"{value!r} is not a bool")
    return (value,)


def _integer(limits: range, address: Address, value: Any) -> Fields:
    if operator.index(value) not in limits:
        raise ValueError(f"{value} is out of range")
    return (value,)


def _real(dtype: DType, address: Address, value: Any) -> Fields:
    if not isinstance(value, float | int | Real):
        raise TypeError(f"a {type(value).__name__} is not a number")
    # `struct` refuses a number that should round to infinity.
    if dtype.itemsize == 2 and abs(float(value)) >= 65520:
        return (math.copysign(math.inf, value),)
    return (ctypes.c_float(float(value)).value if dtype.itemsize == 4 else float(value),)


def _divisor(address: Address, value: Any) -> Fields:
    """The reciprocal is Granlund and Montgomery's. Nothing is divided by a length of 0."""
    value = operator.index(value)
    if not 0 < value < 2**31:
        return value, 0, 0
    shift = (value - 1).bit_length()
    return value, ((2**shift - value) << 32) // value + 1, shift


def _indices(address: Address, array: Array | None) -> Fields:
    (pointer,) = _pointer(None, address, array)
    if array is not None and array.dtype not in _INDEX_WIDTHS:
        raise TypeError(f"the array is {array.dtype}, not int32 or int64")
    return pointer, array is not None and _INDEX_WIDTHS[array.dtype]


def _pattern(address: Address, tensor: Any) -> Fields:
    if not isinstance(tensor, Csr | RowSparse):
        raise TypeError(f"a {type(tensor).__name__} is not a Csr or a RowSparse")
    indptr, rows = (tensor.indptr, tensor.shape[0]) if isinstance(tensor, Csr) else (None, 1)
    arrays = (*_indices(address, tensor.indices), *_indices(address, indptr))
    return *arrays, rows, tensor.indices.size, *_divisor(address, math.prod(tensor.shape[1:]))


def _truth(address: Address, array: Array) -> Fields:
    (pointer,) = _pointer(None, address, array)
    bits = 8 * array.itemsize - (array.dtype.kind not in "biu")
    return pointer, 2**bits - 1, array.itemsize


def _walk(address: Address, walk: Any) -> Fields:
    if not isinstance(walk, Walk) or len(walk.axes) > MAX_RANK:
        raise TypeError(f"it takes a Walk of at most {MAX_RANK} axes")
    fields: list[int | float] = [address(walk.target), address(walk.source), len(walk.axes)]
    for length, *strides in walk.axes:
        fields += (*_divisor(address, length), *strides)
    return fields + [0] * 5 * (MAX_RANK - len(walk.axes))


# The structs of the .cu files. The emulator's build checks that their sizes agree.
_STRUCTS: dict[str, tuple[str, Callable[[Address, Any], Fields]]] = {
    "Divisor": ("qII", _divisor),
    "Indices": ("Qq", _indices),
    "Pattern": ("QqQqqqqII", _pattern),
    "Truth": ("QQq", _truth),
    "Walk": ("QQq" + "qIIqq" * MAX_RANK, _walk),
}
