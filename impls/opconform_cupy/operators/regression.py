"""Output layers whose gradient is that of a loss against a label."""

import math

from opconform_cupy.operators.registry import forward, gradient
from opconform_cupy.primitives.declarations import FLOATS
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.formula import COPY, Formula
from opconform_cupy.primitives.layout import Tensor
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array


def _register(op: str, prediction: Formula, error: Formula) -> None:
    @forward(op, "dense", "dense|csr")
    def predict(gpu: Gpu, to: Destination, data: Array, label: Tensor, *, grad_scale: float) -> Array:
        return prediction.apply(gpu, to, data)

    @gradient(op, "any", "dense", "dense|csr")
    def loss_gradient(
        gpu: Gpu, to: Destination, out_grad: Tensor, output: Array, label: Tensor, *, grad_scale: float
    ) -> Array:
        return error.apply(gpu, to, output, label, scalars=(grad_scale, math.prod(output.shape[1:])))


_DIFFERENCE = Formula("ScaledDifference", FLOATS, mixed=True)

_register("linear_regression_output", COPY, _DIFFERENCE)
_register("logistic_regression_output", Formula("Sigmoid", FLOATS), _DIFFERENCE)
_register("mae_regression_output", COPY, Formula("ScaledSign", FLOATS, mixed=True))
