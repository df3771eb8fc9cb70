"""where."""

import numpy as np

from opconform import Csr
from opconform_numba.arrays import Array, Number, Span, Tensor, as_bits, as_bytes, as_offsets, nonzero_mask
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import prefetch
from opconform_numba.loops.elementwise import map_into
from opconform_numba.loops.movement import move_or_clear
from opconform_numba.requests import Destination, backward, forward
from opconform_numba.threads import evenly, run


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
    for row in range(start, stop):
        source = x if truth[row] else y
        move_or_clear(out, row * width, source, row * width, width, len(source) > 0)


@loop
def _pick_cells(
    start: int, stop: int, out: Span, condition: tuple[Span, Span, Span], x: Span, y: Span, width: int
) -> None:
    truth, indices, indptr = condition
    for row in range(start, stop):
        if len(x):
            for entry in range(indptr[row], indptr[row + 1]):
                prefetch(x, row * width + indices[entry], 1)
        move_or_clear(out, row * width, y, row * width, width, len(y) > 0)
        for entry in range(indptr[row], indptr[row + 1]):
            if truth[entry]:
                at = row * width + indices[entry]
                out[at] = x[at] if len(x) else 0


def _pick(condition: Tensor, x: Array, y: Array, like: Array, to: Destination) -> Array:
    """For a csr condition, or one that picks rows. An empty `x` or `y` stands for zeros."""
    edges = evenly(condition.shape[0], like.size)
    if isinstance(condition, Csr):
        out = to.buffer(like.shape, like.dtype, apart_from=x)
        cells = _truth(condition.data), condition.indices, as_offsets(condition.indptr)
        run(_pick_cells, edges, as_bits(out), cells, as_bits(x), as_bits(y), like.shape[1])
    else:
        out = to.buffer(like.shape, like.dtype)
        run(_pick_rows, edges, as_bytes(out), _truth(condition), as_bytes(x), as_bytes(y), out[:1].nbytes)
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
