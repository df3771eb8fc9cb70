"""Judging all of a result but its values: type, shape, invariants and what it stores."""

import numpy as np

from opconform.judge.verdict import Fault
from opconform.spec.expression import TensorInfo
from opconform.tensors.containers import (
    Array,
    Tensor,
    arrays_of,
    block_of,
    is_sparse,
    storage_of,
    with_values,
)
from opconform.tensors.dtypes import dtype_name
from opconform.tensors.entries import places_among, stored_keys
from opconform.tensors.invariants import defect


def require_form(name: str, observed: Tensor | None, info: TensorInfo) -> None:
    if observed is None:
        raise Fault("storage", f"{name} is None, expected a {info.stype} tensor")
    if storage_of(observed) != info.stype:
        raise Fault("storage", f"{name} is {storage_of(observed)}, expected {info.stype}")
    if problem := defect(observed):
        raise Fault("structure", f"{name} is a malformed {info.stype} tensor: {problem}")
    if dtype_name(observed.dtype) != info.dtype:
        raise Fault("storage", f"{name} is {observed.dtype}, expected {info.dtype}")
    if tuple(observed.shape) != info.shape:
        raise Fault("storage", f"{name} has shape {tuple(observed.shape)}, expected {info.shape}")
    if block_of(observed) != info.block:
        raise Fault("storage", f"{name} has blocks of shape {observed.block}, expected {info.block}")


def values_on_pattern(name: str, observed: Tensor, expected: Tensor, may_omit: bool, stores: str) -> Array:
    """Check the stored pattern, and return the values on the expected one, with zeros for omissions."""
    if not is_sparse(expected):
        return observed.to_dense() if is_sparse(observed) else observed
    if all(map(np.array_equal, arrays_of(observed)[1:], arrays_of(expected)[1:])):
        return observed.data
    allowed, stored = stored_keys(expected), stored_keys(observed)
    limit = f"it {'may store only' if may_omit else 'must store exactly'} {stores}"
    places, is_allowed = places_among(stored, allowed)
    if len(extra := np.flatnonzero(~is_allowed)):
        value = f" = {observed.data[extra[0]]}" if observed.data.ndim == 1 and observed.is_matrix else ""
        message = f"{name} stores {_entry(observed, extra[0])}{value}, but {limit} ({len(extra)} extra)"
        raise _pattern_fault(message, observed, extra)
    if not may_omit:
        missing = np.flatnonzero(~places_among(allowed, stored)[1])
        message = f"{name} lacks {_entry(expected, missing[0])}, but {limit} ({len(missing)} missing)"
        raise _pattern_fault(message, expected, missing)
    values = np.zeros(expected.data.shape, observed.dtype)
    values[places] = observed.data
    return values


def _pattern_fault(message: str, tensor: Tensor, entries: Array) -> Fault:
    marks = np.zeros(tensor.data.shape, np.int8)
    marks[entries] = 1
    return Fault("pattern", message, with_values(tensor, marks))


def _entry(tensor: Tensor, position: int) -> str:
    rows, columns = tensor.places()
    return str(tensor.entry_label.format(row=rows[position], column=columns[position]))
