"""MXNet 1.9.1, through `mxnet.nd` and autograd. It needs NumPy 1.23, and so its own interpreter."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from opconform import Backend, Unavailable
from opconform_libraries.mxnet.conventions import CONVENTIONS

_FAMILIES = ("unary", "binary", "indexing", "layers", "optimizer")


def _probe() -> None:
    if find_spec("mxnet") is None:
        raise Unavailable(
            "MXNet is not installed. It needs an interpreter of its own, with pip install mxnet==1.9.1 "
            "numpy==1.23.5, which `python` under [tool.opconform.backend.mxnet] names"
        )


def _setup() -> None:
    for family in _FAMILIES:
        import_module(f"{__name__}.{family}")


def _wrap(tensor: Any) -> Any:
    return import_module(f"{__name__}.tensors").wrap(tensor)


def _unwrap(array: Any) -> Any:
    return import_module(f"{__name__}.tensors").unwrap(array)


backend = Backend(
    "mxnet",
    probe=_probe,
    setup=_setup,
    wrap=_wrap,
    unwrap=_unwrap,
    conventions=CONVENTIONS,
    known_failures="known.yaml",
)
