"""The decorators that turn one function into a backend with one kernel."""

from dataclasses import dataclass
from functools import wraps

import numpy as np

from opconform import Backend


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str
    """The kind of fault, or "right"."""
    op: str
    backend: Backend
    size_dependent: bool
    """The fault needs an input of more than four cells, stored or not."""
    source: str
    """The backend as `module:attr`."""
    raises: type[Exception] | None = None
    """The exception that the fault itself causes."""


_NUMPY_TYPES = ["float32", "float64", "float16", "int32", "int64", "int8", "uint8"]
# The positions of the first input with values, and of the indices or the condition.
_VALUES_AND_OTHER = {
    "where": (1, 0),
    "where.backward": (0, 1),
    "take": (0, 1),
    "take.backward": (0, 2),
    "retain": (0, 1),
    "retain.backward": (0, 1),
}

WRONG: dict[str, Entry] = {}
RIGHT: dict[str, Entry] = {}


def wrong(kind, op, *storage, size_dependent=False, raises=None, **claim):
    return lambda function: _enter(WRONG, function, kind, op, storage, size_dependent, claim, raises)


def right(op, *storage, **claim):
    return lambda function: _enter(RIGHT, function, "right", op, storage, False, claim)


def _enter(entries, function, kind, op, storage, size_dependent, claim, raises=None):
    name = function.__name__
    if name in WRONG or name in RIGHT:
        raise ValueError(f"the zoo already has a kernel named {name}")
    backend = Backend(name)
    claim = {**claim, "dtypes": _in_numpy_types(op, claim.get("dtypes"))}
    backend.kernel(op, *storage, **claim)(_like_compiled_code(function))
    entries[name] = Entry(name, kind, op, backend, size_dependent, f"{function.__module__}:{name}", raises)
    return backend


def _in_numpy_types(op, dtypes):
    """The kernels are written for NumPy's own types, so none of their inputs is bfloat16."""
    values, other = _VALUES_AND_OTHER.get(op, (0, None))
    usual = {at: _NUMPY_TYPES for at in (values, other) if at is not None}
    if dtypes is None or isinstance(dtypes, dict):
        return usual | (dtypes or {})
    if any(entry is None or isinstance(entry, list | tuple) for entry in dtypes):
        return usual | {at: entry for at, entry in enumerate(dtypes) if entry is not None}
    return usual | {values: dtypes}


def _like_compiled_code(function):
    """Without NumPy's floating-point warnings, or its habit of giving a scalar for a result with no axes."""

    @wraps(function)
    def kernel(*inputs, **attrs):
        with np.errstate(all="ignore"):
            result = function(*inputs, **attrs)
        return tuple(map(_unscalar, result)) if isinstance(result, tuple) else _unscalar(result)

    return kernel


def _unscalar(result):
    return np.asarray(result) if isinstance(result, np.generic) else result
