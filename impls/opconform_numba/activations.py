"""ONNX's Gelu and Softmax."""

import math

from opconform_numba import allocation, backend
from opconform_numba.arrays import Array, Number, Span, compute_dtype
from opconform_numba.compiler.arithmetic import like
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.lanes import store_lanes, zero_lanes
from opconform_numba.compiler.library import erfc
from opconform_numba.compiler.memory import prefetch, scratch_sums
from opconform_numba.compiler.probabilities import normal_probability, tail_exponent
from opconform_numba.compiler.tasks import TILE
from opconform_numba.compiler.vectors import lanes_at, read_lanes, write_lanes
from opconform_numba.loops.elementwise import apply
from opconform_numba.loops.rows import AHEAD, LANES, WIDE, along, exponentials, peak_of
from opconform_numba.regression import sigmoid
from opconform_numba.requests import FRESH
from opconform_numba.threads import evenly, run

_ROOT_HALF, _SLOPE, _CUBIC = math.sqrt(0.5), 2 * math.sqrt(2 / math.pi), 0.044715
_BATCH = 512


def _gelu_in_float64(x: Number) -> Number:
    return 0.5 * x * erfc(x * -_ROOT_HALF)


@loop
def _gelu(start: int, stop: int, out: Span, values: Span) -> None:
    """Each polynomial has a loop to itself, since the processor overlaps only short chains of steps."""
    exponents, zeros = scratch_sums(values), zero_lanes(values, WIDE)
    for first in range(start, stop, _BATCH):
        count = min(_BATCH, stop - first)
        for at in range(0, count, WIDE):
            store_lanes(exponents, at, tail_exponent(read_lanes(values, first + at, stop, zeros)))
        for at in range(0, count, WIDE):
            prefetch(values, first + at + AHEAD, WIDE)
            x = read_lanes(values, first + at, stop, zeros)
            write_lanes(out, first + at, stop, x * normal_probability(x, lanes_at(exponents, at, zeros)))


def _gelu_by_tanh(x: Number) -> Number:
    """(1 + tanh(u)) / 2 is the sigmoid of 2u."""
    return x * sigmoid(like(x, _SLOPE) * (x + like(x, _CUBIC) * x * x * x))


@backend.kernel("onnx:Gelu", "dense")
def gelu(x: Array, *, approximate: str) -> Array:
    if approximate == "tanh" or x.dtype == "float64":
        return apply(_gelu_by_tanh if approximate == "tanh" else _gelu_in_float64, x, to=FRESH)
    out = allocation.empty(x.shape, x.dtype)
    run(_gelu, evenly(x.size, x.size), out, x)
    return out


@loop
def _softmax_of_short_rows(start: int, stop: int, out: Span, values: Span, width: int) -> None:
    """Each step is taken for a batch of rows, so that none waits for the last one's result."""
    terms, numbers, zeros = scratch_sums(values), scratch_sums(values), zero_lanes(values, LANES)
    room, last = -(-width // WIDE) * WIDE, max(width - LANES, 0)
    batch = max(2 * _BATCH // room, 1)
    for top in range(start, stop, batch):
        count = min(batch, stop - top)
        for row in range(count):
            numbers[row] = peak_of(values, (top + row) * width, (top + row + 1) * width)
        for row in range(count):
            first = (top + row) * width
            for at in range(first, first + width, LANES):
                prefetch(out, at, 1)
            total = exponentials(terms, row * room, TILE, values, first, first + width, numbers[row])
            numbers[row] = like(total, 1) / total
        for row in range(count):
            first, share = (top + row) * width, numbers[row]
            # The last lanes overlap those before them, since writing only some is slow.
            for step in range(0, width, LANES):
                at = min(step, last)
                write_lanes(out, first + at, first + width, lanes_at(terms, row * room + at, zeros) * share)


@loop
def _softmax_of_long_rows(start: int, stop: int, out: Span, terms: Span, values: Span, width: int) -> None:
    for row in range(start, stop):
        first, end = row * width, (row + 1) * width
        total = exponentials(terms, first, end, values, first, end, peak_of(values, first, end))
        share = like(total, 1) / total
        for at in range(first, end, WIDE):
            write_lanes(out, at, end, read_lanes(terms, at, end, zero_lanes(values, WIDE)) * share)


def _softmax_of_rows(x: Array) -> Array:
    out, wide, width = allocation.empty(x.shape, x.dtype), compute_dtype(x.dtype), x.shape[-1]
    if width > TILE:
        terms = out if wide == x.dtype else allocation.empty(x.shape, wide)
        run(_softmax_of_long_rows, evenly(x.size // width, x.size), out, terms, x, width)
    elif x.size:
        run(_softmax_of_short_rows, evenly(x.size // width, x.size), out, x, width)
    return out


@backend.kernel("onnx:Softmax", "dense")
def softmax(x: Array, *, axis: int) -> Array:
    return along(axis, _softmax_of_rows, x)
