"""Backward passes that several families share: a copy of the output gradient, and zeros."""

from typing import Any

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Span, Tensor, as_bits
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import clear
from opconform_numba.loops.movement import copy
from opconform_numba.loops.tiles import write
from opconform_numba.requests import Destination, backward


@loop
def _clear(start: int, stop: int, out: Span) -> None:
    clear(out, start, stop - start)


def zeros_like(data: Tensor, *, to: Destination) -> Tensor:
    if not isinstance(data, np.ndarray):
        nothing = data.data[:0].copy(), data.indices[:0].copy()
        if isinstance(data, Csr):
            return to.deliver(Csr(*nothing, np.zeros(len(data.indptr), data.indptr.dtype), data.shape))
        return to.deliver(RowSparse(*nothing, data.shape))
    if to.adds:
        return to.out
    out = to.buffer(data.shape, data.dtype)
    write(_clear, as_bits(out))
    return to.deliver(out)


def zero_gradient(op: str) -> None:
    @backward(op, "any", "any")
    def zeros(out_grad: Tensor, data: Tensor, *, to: Destination, **unused: Any) -> Tensor:
        return zeros_like(data, to=to)


def copied_gradient(op: str) -> None:
    @backward(op, "any")
    def unchanged(out_grad: Tensor, *, to: Destination, **unused: Any) -> Tensor:
        return copy(out_grad, to)
