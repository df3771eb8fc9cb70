"""ONNX's Gelu and Softmax."""

import math

import numpy as np

from opconform_numba import allocation, backend
from opconform_numba.arrays import Array, Number, Span, compute_dtype
from opconform_numba.compiler.arithmetic import like
from opconform_numba.compiler.jit import loop, summing_loop
from opconform_numba.compiler.library import erfc, exp
from opconform_numba.compiler.memory import zero_of
from opconform_numba.loops.elementwise import apply
from opconform_numba.regression import sigmoid
from opconform_numba.requests import FRESH
from opconform_numba.threads import evenly, run

_ROOT_HALF, _SLOPE, _CUBIC = math.sqrt(0.5), 2 * math.sqrt(2 / math.pi), 0.044715


def _gelu(x: Number) -> Number:
    return like(x, 0.5) * x * erfc(x * like(x, -_ROOT_HALF))


def _gelu_by_tanh(x: Number) -> Number:
    """(1 + tanh(u)) / 2 is the sigmoid of 2u."""
    return x * sigmoid(like(x, _SLOPE) * (x + like(x, _CUBIC) * x * x * x))


@backend.kernel("onnx:Gelu", "dense")
def gelu(x: Array, *, approximate: str) -> Array:
    return apply(_gelu_by_tanh if approximate == "tanh" else _gelu, x, to=FRESH)


@loop
def _exponentials(start: int, stop: int, out: Span, values: Span, width: int) -> None:
    for row in range(start, stop):
        first = row * width
        peak = values[first]
        for at in range(first, first + width):
            peak = values[at] if values[at] > peak else peak
        for at in range(first, first + width):
            out[at] = exp(values[at] - peak)


@summing_loop
def _shares(start: int, stop: int, out: Span, terms: Span, width: int) -> None:
    """It is a loop of its own, since regrouping would break the polynomial for `exp`."""
    for row in range(start, stop):
        first, total = row * width, zero_of(terms)
        for at in range(first, first + width):
            total += terms[at]
        for at in range(first, first + width):
            out[at] = terms[at] / total


@backend.kernel("onnx:Softmax", "dense")
def softmax(x: Array, *, axis: int) -> Array:
    rows = np.moveaxis(x, axis, -1)
    out, wide = allocation.empty(rows.shape, x.dtype), compute_dtype(x.dtype)
    if x.size:
        width, terms = rows.shape[-1], out if wide == x.dtype else allocation.empty(rows.shape, wide)
        run(_exponentials, evenly(x.size // width, x.size), terms, rows, width)
        run(_shares, evenly(x.size // width, x.size), out, terms, width)
    return np.ascontiguousarray(np.moveaxis(out, -1, axis))
