"""The backend `jax`: ONNX's operators, where JAX has a function for them, compiled by `jit` for the CPU."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from opconform import Backend, Convention
from opconform_libraries.numpy_like import import_kernels

Function = TypeVar("Function", bound=Callable[..., Any])

FLOATS = ("float32", "float64", "float16", "bfloat16")

_CONVENTIONS = [
    Convention(
        "XLA reads a subnormal number as zero, in comparisons and selections too.",
        ops="onnx:*",
        when="any(one.has_subnormal for one in inputs)",
    ),
    Convention("Each step and each sum may be rounded to a 16-bit type.", ops="onnx:*", allows="narrow-sums"),
]

backend = Backend(
    "jax",
    arrays="jax",
    setup=partial(import_kernels, __name__),
    ulps={"divide": 2},  # XLA multiplies by the reciprocal of a divisor that is broadcast.
    conventions=_CONVENTIONS,
)


def kernel(op: str, when: str | None = None, dtypes: Any = None) -> Callable[[Function], Function]:
    """The attributes are constants of the compiled program."""
    import jax

    def declare(function: Function) -> Function:
        compiled = jax.jit(lambda inputs, attributes: function(*inputs, **dict(attributes)), static_argnums=1)

        def serve(*inputs: Any, **attributes: Any) -> Any:
            return compiled(inputs, tuple(attributes.items()))

        serve.__name__ = op
        backend.kernel(f"onnx:{op}", "dense...", when=when, dtypes=dtypes)(serve)
        return function

    return declare
