"""where."""

import numpy as np

from opconform import Csr
from opconform_numba.allocation import CACHE_LINE
from opconform_numba.arrays import Array, Number, Span, Tensor, as_bits, as_offsets, nonzero_mask
from opconform_numba.compiler.jit import loop
from opconform_numba.gradients import zeros_like
from opconform_numba.loops.elementwise import map_into
from opconform_numba.loops.movement import copy, move_or_clear
from opconform_numba.loops.operands import Entries
from opconform_numba.loops.tiles import write
from opconform_numba.requests import Destination, backward, forward
from opconform_numba.threads import by_entries, run


def _is_true(condition: Number, mask: Number) -> Number:
    return condition & mask != 0


def _either(condition: Number, mask: Number, x: Number, y: Number) -> Number:
    return x if condition & mask else y


def _where_equal(condition: Number, mask: Number, wanted: Number, x: Number) -> Number:
    return x if (condition & mask != 0) == wanted else 0


def _truth(condition: Array) -> Array:
    truth = np.empty(condition.shape, np.int8)
    map_into(truth, False, _is_true, as_bits(condition), nonzero_mask(condition.dtype))
    return truth


@loop
def _pick_rows(start: int, stop: int, out: Span, truth: Span, x: Span, y: Span, width: int) -> None:
    for row in range(start // width, (stop + width - 1) // width):
        source, first = x if truth[row] else y, max(start, row * width)
        move_or_clear(out, first, source, first, min(stop, (row + 1) * width) - first, len(source) > 0)


@loop
def _patch_cells(start: int, stop: int, out: Span, condition: Entries, x: Span, width: int) -> None:
    truth, indices, indptr = condition
    for row in range(start, stop):
        for entry in range(indptr[row], indptr[row + 1]):
            if truth[entry]:
                at = row * width + indices[entry]
                out[at] = x[at] if len(x) else 0


def _pick(condition: Tensor, x: Array, y: Array, like: Array, to: Destination) -> Array:
    """For a csr condition, or one that picks rows. An empty `x` or `y` stands for zeros."""
    if not isinstance(condition, Csr):
        out = to.buffer(like.shape, like.dtype)
        write(_pick_rows, as_bits(out), _truth(condition), as_bits(x), as_bits(y), out[:1].size)
        return to.deliver(out)
    out = to.buffer(like.shape, like.dtype, apart_from=x)
    if y.size:
        copy(y, Destination(out))
    else:
        zeros_like(like, to=Destination(out))
    cells = _truth(condition.data), condition.indices, as_offsets(condition.indptr)
    run(
        _patch_cells,
        by_entries(cells[2], CACHE_LINE // out.itemsize),
        as_bits(out),
        cells,
        as_bits(x),
        like.shape[1],
    )
    return to.deliver(out)


def _is_elementwise(condition: Tensor, x: Array) -> bool:
    return not isinstance(condition, Csr) and condition.size == x.size


@forward("where", "any", "dense", "dense")
def where(condition: Tensor, x: Array, y: Array, *, to: Destination) -> Array:
    if not _is_elementwise(condition, x):
        return _pick(condition, x, y, x, to)
    out, mask = to.buffer(x.shape, x.dtype), nonzero_mask(condition.dtype)
    map_into(as_bits(out), False, _either, as_bits(condition), mask, as_bits(x), as_bits(y))
    return to.deliver(out)


@backward("where", "dense", "any")
def where_backward(out_grad: Array, condition: Tensor, *, of: int, to: Destination) -> Array:
    of_x = of == 1
    if not _is_elementwise(condition, out_grad):
        zeros = np.empty(0, out_grad.dtype)
        x, y = (out_grad, zeros) if of_x else (zeros, out_grad)
        return _pick(condition, x, y, out_grad, to)
    out, mask = to.buffer(out_grad.shape, out_grad.dtype), nonzero_mask(condition.dtype)
    map_into(as_bits(out), False, _where_equal, as_bits(condition), mask, of_x, as_bits(out_grad))
    return to.deliver(out)
