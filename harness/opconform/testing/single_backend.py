"""The backend that holds the kernel of one call. Its worker imports this, so this imports little."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from opconform.backend.plugin import Backend

Kernel = Callable[..., Any]


@dataclass(frozen=True)
class ServedOperator:
    """One operator that the kernel serves, in the words of `Backend.kernel`."""

    op: str
    kernel: Kernel
    storage: Sequence[str]
    options: dict[str, Any]


def backend_serving(name: str, options: dict[str, Any], claims: Sequence[ServedOperator]) -> Backend:
    backend = Backend(name, **options)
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
