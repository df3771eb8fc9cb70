"""The regression outputs and their gradients."""

from collections.abc import Callable

import numpy as np
from scipy import special

from opconform_libraries.numpy_like import FLOATS, Array, scaled_per_element
from opconform_libraries.scipy import backend


def _register(op: str, predict: Callable[[Array], Array], slope: Callable[[Array], Array]) -> None:
    @backend.kernel(op, "dense", "dense|csr", dtypes=FLOATS)
    def forward(data: Array, label: Array, *, grad_scale: float) -> Array:
        return predict(data)

    @backend.kernel(f"{op}.backward", "dense", "dense", "dense|csr", dtypes=FLOATS)
    def backward(
        out_grad: Array, output: Array, label: Array, *, grad_scale: float, wrt: tuple[int, ...]
    ) -> tuple[Array, Array]:
        # SciPy adds a csr array's entries to a copy of a dense one, but densifies it to subtract it.
        error = (
            output.reshape(label.shape) - label
            if isinstance(label, np.ndarray)
            else -label + output.reshape(label.shape)
        )
        return (
            scaled_per_element(slope(error).reshape(output.shape), grad_scale) if 0 in wrt else None,
            np.zeros(label.shape, label.dtype) if 1 in wrt else None,
        )


_register("linear_regression_output", np.copy, np.asarray)
_register("logistic_regression_output", special.expit, np.asarray)
_register("mae_regression_output", np.copy, np.sign)
