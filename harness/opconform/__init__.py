"""Conformance checks and benchmarks for dense and sparse tensor kernels.

The names exported here are the public interface. Everything else may change.
"""

from typing import TYPE_CHECKING, Any

from opconform.backend.conventions import Convention
from opconform.backend.device import Device
from opconform.backend.plugin import Backend
from opconform.errors import FallbackWarning, OperatorError, Unavailable, Unsupported
from opconform.formula import bilinear, may_round
from opconform.tensors.containers import Csr, RowSparse

if TYPE_CHECKING:
    from opconform.backend.calls import call, grad

__all__ = [
    "Backend",
    "Convention",
    "Csr",
    "Device",
    "FallbackWarning",
    "OperatorError",
    "RowSparse",
    "Unavailable",
    "Unsupported",
    "bilinear",
    "call",
    "grad",
    "may_round",
]


def __getattr__(name: str) -> Any:
    # These need the spec libraries, which a worker's interpreter may not have.
    if name in ("call", "grad"):
        from opconform.backend import calls

        return getattr(calls, name)
    raise AttributeError(f"module 'opconform' has no attribute {name!r}")
