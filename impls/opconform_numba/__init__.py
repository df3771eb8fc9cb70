"""The backend `numba`: compiled CPU kernels, threaded on large inputs."""

import importlib
import importlib.util

from opconform import Backend, Unavailable

_FAMILIES = ("binary", "identity", "indexing", "linalg", "reduce", "regression", "scalar", "selection")


def _probe() -> None:
    if importlib.util.find_spec("numba") is None:
        raise Unavailable("numba is not installed: pip install numba")


def _register() -> None:
    for family in _FAMILIES:
        importlib.import_module(f"{__name__}.{family}")


backend = Backend("numba", probe=_probe, setup=_register)
