"""Giving Triton a driver where it finds none. With a GPU, Triton is left as it is."""

import importlib
import importlib.util
import os
import sys
from functools import cache
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_SWITCH = "TRITON_INTERPRET"
_was_asked_for = False


def is_asked_for() -> bool:
    """Whether the user has turned on Triton's own switch for the interpreter."""
    return _was_asked_for or os.environ.get(_SWITCH, "").lower() in ("1", "true", "on", "yes", "y")


def install_on_import() -> None:
    """For a worker. A module may ask Triton for its device as soon as it has imported it."""
    sys.meta_path.insert(0, _TritonWatcher())


class _TritonWatcher:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "triton":
            return None
        finders = [finder for finder in sys.meta_path if finder is not self]
        spec = next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)
        if spec is None or spec.loader is None:
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_install(module: ModuleType) -> None:
            global _was_asked_for
            # Under the switch, `triton.jit` would make functions that bypass the driver.
            _was_asked_for = is_asked_for()
            os.environ.pop(_SWITCH, None)
            execute(module)
            if hasattr(module, "knobs"):  # An older Triton must still import, since torch imports it.
                module.knobs.runtime.interpret = False
                _install_fallback()

        loader.exec_module = execute_and_install
        return spec


def _install_fallback() -> None:
    """Triton makes its driver on first use."""
    drivers: Any = importlib.import_module("triton.runtime.driver")
    create_native = drivers._create_driver

    def create() -> Any:
        backends = importlib.import_module("triton.backends").backends.values()
        has_card = any(backend.driver.is_active() for backend in backends)
        return create_native() if has_card and not is_asked_for() else install()

    drivers._create_driver = create


@cache
def install() -> Any:
    """Make the stand-in Triton's driver, for the kernels that are decorated already too."""
    stand_in = importlib.import_module("opconform.devices.triton_emulation.driver").take_over()
    importlib.import_module("triton.runtime.driver").driver.set_active(stand_in)
    return stand_in
