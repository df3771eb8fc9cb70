"""bsr."""

import numpy as np

from opconform import Bsr, Csr, RowSparse
from opconform_numba.allocation import zeros
from opconform_numba.arrays import Array, Span, Tensor, as_bits, as_offsets, compute_dtype, nonzero_mask
from opconform_numba.compiler.jit import BOUND_LATER, summing_loop
from opconform_numba.compiler.lanes import add_scaled, store_lanes, zero_lanes
from opconform_numba.formulas import plus
from opconform_numba.loops.merging import merged
from opconform_numba.loops.movement import copy, transposed
from opconform_numba.loops.operands import on_cells
from opconform_numba.loops.products import in_lanes
from opconform_numba.requests import Destination, forward
from opconform_numba.threads import by_entries, run

# The number of columns that a loop handles at once, bound by `Loop.using`.
lane_count: int = BOUND_LATER


def _tiles(dense: Array, block: tuple[int, ...]) -> Array:
    """A view whose axes are the block row, the block column, and the two inside a block."""
    (height, width), (down, across) = dense.shape, block
    return dense.reshape(height // down, down, width // across, across).swapaxes(1, 2)


def _block_rows(matrix: Bsr) -> Array:
    return np.repeat(np.arange(len(matrix.indptr) - 1), np.diff(matrix.indptr))


def as_dense(tensor: Tensor) -> Tensor:
    """A bsr tensor as dense. Any other tensor stays as it is."""
    if not isinstance(tensor, Bsr):
        return tensor
    dense = zeros(tensor.shape, tensor.dtype)
    _tiles(as_bits(dense), tensor.block)[_block_rows(tensor), tensor.indices] = as_bits(tensor.data)
    return dense


@forward("cast_storage", "dense", when="stype == 'bsr'")
def cast_to_bsr(data: Array, *, stype: str, block: tuple[int, int], to: Destination) -> Tensor:
    tiles = _tiles(as_bits(data), block)
    # Down the block first, which runs along whole rows of the matrix.
    bits = np.bitwise_or.reduce(np.bitwise_or.reduce(tiles, axis=2), axis=2)
    rows, columns = np.nonzero(bits & nonzero_mask(data.dtype))
    indptr = np.searchsorted(rows, np.arange(len(tiles) + 1))
    return to.deliver(Bsr(tiles[rows, columns].view(data.dtype), columns, indptr, data.shape))


@forward("cast_storage", "bsr")
def cast_from_bsr(data: Bsr, *, stype: str, to: Destination) -> Tensor:
    return copy(data, to) if stype == "bsr" else to.deliver(as_dense(data))


@forward("elemwise_add", "bsr", "dense")
@forward("elemwise_add", "dense", "bsr")
def add_bsr_and_dense(lhs: Tensor, rhs: Tensor, *, to: Destination) -> Array:
    return on_cells(plus, as_dense(lhs), as_dense(rhs), to=to)


@forward("elemwise_add", "bsr", "bsr")
def add_bsr(lhs: Bsr, rhs: Bsr, *, to: Destination) -> Tensor:
    """The patterns merge as csr, with a bit for each side. Then the blocks add up as rows."""
    grid, sides = (len(lhs.indptr) - 1, lhs.shape[1] // lhs.block[1]), ((1, lhs), (2, rhs))
    marks = (
        Csr(np.full(len(one.indices), bit, np.int32), one.indices, one.indptr, grid) for bit, one in sides
    )
    union = merged(plus, *marks, union=True)
    shape = (len(union.data), *lhs.block)
    blocks = (RowSparse(one.data, np.flatnonzero(union.data & bit), shape) for bit, one in sides)
    return to.deliver(Bsr(merged(plus, *blocks, union=True).data, union.indices, union.indptr, lhs.shape))


@summing_loop
def _times_matrix(
    start: int,
    stop: int,
    out: Span,
    bsr: tuple[Span, Span, Span],
    block: tuple[int, int],
    table: Span,
    columns: tuple[int, int, int],
) -> None:
    (data, indices, indptr), (down, across), (first, last, width) = bsr, block, columns
    for block_row in range(start, stop):
        for row in range(down):
            for left in range(first, last, lane_count):
                sums = zero_lanes(table, lane_count)
                for at in range(indptr[block_row], indptr[block_row + 1]):
                    weights, source = (at * down + row) * across, indices[at] * across * width + left
                    for column in range(across):
                        sums = add_scaled(sums, data[weights + column], table, source + column * width)
                store_lanes(out, (block_row * down + row) * width + left, sums)


def _transpose(matrix: Bsr) -> Bsr:
    order = np.argsort(matrix.indices, kind="stable")
    indptr = np.searchsorted(matrix.indices[order], np.arange(matrix.shape[1] // matrix.block[1] + 1))
    return Bsr(matrix.data.swapaxes(1, 2)[order], _block_rows(matrix)[order], indptr, matrix.shape[::-1])


def _product_into(out: Array, matrix: Bsr, table: Array) -> Array:
    arrays = matrix.data.ravel(), as_offsets(matrix.indices), as_offsets(matrix.indptr)
    width, flat = table.shape[1], table.ravel()
    edges = by_entries(arrays[2], width * matrix.block[0] * matrix.block[1])
    for variant, columns in in_lanes(_times_matrix, width):
        run(variant, edges, out, arrays, matrix.block, flat, columns)
    return out


@forward("dot", "bsr", "dense")
def bsr_times(lhs: Bsr, rhs: Array, *, transpose_a: bool, to: Destination, **_: object) -> Tensor:
    matrix = _transpose(lhs) if transpose_a else lhs
    sums = np.empty((matrix.shape[0], rhs.shape[1]), compute_dtype(rhs.dtype))
    return to.deliver(_product_into(sums, matrix, rhs), rhs.dtype)


@forward("dot", "dense", "bsr")
def times_bsr(lhs: Array, rhs: Bsr, *, transpose_b: bool, to: Destination, **_: object) -> Tensor:
    """As the transpose of `rhs.T @ lhs.T`, whose inner loop runs along contiguous rows."""
    matrix = rhs if transpose_b else _transpose(rhs)
    sums = np.empty((matrix.shape[0], len(lhs)), compute_dtype(lhs.dtype))
    return to.deliver(transposed(_product_into(sums, matrix, transposed(lhs))), lhs.dtype)
