"""Copies and conversions."""

import math

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.allocation import empty
from opconform_numba.arrays import Array, Number, Span, Tensor, as_bits, nonzero_mask
from opconform_numba.compiler.arithmetic import count_ones, like, lowest_one
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.lanes import WORD, nonzero_bits
from opconform_numba.gradients import copied_gradient, zero_gradient, zeros_like
from opconform_numba.loops.elementwise import apply
from opconform_numba.loops.movement import copy, rows_at
from opconform_numba.loops.operands import cells_of, write_out
from opconform_numba.loops.positions import accumulate
from opconform_numba.requests import Destination, backward, forward
from opconform_numba.threads import evenly, run

forward("zeros_like", "any")(zeros_like)
zero_gradient("zeros_like")
zero_gradient("stop_gradient")
copied_gradient("copy")
copied_gradient("cast_storage")


@forward("copy", "any")
@forward("stop_gradient", "any")
@forward("make_loss", "any")
@forward("gradientmultiplier", "any")
def identity(data: Tensor, *, to: Destination, scalar: float = 1) -> Tensor:
    return copy(data, to)


def _one(x: Number) -> Number:
    return like(x, 1)


@backward("make_loss", "any", "dense")
def make_loss_backward(out_grad: Tensor, data: Array, *, of: int, to: Destination) -> Array:
    return apply(_one, data, to=to)


@forward("cast_storage", "any")
def cast_storage(data: Tensor, *, stype: str, to: Destination) -> Tensor:
    if isinstance(data, np.ndarray) and stype != "dense":
        return to.deliver(to_csr(data) if stype == "csr" else _to_row_sparse(data))
    if not isinstance(data, np.ndarray) and stype == "dense":
        out = to.buffer(data.shape, data.dtype)
        write_out(out, cells_of(data, data.shape))
        return to.deliver(out)
    return copy(data, to)


def _nonzero_word(cells: Span, start: int, stop: int, mask: int) -> int:
    """One bit for each of the first `WORD` cells of the range."""
    word = 0
    if start + WORD <= len(cells):
        word = nonzero_bits(cells, start, mask)
    else:
        for at in range(len(cells) - start):
            word |= (cells[start + at] & mask != 0) << at
    return word if stop - start >= WORD else word & ~(-1 << (stop - start))


@loop
def _find_cells(start: int, stop: int, words: Span, counts: Span, cells: Span, width: int, mask: int) -> None:
    per_row = (width + WORD - 1) // WORD
    for row in range(start, stop):
        count = 0
        for part in range(per_row):
            word = _nonzero_word(cells, row * width + part * WORD, (row + 1) * width, mask)
            words[row * per_row + part] = word
            count += count_ones(word)
        counts[row] = count


@loop
def _collect_cells(
    start: int, stop: int, csr: tuple[Span, Span, Span], words: Span, cells: Span, width: int
) -> None:
    data, indices, indptr = csr
    per_row = (width + WORD - 1) // WORD
    for row in range(start, stop):
        at = indptr[row]
        for part in range(per_row):
            word = words[row * per_row + part]
            while word:
                indices[at] = part * WORD + lowest_one(word)
                word &= word - 1
                at += 1
        # Apart from the unpredictable loop above, these cache misses overlap.
        for entry in range(indptr[row], at):
            data[entry] = cells[row * width + indices[entry]]


def to_csr(dense: Array) -> Csr:
    # The first pass leaves one bit per cell, so that the second reads only the cells that it keeps.
    height, width = dense.shape
    cells, edges = as_bits(dense).ravel(), evenly(height, dense.size)
    words, indptr = np.empty(height * -(-width // WORD), np.int64), np.zeros(height + 1, np.int64)
    run(_find_cells, edges, words, indptr[1:], cells, width, nonzero_mask(dense.dtype))
    stored = (accumulate(indptr),)
    data, indices = empty(stored, dense.dtype), empty(stored, np.dtype(np.int64))
    run(_collect_cells, edges, (as_bits(data), indices, indptr), words, cells, width)
    return Csr(data, indices, indptr, dense.shape)


@loop
def _find_rows(start: int, stop: int, found: Span, cells: Span, width: int, mask: int) -> None:
    for row in range(start, stop):
        for at in range(row * width, (row + 1) * width, WORD):
            if _nonzero_word(cells, at, (row + 1) * width, mask):
                found[row] = 1
                break


def _to_row_sparse(dense: Array) -> RowSparse:
    dense, width = np.asarray(dense, order="C"), math.prod(dense.shape[1:])
    found, mask = np.zeros(len(dense) if width else 0, np.int8), nonzero_mask(dense.dtype)
    run(_find_rows, evenly(len(found), dense.size), found, as_bits(dense), width, mask)
    rows = np.flatnonzero(found.view(bool))
    return RowSparse(rows_at(dense, rows), rows, dense.shape)
