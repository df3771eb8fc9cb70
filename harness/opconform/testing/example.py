"""What an example of a call says about the inputs: their types, shapes and scale."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from opconform.errors import InputError
from opconform.spec.consistency import RESERVED
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import DTYPES, dtype_name, is_float, kind_of

_ORDINARY_REACH = 2
"""Drawn values may be this many times as large as the example's largest."""


@dataclass(frozen=True)
class Example:
    arguments: dict[str, Any]
    """By name, in the order of the call. What is no array is passed as it is in every case."""

    @staticmethod
    def of(given: Any, reference: Callable[..., Any], names: list[str] | None) -> "Example":
        """`names` are those of the arrays, if the caller has given them."""
        if isinstance(given, Mapping):
            arguments = dict(given)
        else:
            values = list(given) if isinstance(given, tuple | list) else [given]
            arguments = dict(zip(_names(reference, values, names), values, strict=True))
        for name, value in arguments.items():
            if isinstance(value, np.ndarray) and dtype_name(value.dtype) not in DTYPES:
                raise InputError(f"the example's {name} is {value.dtype}; use one of {', '.join(DTYPES)}")
            if not isinstance(value, np.ndarray | np.generic) and hasattr(value, "__dlpack__"):
                raise InputError(f"the example's {name} is a {type(value).__name__}; give a NumPy array")
        example = Example(arguments)
        if not example.arrays or (names is not None and names != list(example.arrays)):
            wanted = f"an array for each of {', '.join(names)}" if names else "at least one NumPy array"
            raise InputError(f"the example needs {wanted}")
        return example

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: np.asarray(x) for name, x in self.arguments.items() if isinstance(x, np.ndarray)}

    @property
    def dtype(self) -> str:
        """The type of the values: that of the largest array of floats."""
        arrays = self.arrays.values()
        return dtype_name(
            max(arrays, key=lambda x: (is_float(x.dtype), kind_of(x.dtype) == "integer", x.size)).dtype
        )

    def described(self, name: str, given: Any) -> dict[str, Any]:
        """An entry of `inputs`: what the caller has given, with the rest from the example."""
        array = self.arrays[name]
        own = (
            dict(given) if isinstance(given, Mapping) else {"shape": array.shape if given is None else given}
        )
        found: dict[str, Any] = {"shape": array.shape}
        if dtype_name(array.dtype) != self.dtype:
            found["dtype"] = dtype_name(array.dtype)
        if array.dtype.kind in "iu" and array.size and "dtype" in found and "index_into" not in own:
            # Wide integers mostly index something, and a few negative ones among them are sentinels.
            is_index = array.itemsize >= 4 and len(np.unique(array[array < 0])) <= 1 and array.max() >= 0
            if is_index and array[array >= 0].min() == 0:
                found["index_into"] = str(int(array.max()) + 1)
            else:
                found["domain"] = (
                    int(array[array >= 0].min() if is_index else array.min()),
                    int(array.max()) + 1,
                )
        return found | own

    @property
    def scales(self) -> dict[str, float]:
        """The root mean square of each array of floats, masks aside. One of zeros has no scale to give."""
        sizes = {name: float(np.sqrt(np.mean(x**2))) for name, x in self._finite().items() if x.size}
        return {name: size for name, size in sizes.items() if size}

    @property
    def reach(self) -> float:
        return _ORDINARY_REACH * max(
            (float(np.abs(x).max(initial=0)) for x in self._finite().values()), default=0
        )

    def _finite(self) -> dict[str, Array]:
        floats = {name: x.astype(np.float64) for name, x in self.arrays.items() if is_float(x.dtype)}
        return {name: x[np.abs(x) < 1e8] for name, x in floats.items()}

    @property
    def offsets(self) -> dict[str, Array]:
        """Sorted integers, such as where each sequence starts. Drawn ones would not be a valid call."""
        return {
            name: x
            for name, x in self.arrays.items()
            if x.dtype.kind == "i" and x.ndim == 1 and x.size > 2 and (np.diff(x) >= 0).all() and x[0] == 0
        }

    def bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function of the arrays alone."""
        constants = {at: x for at, x in enumerate(self.arguments.values()) if not isinstance(x, np.ndarray)}
        if not constants:
            return function
        call = partial(_with_constants, function, constants)
        vars(call)["__name__"] = getattr(function, "__name__", "")
        return call


def _with_constants(
    function: Callable[..., Any], constants: dict[int, Any], /, *arrays: Any, **attrs: Any
) -> Any:
    arguments = list(arrays)
    for at, value in constants.items():
        arguments.insert(at, value)
    return function(*arguments, **attrs)


def _names(reference: Callable[..., Any], values: list[Any], given: list[str] | None) -> list[str]:
    """The caller's names for the arrays, or else the reference's own."""
    if given is not None and len(given) == sum(isinstance(x, np.ndarray) for x in values):
        remaining = iter(given)
        return [next(remaining) if isinstance(x, np.ndarray) else f"_{at}" for at, x in enumerate(values)]
    try:
        parameters = inspect.signature(reference).parameters.values()
    except ValueError:  # A built-in function may have no signature.
        return [f"input{at}" for at in range(len(values))]
    own = [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    names = [*own, *(f"input{at}" for at in range(len(own), len(values)))][: len(values)]
    return [name + "_" * (name in RESERVED or name == "output") for name in names]
