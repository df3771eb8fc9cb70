"""ONNX's RotaryEmbedding."""

from collections.abc import Callable

import numpy as np

from opconform import OperatorError
from opconform_numba import allocation, backend
from opconform_numba.arrays import Array, Span
from opconform_numba.compiler.jit import BOUND_LATER, loop
from opconform_numba.compiler.lanes import zero_lanes
from opconform_numba.compiler.memory import move
from opconform_numba.compiler.vectors import read_lanes, write_lanes
from opconform_numba.loops.rows import LANES
from opconform_numba.threads import evenly, run


def _halves(y: Span, x: Span, first: int, tables: tuple[Span, Span], angle: int, pairs: int) -> None:
    zeros, middle, end = zero_lanes(x, LANES), first + pairs, first + 2 * pairs
    for at in range(0, pairs, LANES):
        cos = read_lanes(tables[0], angle + at, angle + pairs, zeros)
        sin = read_lanes(tables[1], angle + at, angle + pairs, zeros)
        a, b = read_lanes(x, first + at, middle, zeros), read_lanes(x, middle + at, end, zeros)
        write_lanes(y, first + at, middle, cos * a - sin * b)
        write_lanes(y, middle + at, end, sin * a + cos * b)


def _neighbours(y: Span, x: Span, first: int, tables: tuple[Span, Span], angle: int, pairs: int) -> None:
    for pair in range(pairs):
        cos, sin, at = tables[0][angle + pair], tables[1][angle + pair], first + 2 * pair
        a, b = x[at], x[at + 1]
        y[at], y[at + 1] = cos * a - sin * b, sin * a + cos * b


# `Loop.using` binds this name.
rotate: Callable[..., None] = BOUND_LATER


@loop
def _rotate_heads(
    start: int,
    stop: int,
    y: Span,
    x: Span,
    tables: tuple[Span, Span],
    positions: Span,
    sizes: tuple[int, int, int, int, int],
) -> int:
    """`x` is (batch, outer heads, tokens, inner heads, size). Returns 1 for a position outside the tables."""
    outer, tokens, inner, size, pairs = sizes
    run_of_tokens, token = divmod(start, tokens)
    sample = run_of_tokens // outer
    for row in range(start, stop):
        angle = positions[sample * tokens + token]
        if angle < 0 or angle > len(tables[0]) or angle * pairs >= len(tables[0]):
            return 1
        for head in range(row * inner, (row + 1) * inner):
            rotate(y, x, head * size, tables, angle * pairs, pairs)
            if size > 2 * pairs:
                move(y, head * size + 2 * pairs, x, head * size + 2 * pairs, size - 2 * pairs)
        token += 1
        if token == tokens:
            run_of_tokens, token = run_of_tokens + 1, 0
            sample = run_of_tokens // outer
    return 0


@backend.kernel("onnx:RotaryEmbedding", "dense...")
def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    position_ids: Array | None,
    *,
    interleaved: bool,
    num_heads: int | None,
    rotary_embedding_dim: int,
) -> Array:
    y, tokens = allocation.empty(x.shape, x.dtype), x.shape[-2]
    if x.size:
        outer, inner = (x.shape[1], 1) if x.ndim == 4 else (1, num_heads or 1)
        sizes = outer, tokens, inner, x.shape[-1] // inner, cos.shape[-1]
        positions = np.arange(len(x) * tokens) if position_ids is None else position_ids
        rotating = _rotate_heads.using(rotate=_neighbours if interleaved else _halves)
        if any(run(rotating, evenly(x.size // x.shape[-1], x.size), y, x, (cos, sin), positions, sizes)):
            raise OperatorError("a position is outside the caches")
    return y
