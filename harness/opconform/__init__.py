"""Conformance checks and benchmarks for dense and sparse tensor kernels.

The names exported here are the public interface. Everything else may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from opconform.backend.conventions import Convention
from opconform.backend.plugin import Backend
from opconform.devices.device import Device
from opconform.errors import FallbackWarning, OperatorError, Unavailable, Unsupported
from opconform.formula import bilinear, may_round
from opconform.tensors.containers import Bsr, Coo, Csr, RowSparse

if TYPE_CHECKING:
    from opconform.calling.calls import call, grad
    from opconform.candidates.judge import CandidateJudge
    from opconform.spec.sources import add_specs
    from opconform.testing.benchmarking import Timing, benchmark
    from opconform.testing.evidence import Evidence
    from opconform.testing.one_call import assert_conforms

__all__ = [
    "Backend",
    "Bsr",
    "CandidateJudge",
    "Convention",
    "Coo",
    "Csr",
    "Device",
    "Evidence",
    "FallbackWarning",
    "OperatorError",
    "RowSparse",
    "Timing",
    "Unavailable",
    "Unsupported",
    "add_specs",
    "assert_conforms",
    "benchmark",
    "bilinear",
    "call",
    "grad",
    "may_round",
]

# These need the spec libraries, which a worker's interpreter may not have.
_ON_DEMAND = {
    "CandidateJudge": "opconform.candidates.judge",
    "Evidence": "opconform.testing.evidence",
    "Timing": "opconform.testing.benchmarking",
    "benchmark": "opconform.testing.benchmarking",
    "add_specs": "opconform.spec.sources",
    "assert_conforms": "opconform.testing.one_call",
    "call": "opconform.calling.calls",
    "grad": "opconform.calling.calls",
}


def __getattr__(name: str) -> Any:
    if name in _ON_DEMAND:
        return getattr(importlib.import_module(_ON_DEMAND[name]), name)
    raise AttributeError(f"module 'opconform' has no attribute {name!r}")
