"""Write requests, and the registration of kernels that serve them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from opconform_numba import backend
from opconform_numba.allocation import empty
from opconform_numba.arrays import Array, DType, Shape, Span, Tensor, compute_dtype
from opconform_numba.compiler.jit import loop
from opconform_numba.threads import evenly, run

Kernel: TypeAlias = Callable[..., Tensor]


@loop
def _convert(start: int, stop: int, out: Span, values: Span, add: bool) -> None:
    for at in range(start, stop):
        out[at] = out[at] + values[at] if add else values[at]


def _rebind(out: Tensor, result: Tensor) -> Tensor:
    """The old arrays of a sparse `out` are never written: it may share its indices with other tensors."""
    for name, value in vars(result).items():
        setattr(out, name, value)
    return out


@dataclass(frozen=True)
class Destination:
    """Where one result goes. A kernel passes its result to `deliver`, and may first ask for a `buffer`."""

    out: Tensor | None = None
    req: str = "write"

    @property
    def adds(self) -> bool:
        return self.req == "add"

    def buffer(self, shape: Shape, dtype: DType, *, apart_from: Tensor | None = None) -> Array:
        """A contiguous array to overwrite: `out` itself if that will do."""
        if self.out is None or self.adds or self.out is apart_from or not self.out.flags.c_contiguous:
            return empty(shape, dtype)
        return self.out

    def sum_buffer(self, shape: Shape, dtype: DType) -> Array:
        """A `buffer` for computed values, which must not be rounded before they are added to `out`."""
        return self.buffer(shape, compute_dtype(dtype) if self.adds else dtype)

    def fused(self, shape: Shape, dtype: DType, fill: Callable[[Array, bool], object]) -> Array:
        """Serve the request with `fill(array, add)`, which does the adding itself."""
        array = np.asarray(self.out, order="C") if self.adds else self.buffer(shape, dtype)
        fill(array, self.adds)
        return Destination(self.out).deliver(array)

    def deliver(self, result: Tensor, dtype: DType = None) -> Tensor:
        """Serve the request. A dense result may still be in the compute type of `dtype`."""
        if result is self.out:
            return result
        if not isinstance(result, np.ndarray):
            return result if self.out is None else _rebind(self.out, result)
        if self.adds or (dtype is not None and dtype != result.dtype):
            edges = evenly(result.size, result.size)
            return self.fused(result.shape, dtype, lambda out, add: run(_convert, edges, out, result, add))
        if self.out is not None:
            self.out[...] = result
        return result if self.out is None else self.out


FRESH = Destination()


def forward(op: str, *storage: str, when: str | None = None) -> Callable[[Kernel], Kernel]:
    """Register `kernel(*inputs, **attributes, to)`."""

    def register(kernel: Kernel) -> Kernel:
        def serve(
            *inputs: Tensor, out: Tensor | None = None, req: str = "write", **attributes: Any
        ) -> Tensor:
            return out if req == "null" else kernel(*inputs, **attributes, to=Destination(out, req))

        return _registered(kernel, serve, op, storage, when)

    return register


def backward(op: str, *storage: str) -> Callable[[Kernel], Kernel]:
    """Register `kernel(out_grad, *uses, **attributes, of, to)`, which gives the gradient of input `of`."""

    def register(kernel: Kernel) -> Kernel:
        def serve(
            *inputs: Tensor, wrt: Sequence[int], out: Any = None, req: Sequence[str], **attributes: Any
        ) -> tuple[Tensor | None, ...]:
            gradients = list(out or [None] * len(req))
            # A gradient that overwrites an input comes last, since the others still read it.
            for of in sorted(wrt, key=lambda of: req[of] == "inplace"):
                if req[of] != "null":
                    gradients[of] = kernel(
                        *inputs, **attributes, of=of, to=Destination(gradients[of], req[of])
                    )
            return tuple(gradients)

        return _registered(kernel, serve, f"{op}.backward", storage)

    return register


def _registered(
    kernel: Kernel, serve: Kernel, op: str, storage: Sequence[str], when: str | None = None
) -> Kernel:
    serve.__name__ = kernel.__name__
    backend.kernel(op, *storage, when=when)(serve)
    return kernel
