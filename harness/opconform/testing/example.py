"""What an example of a call says about the inputs: their library, types, shapes and scale."""

import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from opconform.devices.libraries import backend_options_for, to_host
from opconform.errors import InputError
from opconform.spec.consistency import RESERVED
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import DTYPES, dtype_name, is_float, kind_of
from opconform.testing.arguments import Arguments, Function, Slot, mapped, positional_names, signature_of

_ORDINARY_REACH = 2
"""Drawn values may be this many times as large as the example's largest."""


@dataclass(frozen=True)
class Example:
    arrays: dict[str, Array]
    """On the host, by name, in the order of the call."""
    given: Arguments
    """What is no array is passed as it is in every case."""
    options: dict[str, Any]
    """The `arrays` and `device` of a backend that takes such arrays."""
    differentiable: tuple[str, ...]
    """The arrays that require a gradient."""

    @staticmethod
    def of(given: Any, reference: Function, names: Sequence[str] | None) -> "Example":
        """`names` are those that the caller has used for the arrays, or for some of them."""
        found: dict[tuple[Any, ...], Any] = {}

        def slot(path: tuple[Any, ...], value: Any) -> Any:
            if backend_options_for(value) is None:
                return value
            found[path] = value
            return Slot(len(found) - 1)

        if isinstance(given, Mapping):
            arguments = Arguments((), mapped(slot, dict(given)))
        else:
            arguments = Arguments(mapped(slot, tuple(given) if isinstance(given, tuple | list) else (given,)))
        own = _names(list(found), positional_names(reference))
        if names is not None and len(names) == len(own) and not isinstance(given, Mapping):
            own = own if set(names) == set(own) else list(names)
        if not own or not set(names or ()) <= set(own):
            wanted = f"an array for each of {', '.join(names)}" if names else "at least one array"
            raise InputError(f"the example needs {wanted}" + f", and has {', '.join(own)}" * bool(own))
        arrays = dict(zip(own, found.values(), strict=True))
        differentiable = tuple(name for name, x in arrays.items() if getattr(x, "requires_grad", False))
        options = _options(arrays)
        return Example(
            {name: on_host(name, x) for name, x in arrays.items()}, arguments, options, differentiable
        )

    @property
    def dtype(self) -> str:
        """The type of the values: that of the largest array of floats."""
        arrays = self.arrays.values()
        return dtype_name(
            max(arrays, key=lambda x: (is_float(x.dtype), kind_of(x.dtype) == "integer", x.size)).dtype
        )

    def described(self, name: str, given: Any, dtype: str | None = None) -> dict[str, Any]:
        """An entry of `inputs`: what the caller has given, with the rest from the example. `dtype` is T."""
        array = self.arrays[name]
        own = (
            dict(given) if isinstance(given, Mapping) else {"shape": array.shape if given is None else given}
        )
        found: dict[str, Any] = {"shape": array.shape}
        if dtype_name(array.dtype) != (dtype or self.dtype):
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

    def arguments_for(self, function: Function, reference: Function) -> Arguments:
        """Named arguments go by keyword to a function that knows them all, and else as to the reference."""
        named = self.given.keywords
        if not named or _takes_keywords(function, named):
            return self.given
        count, signature = len(named), signature_of(reference)
        if signature is None:
            count -= len(list(takewhile(lambda x: not isinstance(x, Slot), reversed(named.values()))))
        elif _takes_keywords(reference, named):
            pairs = zip(named, positional_names(reference), strict=False)
            count = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        items = list(named.items())
        return Arguments(tuple(value for _, value in items[:count]), dict(items[count:]))


def on_host(name: str, array: Any) -> Array:
    dtype = str(array.dtype).rpartition(".")[2]
    if dtype not in DTYPES:
        raise InputError(f"the example's {name} is {dtype}; use one of {', '.join(DTYPES)}")
    return to_host(array)


def input_name(words: Sequence[Any], taken: Collection[str]) -> str:
    """A name that a spec can use, and that is none of those which it gives to outputs and gradients."""
    name = re.sub(r"\W", "_", "_".join(map(str, words)), flags=re.ASCII).lstrip("_") or "input"
    name = f"layer{name}" if name[0].isdigit() else name
    while name in (*taken, *RESERVED) or keyword.iskeyword(name) or re.fullmatch(r"output\d*(_grad)?", name):
        name += "_"
    return name


def _names(paths: Sequence[tuple[Any, ...]], positional: Sequence[str]) -> list[str]:
    names: list[str] = []
    for first, *rest in paths:
        if isinstance(first, int):
            first = positional[first] if first < len(positional) else f"input{first}"
        names.append(input_name([first, *rest], names))
    return names


def _options(arrays: Mapping[str, Any]) -> dict[str, Any]:
    (first, options), *others = ((name, backend_options_for(x) or {}) for name, x in arrays.items())
    for name, own in others:
        if own != options:
            raise InputError(f"the example's {first} and {name} differ in their library or their device")
    return options


def _takes_keywords(function: Function, names: Collection[str]) -> bool:
    if (signature := signature_of(function)) is None:
        return False
    # A wrapper that takes anything may hand it on to a function that takes no keywords.
    if any(one.kind is one.VAR_POSITIONAL for one in signature.parameters.values()):
        return False
    try:
        bound = signature.bind_partial(**dict.fromkeys(names))
    except TypeError:
        return False
    return not positional_names(function) or any(name in bound.arguments for name in names)
