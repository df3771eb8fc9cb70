"""Backward passes, by autograd."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from mxnet import autograd

from opconform_libraries.mxnet.calling import finished
from opconform_libraries.mxnet.tensors import NDArray

Gradients = tuple[NDArray | None, ...]


@dataclass(frozen=True)
class Forward:
    """A forward call, rebuilt from the tensors that a backward kernel gets."""

    inputs: Sequence[NDArray]
    output: NDArray | None = None
    """What the backward pass is to find as the result."""


def prepared(
    operator: Callable[..., NDArray],
    forward: Forward,
    out_grad: NDArray,
    wrt: Sequence[int],
    outs: Gradients | None,
    requests: Sequence[str],
) -> Callable[[], Gradients | None]:
    """Record the forward call, and return the function that runs the backward pass."""
    allocating = partial(_allocating, operator, forward, out_grad, wrt)
    if outs is None:
        return allocating()
    buffers = list(outs)
    if any(buffers[at] is None for at in wrt):  # Only a run tells which storage type MXNet would choose.
        inferred = allocating()()
        buffers = [
            new.zeros_like() if old is None and new is not None else old
            for old, new in zip(outs, inferred, strict=True)
        ]
    # An input that is passed twice gets two gradients, so each needs an array of its own.
    inputs = [array.detach() for array in forward.inputs]
    for at in wrt:
        autograd.mark_variables(inputs[at], buffers[at], requests[at])
    output = _recorded(operator, inputs, forward.output)

    def run() -> Gradients:
        if set(requests) != {"null"}:
            with finished():
                output.backward(out_grad, retain_graph=True)
        return tuple(buffers)

    return run


def _allocating(
    operator: Callable[..., NDArray], forward: Forward, out_grad: NDArray, wrt: Sequence[int]
) -> Callable[[], Gradients]:
    """`autograd.grad` allocates its results, in the storage types that the backward operator infers."""
    inputs = [array.detach() for array in forward.inputs]
    variables = [inputs[at] for at in wrt]
    for variable in variables:
        variable.attach_grad()
    output = _recorded(operator, inputs, forward.output)

    def run() -> Gradients:
        with finished():
            found = autograd.grad(output, variables, out_grad, retain_graph=True)
        return tuple(map(dict(zip(wrt, found, strict=True)).get, range(len(inputs))))

    return run


def _recorded(operator: Callable[..., NDArray], inputs: Sequence[NDArray], result: NDArray | None) -> Any:
    with finished():
        with autograd.record():
            output = operator(*inputs)
        if result is not None:  # Autograd keeps the array itself, so it will see these values.
            result.copyto(output)
    return output
