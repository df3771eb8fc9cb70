"""Any module or class with ONNX's standard backend interface, that of `onnx.backend.base.Backend`."""

from typing import Any

from opconform import Backend, Unavailable, Unsupported
from opconform_libraries.onnx import Model, Prepare, Run, runtime_backend

_DEVICES = ("CPU", "CUDA")


def adapt(runtime: Any, name: str) -> Backend | None:
    """None if it does not have the interface."""
    if not callable(getattr(runtime, "prepare", None)):
        return None

    def load() -> Prepare:
        supports = getattr(runtime, "supports_device", lambda device: True)
        device = next(filter(supports, _DEVICES), None)
        if device is None:
            raise Unavailable(f"its supports_device refuses both {' and '.join(_DEVICES)}")

        def prepare(model: Model) -> Run:
            if hasattr(runtime, "is_compatible") and not runtime.is_compatible(model, device):
                raise Unsupported("its is_compatible refuses the model")
            run: Run = runtime.prepare(model, device).run
            return run

        return prepare

    return runtime_backend(name, load)
