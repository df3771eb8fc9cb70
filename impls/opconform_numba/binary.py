"""Elementwise operators of two tensors."""

from opconform_numba.arrays import Tensor
from opconform_numba.loops.elementwise import Formula, combine
from opconform_numba.loops.movement import copy
from opconform_numba.requests import Destination, backward, forward


def _on_union(op: str, formula: Formula) -> None:
    """An operator that maps two zeros to zero, so that it need only visit what either input stores."""

    @forward(op, "any", "any")
    def elementwise(lhs: Tensor, rhs: Tensor, *, to: Destination) -> Tensor:
        return combine(formula, lhs, rhs, to=to)


_on_union("elemwise_add", lambda x, y: x + y)


@backward("elemwise_add", "any")
def elemwise_add_backward(out_grad: Tensor, *, of: int, to: Destination) -> Tensor:
    return copy(out_grad, to)
