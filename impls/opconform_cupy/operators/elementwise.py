"""The forms that elementwise operators take, so that each is registered in a line."""

from collections.abc import Sequence
from typing import Any

from opconform_cupy.operators.registry import backward, forward, gradient
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.formula import Formula
from opconform_cupy.primitives.layout import Tensor
from opconform_cupy.runtime.gpu import Gpu


def on_stored_values(op: str, formula: Formula, *attributes: str, is_linear: bool = False) -> None:
    """An operator of one tensor, whose named attributes are the formula's p, q and r.

    A linear one is its own backward pass.
    """

    def unary(gpu: Gpu, to: Destination, data: Tensor, **attrs: Any) -> Tensor:
        return formula.apply(gpu, to, data, scalars=[attrs[name] for name in attributes])

    forward(op, "any")(unary)
    if is_linear:
        gradient(op, "any")(unary)


def on_pairs(op: str, formula: Formula, *gradients: Formula) -> None:
    """An operator of two tensors. `gradients` give each input's from the output gradient alone."""

    def binary(gpu: Gpu, to: Destination, lhs: Tensor, rhs: Tensor) -> Tensor:
        return formula.apply(gpu, to, lhs, rhs)

    def binary_backward(gpu: Gpu, to: Sequence[Destination | None], out_grad: Tensor) -> list[Tensor]:
        wanted = [(at, destination) for at, destination in enumerate(to) if destination]
        # The gradient that overwrites the output gradient comes last.
        wanted.sort(key=lambda entry: entry[1].request == "inplace")
        results = {at: gradients[at].apply(gpu, destination, out_grad) for at, destination in wanted}
        return [results.get(at) for at in range(len(to))]

    forward(op, "any", "any")(binary)
    if gradients:
        backward(op, "any")(binary_backward)
