"""ONNX's LayerNormalization and RMSNormalization. The statistics take two passes, so nothing cancels."""

import math
from collections.abc import Collection
from typing import TypeAlias

import numpy as np

from opconform_numba import allocation, backend
from opconform_numba.arrays import Array, Number, Shape, Span, compute_dtype
from opconform_numba.compiler.arithmetic import like
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.lanes import sum_of, zero_lanes
from opconform_numba.compiler.memory import prefetch, zero_of
from opconform_numba.compiler.vectors import filled, read_lanes, write_lanes
from opconform_numba.loops.rows import LANES, WIDE
from opconform_numba.requests import FRESH
from opconform_numba.threads import evenly, run

ByRows: TypeAlias = tuple[Span, int]
"""A row that all share, or one for each, and the step from row to row."""

_STATISTICS = "Mean", "InvStdDev"


def _mean(x: Span, first: int, end: int) -> Number:
    sums = zeros = zero_lanes(x, WIDE)
    for at in range(first, end, WIDE):
        sums = sums + read_lanes(x, at, end, zeros)
    total = sum_of(sums)
    return total / like(total, end - first)


def _inverse_deviation(x: Span, first: int, end: int, center: Number, epsilon: float) -> Number:
    sums = zero_lanes(x, WIDE)
    for at in range(first, end, WIDE):
        deviations = read_lanes(x, at, end, filled(sums, center)) - center
        sums += deviations * deviations
    return like(center, 1) / math.sqrt(sum_of(sums) / like(center, end - first) + like(center, epsilon))


@loop
def _standardize(
    start: int,
    stop: int,
    y: Span,
    statistics: Span,
    x: Span,
    scale: ByRows,
    bias: ByRows,
    width: int,
    epsilon: float,
) -> None:
    rows, zeros = len(statistics) // 2, zero_lanes(x, LANES)
    for row in range(start, stop):
        first, scales, biases = row * width, row * scale[1], row * bias[1]
        end = first + width
        statistics[row] = mean = _mean(x, first, end)
        statistics[rows + row] = inverse = _inverse_deviation(x, first, end, mean, epsilon)
        for at in range(0, width, LANES):
            prefetch(x, end + at, 1)
            normal = (read_lanes(x, first + at, end, zeros) - mean) * inverse
            scaled = normal * read_lanes(scale[0], scales + at, scales + width, zeros)
            write_lanes(y, first + at, end, scaled + read_lanes(bias[0], biases + at, biases + width, zeros))


@loop
def _divide_by_root(
    start: int, stop: int, y: Span, x: Span, scale: ByRows, width: int, epsilon: float
) -> None:
    zeros = zero_lanes(x, LANES)
    for row in range(start, stop):
        first, scales = row * width, row * scale[1]
        end = first + width
        inverse = _inverse_deviation(x, first, end, zero_of(x), epsilon)
        for at in range(0, width, LANES):
            prefetch(x, end + at, 1)
            normal = read_lanes(x, first + at, end, zeros) * inverse
            write_lanes(y, first + at, end, normal * read_lanes(scale[0], scales + at, scales + width, zeros))


def _by_rows(array: Array, shape: Shape, axis: int) -> ByRows:
    row = shape[axis:]
    if array.shape == row:
        return array, 0
    if array.ndim <= len(row):
        return np.broadcast_to(array, row), 0
    return np.broadcast_to(array, shape), math.prod(row)


@backend.kernel("onnx:LayerNormalization", "dense...")
def layer_normalization(
    x: Array,
    scale: Array,
    bias: Array | None,
    *,
    axis: int,
    epsilon: float,
    stash_type: str,
    outputs: Collection[str],
) -> tuple[Array | None, ...]:
    outer, row = x.shape[:axis], x.shape[axis:]
    edges, y = evenly(rows := math.prod(outer), x.size), allocation.empty(x.shape, x.dtype)
    statistics = np.empty(2 * rows, compute_dtype(x.dtype))
    bias = np.full(row, -0.0, x.dtype) if bias is None else bias
    factors = _by_rows(scale, x.shape, axis), _by_rows(bias, x.shape, axis)
    run(_standardize, edges, y, statistics, x, *factors, math.prod(row), epsilon)
    if not outputs:
        return y, None, None
    both = FRESH.deliver(statistics, np.dtype(stash_type)).reshape(2, *outer, *[1] * len(row))
    return y, *[one.copy() if name in outputs else None for name, one in zip(_STATISTICS, both, strict=True)]


@backend.kernel("onnx:RMSNormalization", "dense", "dense")
def rms_normalization(x: Array, scale: Array, *, axis: int, epsilon: float, stash_type: str) -> Array:
    """The result has the type of the scale. Tensors of two types are first brought to one that holds both."""
    wanted = scale.dtype
    if x.dtype != wanted or stash_type == "float64":
        common = np.dtype("float64" if "float64" in (x.dtype, wanted, stash_type) else "float32")
        x, scale = x.astype(common, copy=False), scale.astype(common, copy=False)
    width, y = math.prod(x.shape[axis:]), allocation.empty(x.shape, x.dtype)
    run(
        _divide_by_root, evenly(x.size // width, x.size), y, x, _by_rows(scale, x.shape, axis), width, epsilon
    )
    return FRESH.deliver(y, wanted)
