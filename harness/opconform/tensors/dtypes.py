"""The table of element types. All that the harness knows about a dtype comes from its row."""

import importlib
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from opconform.tensors.containers import Array


@dataclass(frozen=True)
class Dtype:
    kind: Literal["float", "integer", "bool"]
    compute: str
    """The type that a kernel does its arithmetic in."""
    rounding: Literal["exact", "each step", "once"]
    """`once` is for a type that only stores: a result is computed in `compute`, and rounded at the end."""
    has_infinity: bool = False
    saturates: bool = False
    """Whether overflow gives the largest number. If not, it gives an infinity, or NaN if there is none."""
    group: str | None = None
    """The word that names it in a spec along with others. Without one, a spec has to name the type itself."""
    library: str = "numpy"
    """The module that defines it. A worker imports that only once it meets the type."""


DTYPES = {
    "float32": Dtype("float", "float32", "each step", has_infinity=True, group="floats"),
    "float64": Dtype("float", "float64", "each step", has_infinity=True, group="floats"),
    "float16": Dtype("float", "float32", "once", has_infinity=True, group="floats"),
    "bfloat16": Dtype("float", "float32", "once", has_infinity=True, group="floats", library="ml_dtypes"),
    "int32": Dtype("integer", "int32", "exact", group="integers"),
    "int64": Dtype("integer", "int64", "exact", group="integers"),
    "int8": Dtype("integer", "int8", "exact", group="integers"),
    "uint8": Dtype("integer", "uint8", "exact", group="integers"),
    "int16": Dtype("integer", "int16", "exact"),
    "uint16": Dtype("integer", "uint16", "exact"),
    "uint32": Dtype("integer", "uint32", "exact"),
    "uint64": Dtype("integer", "uint64", "exact"),
    "float8_e4m3fn": Dtype("float", "float32", "once", saturates=True, library="ml_dtypes"),
    "float8_e5m2": Dtype("float", "float32", "once", has_infinity=True, library="ml_dtypes"),
    "bool": Dtype("bool", "bool", "exact"),
}
_EXPONENT_BITS = 0x7FF << 52


def dtype_groups() -> dict[str, tuple[str, ...]]:
    """The words that name several types. Only `all_integers` and `float8` grow with the table."""
    words = dict.fromkeys(row.group for row in DTYPES.values() if row.group)
    return {word: tuple(name for name, row in DTYPES.items() if row.group == word) for word in words} | {
        "all_integers": tuple(name for name, row in DTYPES.items() if row.kind == "integer"),
        "float8": tuple(name for name in DTYPES if name.startswith("float8")),
    }


@cache
def dtype_name(dtype: Any) -> str:
    """Cached because `dtype.name` costs microseconds. A foreign byte order gets a name that no spec has."""
    return str(dtype_named(dtype) if isinstance(dtype, str) else np.dtype(dtype))


def dtype_named(name: str) -> np.dtype[Any]:
    """NumPy knows the name of another library's type only after that library has been imported."""
    importlib.import_module(library_of(name))
    return np.dtype(name)


def library_of(name: str) -> str:
    return DTYPES[name].library if name in DTYPES else "numpy"


def row_of(dtype: Any) -> Dtype | None:
    return DTYPES.get(dtype_name(dtype))


def kind_of(dtype: Any) -> str | None:
    """None for a type that is not in the table."""
    return row.kind if (row := row_of(dtype)) else None


def is_float(dtype: Any) -> bool:
    return kind_of(dtype) == "float"


def is_narrow(dtype: Any) -> bool:
    """Whether results are computed in a wider type, and then rounded to this one."""
    return (row := row_of(dtype)) is not None and row.rounding == "once"


def compute_dtype(dtype: Any) -> np.dtype[Any]:
    """The type that arithmetic on `dtype` is done in."""
    return np.dtype(row.compute if (row := row_of(dtype)) else dtype)


@cache
def finfo(dtype: Any) -> Any:
    return importlib.import_module(library_of(dtype_name(dtype))).finfo(np.dtype(dtype))


def integer_range(dtype: Any) -> tuple[int, int]:
    """The least and the greatest value of a type that is not a float."""
    if kind_of(dtype) == "bool":
        return 0, 1
    limits = importlib.import_module(library_of(dtype_name(dtype))).iinfo(dtype)
    return int(limits.min), int(limits.max)


def counts_to(dtype: Any) -> int:
    """The number up to which the type holds every whole number."""
    return int(2 ** (finfo(dtype).nmant + 1)) if is_float(dtype) else integer_range(dtype)[1]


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
    least, greatest = integer_range(dtype)
    return bool(least <= value <= greatest and value == int(value))


def cast(values: Array, dtype: Any) -> Array:
    """`astype` where overflow is meant, with the result that the type's row states."""
    values, row = np.asarray(values), row_of(dtype)
    with np.errstate(all="ignore"):
        if row and row.saturates and values.dtype != dtype:
            largest = float(finfo(dtype).max)
            values = np.asarray(np.clip(values.astype(np.float64), -largest, largest))
        return values.astype(dtype, copy=False)


def shows_overflow(values: Array) -> Array:
    """Where an array of floats holds what its type makes of a number that is too large."""
    row = DTYPES[dtype_name(values.dtype)]
    if row.saturates:
        return np.abs(values) == finfo(values.dtype).max
    return np.isinf(values) if row.has_infinity else np.isnan(values)
