"""Kernels that test the checker: each wrong one has one fault, and each right one is unusual.

They were written from the specs alone, without sight of the case generator or the judge. Keep it that way:
when the checker misses a wrong kernel or rejects a right one, mend the checker.

The kernels in `crash` and `memory` can kill, hang or corrupt the process that calls them.
"""

from zoo import (
    aliasing,
    crash,
    empty,
    encoding,
    error,
    formula,
    index,
    memory,
    non_finite,
    precision,
    race,
    request,
    right_arithmetic,
    right_interface,
    right_sparse,
    right_unusual,
    right_unusual_arithmetic,
    size,
    state,
    storage,
    stride,
    structure,
    subtle_buffers,
    subtle_shortcuts,
    subtle_tiles,
    subtle_types,
    timing,
)
from zoo.registry import RIGHT, WRONG, Entry

__all__ = [
    "RIGHT",
    "WRONG",
    "Entry",
    "aliasing",
    "crash",
    "empty",
    "encoding",
    "error",
    "formula",
    "index",
    "memory",
    "non_finite",
    "precision",
    "race",
    "request",
    "right_arithmetic",
    "right_interface",
    "right_sparse",
    "right_unusual",
    "right_unusual_arithmetic",
    "size",
    "state",
    "storage",
    "stride",
    "structure",
    "subtle_buffers",
    "subtle_shortcuts",
    "subtle_tiles",
    "subtle_types",
    "timing",
]
