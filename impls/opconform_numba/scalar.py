"""A tensor with a scalar attribute."""

from opconform_numba.arrays import Tensor, as_scalar
from opconform_numba.compiler.arithmetic import divide
from opconform_numba.loops.elementwise import Formula, apply
from opconform_numba.requests import Destination, backward, forward


def _linear(op: str, formula: Formula) -> None:
    """An operator that is linear in the tensor, and so its own backward pass."""

    @forward(op, "any")
    @backward(op, "any")
    def with_scalar(data: Tensor, *, scalar: float, to: Destination, of: int = 0) -> Tensor:
        return apply(formula, data, as_scalar(scalar, data.dtype), to=to)


_linear("mul_scalar", lambda x, scalar: x * scalar)
_linear("div_scalar", lambda x, scalar: divide(x, scalar))
