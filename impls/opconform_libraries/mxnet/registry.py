"""From an MXNet operator to kernels.

MXNet has one fallback for all operators, so kernels claim the native rules alone. They say `serves_fallback`
where the operator itself chooses, by attributes or shapes, between a sparse kernel and that fallback.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from opconform_libraries.mxnet import backend
from opconform_libraries.mxnet.calling import finished, parameters
from opconform_libraries.mxnet.conventions import NO_HALF_PRODUCT
from opconform_libraries.mxnet.gradients import Forward, prepared
from opconform_libraries.mxnet.tensors import NDArray

FLOATS = ("float32", "float64")
_NO_HALF = (*FLOATS, "int32", "int64", "int8", "uint8")

Operator = Callable[..., NDArray]


def claim(name: str, kernel: Callable[..., Any], storage: Sequence[str] = ("any...",), **terms: Any) -> None:
    """Each entry of `storage` has one word per input."""
    kernel.__name__ = name
    terms.setdefault("dtypes", _NO_HALF if NO_HALF_PRODUCT.concerns(name) else (*_NO_HALF, "float16"))
    for combination in storage:
        backend.kernel(name, *combination.split(), contiguous=True, **terms)(kernel)


def forward(name: str, operator: Operator, **terms: Any) -> None:
    """A call can write to `out`, which may be an input. Only gradients have the requests add and null."""

    def kernel(*inputs: NDArray, out: NDArray | None, req: str, **attrs: Any) -> NDArray:
        with finished():
            return operator(*inputs, out=out, **parameters(attrs))

    claim(name, kernel, requests=["write", "inplace"], validates=True, **terms)


def from_inputs(out_grad: NDArray, *inputs: NDArray, **attrs: Any) -> Forward:
    return Forward(inputs)


def from_output(out_grad: NDArray, output: NDArray, *others: NDArray, **attrs: Any) -> Forward:
    return Forward((output, *others), output)


def from_out_grad(count: int) -> Callable[..., Forward]:
    """For a gradient that does not depend on the inputs."""
    return lambda out_grad, **attrs: Forward([out_grad] * count)


def backward(
    name: str, operator: Operator, rebuild: Callable[..., Forward] = from_inputs, **terms: Any
) -> None:
    def kernel(
        out_grad: NDArray, *used: NDArray, wrt: Sequence[int], out: Any, req: Any, **attrs: Any
    ) -> Any:
        call = partial(operator, **parameters(attrs))
        return prepared(call, rebuild(out_grad, *used, **attrs), out_grad, wrt, out, req)

    claim(f"{name}.backward", kernel, requests=["write", "add", "null"], prepares=True, **terms)


def both(name: str, operator: Operator, rebuild: Callable[..., Forward] = from_inputs, **terms: Any) -> None:
    forward(name, operator, **terms)
    backward(name, operator, rebuild, **terms)
