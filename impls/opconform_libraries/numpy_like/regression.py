"""The regression outputs and their gradients."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from opconform import Backend
from opconform_libraries.numpy_like import DENSE_FLOATS, FLOATS, Array

_LAYERS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "linear_regression_output": (np.copy, np.asarray),
    "logistic_regression_output": (special.expit, np.asarray),
    "mae_regression_output": (np.copy, np.sign),
}
"""The prediction from the data, and the slope of the loss from the error."""


def register_regression(
    backend: Backend, label_storage: str, subtract: Callable[[Array, Array], Array]
) -> None:
    """`subtract` gives the output less the label, as a new NumPy array."""
    for op, (predict, slope) in _LAYERS.items():
        dtypes = DENSE_FLOATS if label_storage == "dense" and predict is not special.expit else FLOATS
        backend.kernel(op, "dense", label_storage, dtypes=dtypes)(_forward(predict))
        backend.kernel(f"{op}.backward", "dense", "dense", label_storage, dtypes=dtypes)(
            _backward(slope, subtract)
        )


def _forward(predict: Callable[[Array], Array]) -> Callable[..., Array]:
    return lambda data, label, *, grad_scale: predict(data)


def _backward(
    slope: Callable[[Array], Array], subtract: Callable[[Array, Array], Array]
) -> Callable[..., Array]:
    def backward(
        out_grad: Array, output: Array, label: Array, *, grad_scale: float, wrt: tuple[int, ...]
    ) -> tuple[Array, Array]:
        gradient = slope(subtract(output.reshape(label.shape), label)).reshape(output.shape)
        gradient *= grad_scale / max(math.prod(output.shape[1:]), 1)
        return gradient if 0 in wrt else None, np.zeros(label.shape, label.dtype) if 1 in wrt else None

    return backward
