"""ONNX's Gelu and Softmax."""

import math

from opconform_numba import allocation, backend
from opconform_numba.arrays import Array, Number, Span, compute_dtype
from opconform_numba.compiler.arithmetic import like
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.lanes import zero_lanes
from opconform_numba.compiler.memory import scratch_sums
from opconform_numba.compiler.probabilities import normal_probability
from opconform_numba.compiler.tasks import TILE
from opconform_numba.compiler.vectors import read_lanes, write_lanes
from opconform_numba.loops.elementwise import apply
from opconform_numba.loops.rows import LANES, along, exponentials, peak_of
from opconform_numba.regression import sigmoid
from opconform_numba.requests import FRESH
from opconform_numba.threads import evenly, run

_SLOPE, _CUBIC = 2 * math.sqrt(2 / math.pi), 0.044715


def _gelu(x: Number) -> Number:
    return x * normal_probability(x)


def _gelu_by_tanh(x: Number) -> Number:
    """(1 + tanh(u)) / 2 is the sigmoid of 2u."""
    return x * sigmoid(like(x, _SLOPE) * (x + like(x, _CUBIC) * x * x * x))


@backend.kernel("onnx:Gelu", "dense")
def gelu(x: Array, *, approximate: str) -> Array:
    return apply(_gelu_by_tanh if approximate == "tanh" else _gelu, x, to=FRESH)


@loop
def _softmax(start: int, stop: int, out: Span, values: Span, long_terms: Span, width: int) -> None:
    """The terms of a short row stay on the stack."""
    terms, zeros = scratch_sums(values) if width <= TILE else long_terms, zero_lanes(values, LANES)
    for row in range(start, stop):
        first, to = row * width, 0 if width <= TILE else row * width
        end = first + width
        total = exponentials(terms, to, values, first, end, peak_of(values, first, end))
        share = like(total, 1) / total
        for at in range(0, width, LANES):
            write_lanes(out, first + at, end, read_lanes(terms, to + at, to + width, zeros) * share)


def _softmax_of_rows(x: Array) -> Array:
    out, wide, width = allocation.empty(x.shape, x.dtype), compute_dtype(x.dtype), x.shape[-1]
    if x.size:
        terms = out if wide == x.dtype else allocation.empty(x.shape if width > TILE else (0,), wide)
        run(_softmax, evenly(x.size // width, x.size), out, x, terms, width)
    return out


@backend.kernel("onnx:Softmax", "dense")
def softmax(x: Array, *, axis: int) -> Array:
    return along(axis, _softmax_of_rows, x)
