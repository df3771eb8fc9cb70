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


WRONG: dict[str, Entry] = {}
RIGHT: dict[str, Entry] = {}


def wrong(kind, op, *storage, size_dependent=False, **claim):
    return lambda function: _enter(WRONG, function, kind, op, storage, size_dependent, claim)


def right(op, *storage, **claim):
    return lambda function: _enter(RIGHT, function, "right", op, storage, False, claim)


def _enter(entries, function, kind, op, storage, size_dependent, claim):
    name = function.__name__
    if name in WRONG or name in RIGHT:
        raise ValueError(f"the zoo already has a kernel named {name}")
    backend = Backend(name)
    backend.kernel(op, *storage, **claim)(_like_compiled_code(function))
    entries[name] = Entry(name, kind, op, backend, size_dependent, f"{function.__module__}:{name}")
    return backend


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
