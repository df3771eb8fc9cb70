"""The operators that are ufuncs. Each function here takes the operator's inputs, its attributes and `out`."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from opconform import Backend
from opconform_libraries.numpy_like import INTEGERS, NAMESAKES, Array

Ufunc: TypeAlias = Callable[..., Array]


def _with_scalar(ufunc: np.ufunc) -> Ufunc:
    return lambda data, *, scalar, out=None: ufunc(data, scalar, out=out)


KEEPING_ZERO: dict[str, Ufunc] = {
    **{name: getattr(np, name) for name in NAMESAKES},
    "fix": np.trunc,
    "relu": lambda data, *, out: np.maximum(data, 0, out=out),
    "clip": lambda data, *, a_min, a_max, out: data.clip(a_min, a_max, out=out),
    "mul_scalar": _with_scalar(np.multiply),
    "div_scalar": _with_scalar(np.divide),
}
FILLING: dict[str, Ufunc] = {
    "exp": np.exp,
    "log": np.log,
    "cos": np.cos,
    "cosh": np.cosh,
    "sigmoid": special.expit,
}
SHIFTS: dict[str, Ufunc] = {"plus_scalar": _with_scalar(np.add), "minus_scalar": _with_scalar(np.subtract)}
BINARY: dict[str, Ufunc] = {
    **dict.fromkeys(("elemwise_add", "broadcast_add", "grad_add"), np.add),
    **dict.fromkeys(("elemwise_sub", "broadcast_sub"), np.subtract),
    **dict.fromkeys(("elemwise_mul", "broadcast_mul"), np.multiply),
    **dict.fromkeys(("elemwise_div", "broadcast_div", "scatter_elemwise_div"), np.divide),
    "maximum": np.maximum,
    "minimum": np.minimum,
    "hypot": np.hypot,
    "power": np.power,
}


def types_for(op: str, dtypes: tuple[str, ...]) -> tuple[str, ...]:
    """NumPy has no integer division that truncates."""
    return tuple(name for name in dtypes if not ("div" in op and name in INTEGERS))


def register_ufunc(
    backend: Backend, op: str, ufunc: Ufunc, *storage: str, dtypes: tuple[str, ...], **claim: Any
) -> None:
    @backend.kernel(op, *storage, dtypes=types_for(op, dtypes), requests=["write", "inplace"], **claim)
    def apply(*inputs: Array, out: Array, req: str, **attributes: float) -> Array:
        return ufunc(*inputs, **attributes, out=out)
