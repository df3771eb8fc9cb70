"""A `__global__` function, and the instantiations of it that may be launched."""

import ctypes
import os
import struct
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, product
from pathlib import Path
from typing import Any

import numpy as np

from opconform_cupy.runtime.parameters import C_TYPES, Address, Parameter, parameter
from opconform_cupy.runtime.source import signature_of

# Starting a compiler costs as much as a few instantiations, and a check soon wants the other dtypes.
_BATCH = 8


class CudaKernel:
    """A kernel in a .cu file, with one list of choices for each template parameter.

    A choice is a dtype's name or C++ text. Only these combinations can be launched, so compiling
    `batches` compiles all that ever runs.
    """

    def __init__(self, path: str | os.PathLike[str], name: str, *choices: Iterable[str | int]) -> None:
        self.path = Path(path).resolve()
        self.name = name
        self.instances = {key: Instance(self, key) for key in product(*(map(str, c) for c in choices))}
        self._found: dict[Any, Instance] = {}

    def __getitem__(self, arguments: Any) -> "Instance":
        """The instantiation for these template arguments, which may be NumPy dtypes."""
        if arguments not in self._found:
            key = tuple(map(str, arguments if isinstance(arguments, tuple) else (arguments,)))
            if key not in self.instances:
                raise TypeError(f"{self.name}<{', '.join(key)}> is not among its declared instantiations")
            self._found[arguments] = self.instances[key]
        return self._found[arguments]

    @cached_property
    def batches(self) -> list[list["Instance"]]:
        """The instantiations that are compiled together."""
        instances = list(self.instances.values())
        return [instances[first : first + _BATCH] for first in range(0, len(instances), _BATCH)]


class Instance:
    def __init__(self, kernel: CudaKernel, key: Sequence[str]) -> None:
        self.kernel = kernel
        self._arguments = [C_TYPES.get(choice, choice) for choice in key]
        self.expression = kernel.name + (f"<{', '.join(self._arguments)}>" if key else "")

    @property
    def batch(self) -> list["Instance"]:
        return next(batch for batch in self.kernel.batches if self in batch)

    @cached_property
    def parameters(self) -> list[Parameter]:
        signature = signature_of(self.kernel.path, self.kernel.name)
        if len(signature.template) != len(self._arguments):
            raise TypeError(
                f"{self.expression}: the template's parameters are <{', '.join(signature.template)}>"
            )
        template = dict(zip(signature.template, self._arguments, strict=True))
        return [parameter(written, name, template) for written, name in signature.parameters]

    @cached_property
    def _buffers(self) -> tuple[struct.Struct, Any, "ctypes.Array[ctypes.c_void_p]"]:
        sizes = [struct.calcsize("=" + p.layout) for p in self.parameters]
        padded = (f"{p.layout}{-size % 8}x" for p, size in zip(self.parameters, sizes, strict=True))
        layout = struct.Struct("=" + "".join(padded))
        values = np.zeros(layout.size // 8, np.uint64)
        offsets = list(accumulate((size + -size % 8 for size in sizes), initial=0))[:-1]
        return layout, values, (ctypes.c_void_p * len(sizes))(*(values.ctypes.data + at for at in offsets))

    def pack(self, address: Address, arguments: Sequence[Any]) -> int:
        """Check the arguments. Returns the `void**` that a launch takes, which lasts until the next call."""
        if len(arguments) != len(self.parameters):
            wanted = f"{len(self.parameters)} arguments ({', '.join(p.name for p in self.parameters)})"
            raise TypeError(f"{self.expression} takes {wanted}, not {len(arguments)}")
        fields: list[int | float] = []
        for declared, argument in zip(self.parameters, arguments, strict=True):
            try:
                fields += declared.fields(address, argument)
            except (TypeError, ValueError) as error:
                raise type(error)(
                    f"{self.expression}, `{declared.c_type} {declared.name}`: {error}"
                ) from None
        layout, values, pointers = self._buffers
        layout.pack_into(values, 0, *fields)
        return ctypes.addressof(pointers)
