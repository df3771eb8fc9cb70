"""Elementwise operators of any number of tensors."""

import math
from collections.abc import Sequence

import numpy as np

from opconform import Csr, RowSparse
from opconform_numba.arrays import Array, Span, Tensor, as_offsets, compute_dtype
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import scratch_sums, zero_of
from opconform_numba.compiler.tasks import TILE
from opconform_numba.loops.movement import copy
from opconform_numba.loops.positions import distinct, locate
from opconform_numba.requests import FRESH, Destination, backward, forward
from opconform_numba.threads import by_entries, evenly, run

_GROUP = 8
"""The terms of one pass. A shorter list is padded, so that every count shares one signature."""


@loop
def _add_group(
    start: int, stop: int, out: Span, add: bool, carried: Span, terms: tuple[Span, ...], count: int
) -> None:
    # A tile is summed in cache before any of it is written, so `out` may be one of the terms.
    tile = scratch_sums(carried)
    for left in range(start, stop, TILE):
        size = min(TILE, stop - left)
        for at in range(size):
            tile[at] = carried[left + at] if len(carried) else zero_of(carried)
        for number in range(count):
            term = terms[number]
            for at in range(size):
                tile[at] += term[left + at]
        for at in range(size):
            out[left + at] = out[left + at] + tile[at] if add else tile[at]


def _add_dense(out: Array, add: bool, terms: Sequence[Array]) -> None:
    wide, edges = compute_dtype(out.dtype), evenly(out.size, out.size * len(terms))
    carried, padding = np.empty(0, wide), np.empty(0, terms[0].dtype)
    for first in range(0, len(terms), _GROUP):
        group, is_last = terms[first : first + _GROUP], first + _GROUP >= len(terms)
        target = out if is_last else carried if first else np.empty(out.size, wide)
        padded = (*group, *[padding] * (_GROUP - len(group)))
        run(_add_group, edges, target, add and is_last, carried, padded, len(group))
        carried = target


@loop
def _add_cells(start: int, stop: int, sums: Span, csr: tuple[Span, Span, Span], width: int) -> None:
    data, indices, indptr = csr
    for row in range(start, stop):
        for entry in range(indptr[row], indptr[row + 1]):
            sums[row * width + indices[entry]] += data[entry]


@loop
def _add_rows(start: int, stop: int, sums: Span, data: Span, rows: Span, width: int) -> None:
    for slot in range(start, stop):
        first = rows[slot] * width
        for column in range(width):
            sums[first + column] += data[slot * width + column]


def _add_stored(sums: Array, term: Csr | RowSparse) -> None:
    width, indices = math.prod(sums.shape[1:]), as_offsets(term.indices)
    if isinstance(term, Csr):
        indptr = as_offsets(term.indptr)
        run(_add_cells, by_entries(indptr), sums, (term.data, indices, indptr), width)
    else:
        run(_add_rows, evenly(len(indices), term.data.size), sums, term.data, indices, width)


def _sum_of_rows(terms: Sequence[RowSparse]) -> RowSparse:
    shape, dtype = terms[0].shape, terms[0].dtype
    rows = distinct(np.concatenate([term.indices for term in terms], dtype=np.int64), shape[0])
    sums = np.zeros((len(rows), *shape[1:]), compute_dtype(dtype))
    for term in terms:
        _add_stored(sums, RowSparse(term.data, locate(as_offsets(term.indices), rows, shape[0]), sums.shape))
    return RowSparse(FRESH.deliver(sums, dtype), rows, shape)


@forward("add_n", "any...")
def add_n(*args: Tensor, num_args: int, to: Destination) -> Tensor:
    dense = [term for term in args if isinstance(term, np.ndarray)]
    shape, dtype = args[0].shape, args[0].dtype
    if not dense:
        return to.deliver(_sum_of_rows(args))
    if len(dense) == num_args:
        return to.fused(shape, dtype, lambda out, add: _add_dense(out, add, dense))
    sums = (to if compute_dtype(dtype) == dtype else FRESH).buffer(shape, compute_dtype(dtype))
    _add_dense(sums, False, dense)
    for term in args:
        if not isinstance(term, np.ndarray):
            _add_stored(sums, term)
    return to.deliver(sums, dtype)


@backward("add_n", "any")
def add_n_backward(out_grad: Tensor, *, num_args: int, of: int, to: Destination) -> Tensor:
    return copy(out_grad, to)
