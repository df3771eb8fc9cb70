"""Host code written once, and offered as a backend on a GPU or on the emulator."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, TypeVar

from opconform import Backend
from opconform_cupy.runtime.emulated import EmulatedGpu
from opconform_cupy.runtime.real import RealGpu

Function = TypeVar("Function", bound=Callable[..., Any])
_Entry = tuple[Callable[..., Any], tuple[str, ...], dict[str, Any]]


class KernelSet:
    """Kernels that take a `Gpu` before their inputs. `load` gives more of them on first use."""

    def __init__(self, load: "Callable[[], KernelSet] | None" = None) -> None:
        self._load = load
        self._entries: list[_Entry] = []

    def kernel(self, op: str, *storage: str, **claim: Any) -> Callable[[Function], Function]:
        """As `Backend.kernel`."""

        def register(function: Function) -> Function:
            self._entries.append((function, (op, *storage), claim))
            return function

        return register

    @property
    def operators(self) -> list[str]:
        """The operators that it has a kernel for, in either direction."""
        return sorted({served[0].removesuffix(".backward") for _, served, _ in self._all_entries()})

    def _all_entries(self) -> list[_Entry]:
        return self._entries + (self._load()._entries if self._load else [])

    def backend(self, name: str, *, emulated: bool = False, **options: Any) -> Backend:
        """A backend with these kernels. Other options go to `Backend`."""
        gpu = EmulatedGpu() if emulated else RealGpu()

        def setup() -> None:
            gpu.open()
            for function, served, claim in self._all_entries():
                backend.kernel(*served, **claim)(update_wrapper(partial(function, gpu), function))

        backend = Backend(name, device=gpu, emulated=emulated, probe=gpu.probe, setup=setup, **options)
        return backend
