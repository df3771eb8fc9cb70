"""The arrays of any library on the CPU that speaks DLPack. They are taken to be immutable."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from opconform.devices.device import CallDtypes, ImmutableDevice
from opconform.errors import Unsupported
from opconform.tensors.containers import Array, arrays_of


class DlpackDevice(ImmutableDevice):
    """`namespace` is a module with `from_dlpack`, as the array API standard describes it."""

    on_host = True

    def __init__(self, namespace: ModuleType) -> None:
        self.library, self._from_dlpack = namespace.__name__, namespace.from_dlpack

    def probe(self) -> None:
        """Its module is here already."""

    def upload(self, array: np.ndarray[Any, Any]) -> Array:
        return self.adopt(np.array(array, order="C"))

    def adopt(self, array: np.ndarray[Any, Any]) -> Array:
        try:
            adopted = self._from_dlpack(array)
            became = np.from_dlpack(adopted).dtype
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Unsupported(f"{array.dtype} does not reach {self.library} by DLPack ({error})") from None
        if became != array.dtype:
            raise Unsupported(f"{self.library} turns {array.dtype} into {became}")
        return adopted

    def download(self, array: Array) -> np.ndarray[Any, Any]:
        if not hasattr(array, "__dlpack__"):
            raise TypeError(f"a {type(array).__module__}.{type(array).__name__} has no __dlpack__")
        return np.from_dlpack(array)

    def running(self, kernel: Callable[[], Any], dtypes: CallDtypes) -> Callable[[], Any]:
        def run() -> Any:
            returned = kernel()
            # A lazy library does its work when the result is exported.
            for tensor in returned if isinstance(returned, tuple | list) else (returned,):
                for array in arrays_of(tensor):
                    if hasattr(array, "__dlpack__"):
                        np.from_dlpack(array)
            return returned

        return run
