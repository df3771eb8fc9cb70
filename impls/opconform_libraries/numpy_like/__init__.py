"""What the adapters of SciPy and pydata sparse share, as both libraries follow NumPy's interface."""

import importlib
import importlib.util
import pkgutil
from typing import Any, TypeAlias

from opconform import Unavailable

Array: TypeAlias = Any
"""A NumPy array, or a sparse array of either library."""

FLOATS = ("float32", "float64")
INTEGERS = ("int32", "int64", "int8", "uint8")
NUMBERS = (*FLOATS, *INTEGERS)
"""The types that a sparse array can hold."""
DENSE_FLOATS = (*FLOATS, "float16")
DENSE_NUMBERS = (*NUMBERS, "float16")

NAMESAKES = (
    *("abs", "negative", "sign", "square", "ceil", "floor", "trunc"),
    *("sqrt", "cbrt", "expm1", "log1p", "degrees", "radians"),
    *("sin", "tan", "arcsin", "arctan", "sinh", "tanh", "arcsinh", "arctanh"),
)
"""The operators that keep zero and have a ufunc of their name."""


def require(library: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise Unavailable(f"{library} is not installed: pip install {library}")


def import_kernels(package: str) -> None:
    """A module registers its kernels when it is imported."""
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")
