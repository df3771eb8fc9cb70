"""What every ONNX runtime shares: a call becomes a model of one node, which the runtime prepares and runs."""

import importlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opconform import Backend, Unavailable

NAMESPACE = "onnx:"

Array: TypeAlias = Any
Model: TypeAlias = Any
"""An `onnx.ModelProto`."""
Run = Callable[[Sequence[Array]], Sequence[Array]]
"""It takes the inputs of a prepared model, and returns its outputs."""
Prepare = Callable[[Model], Run]


def require(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise Unavailable(f"{module} is not installed: pip install {module}")


def runtime_backend(
    name: str, load: Callable[[], Prepare], needs: Sequence[str] = ("onnx",), **options: Any
) -> Backend:
    """A backend with a kernel for every ONNX operator. `load` imports the runtime."""

    def setup() -> None:
        importlib.import_module(f"{__name__}.kernels").register(backend, load())

    backend = Backend(name, probe=lambda: require(*needs), setup=setup, **options)
    return backend
