"""The backend `numba`: compiled CPU kernels, threaded on large inputs."""

import importlib
import importlib.util
import pkgutil

from opconform import Backend, Unavailable


def _probe() -> None:
    if importlib.util.find_spec("numba") is None:
        raise Unavailable("numba is not installed: pip install numba")


def _register() -> None:
    """A module registers its kernels when it is imported."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


backend = Backend("numba", probe=_probe, setup=_register)
