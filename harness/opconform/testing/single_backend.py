"""The backend that holds the kernel of one call. Its worker imports this, so this imports little."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from opconform.backend.plugin import Backend
from opconform.errors import suggestion

Kernel = Callable[..., Any]


@dataclass(frozen=True)
class ServedOperator:
    """One operator that the kernel serves, in the words of `Backend.kernel`."""

    op: str
    kernel: Kernel
    storage: Sequence[str]
    options: dict[str, Any]


def require_known_keywords(caller: Callable[..., Any], keywords: Iterable[str]) -> None:
    """The caller hands the keywords that are not its own to `Backend`."""
    known = [*inspect.signature(caller).parameters, *inspect.signature(Backend).parameters]
    for keyword in keywords:
        if keyword not in known:
            raise TypeError(f"{caller.__name__} has no argument '{keyword}'.{suggestion(keyword, known)}")


def backend_serving(name: str, options: dict[str, Any], claims: Sequence[ServedOperator]) -> Backend:
    return serving(Backend(name, **options), claims)


def serving(backend: Backend, claims: Sequence[ServedOperator]) -> Backend:
    for claim in claims:
        backend.kernel(claim.op, *claim.storage, **claim.options)(_returning_arrays(claim.kernel))
    return backend


def _returning_arrays(kernel: Kernel) -> Kernel:
    @wraps(kernel, assigned=("__name__",), updated=())
    def returning_arrays(*inputs: Any, **attrs: Any) -> Any:
        """A full reduction gives a scalar in NumPy, and a float in numba."""
        result = kernel(*inputs, **attrs)
        if type(result) is float and isinstance(inputs[0], np.ndarray):
            return np.asarray(result, inputs[0].dtype)
        return np.asarray(result) if isinstance(result, np.generic) else result

    return returning_arrays
