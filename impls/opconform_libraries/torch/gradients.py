"""Backward passes, by autograd."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch

from opconform_libraries.torch.tensors import Tensor, stored_values

Pass: TypeAlias = Callable[[], tuple[Tensor, ...]]
Positions: TypeAlias = tuple[int, ...]


def recorded(
    forward: Callable[..., Tensor],
    inputs: Sequence[Tensor],
    out_grad: Tensor,
    wrt: Positions,
    output: Tensor = None,
) -> Pass:
    """Run `forward` under autograd, and return the function that runs its backward pass.

    An `output` takes the place of the result that autograd has saved. Where the spec gives a backward pass
    no input, any tensor of the right shape will do.
    """
    leaves = [tensor.detach().requires_grad_(at in wrt) for at, tensor in enumerate(inputs)]
    result = forward(*leaves)
    if output is not None:
        given = _shaped(output, result)
        result.grad_fn._raw_saved_result.register_hooks(lambda _: given, lambda saved: saved)
    shaped = _shaped(out_grad, result)

    def run() -> tuple[Tensor, ...]:
        gradients = torch.autograd.grad(result, [leaves[at] for at in wrt], shaped, retain_graph=True)
        found = {at: _owning(gradient, out_grad) for at, gradient in zip(wrt, gradients, strict=True)}
        return tuple(map(found.get, range(len(leaves))))

    return run


def _shaped(tensor: Tensor, result: Tensor) -> Tensor:
    """A result with no axes has the shape (1,) in the specs."""
    return tensor if tensor.shape == result.shape else tensor.reshape(result.shape)


def _owning(gradient: Tensor, out_grad: Tensor) -> Tensor:
    """Where the spec asks for a copy of the output gradient, autograd hands on a view."""
    own, given = (stored_values(tensor).untyped_storage().data_ptr() for tensor in (gradient, out_grad))
    return gradient.clone() if own == given else gradient
