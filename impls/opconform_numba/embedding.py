"""embedding and sparse_embedding."""

from opconform import RowSparse
from opconform_numba.arrays import Array, Span, Tensor, as_bytes
from opconform_numba.compiler.jit import loop
from opconform_numba.compiler.memory import prefetch
from opconform_numba.indexing import take, take_backward
from opconform_numba.loops.movement import LOOKAHEAD, move_or_clear
from opconform_numba.loops.positions import distinct, locate, positions_of
from opconform_numba.loops.scatter import scatter_add
from opconform_numba.requests import FRESH, Destination, backward, forward
from opconform_numba.threads import evenly, run


@loop
def _gather_stored(start: int, stop: int, out: Span, table: Span, slots: Span, width: int) -> None:
    for pick in range(start, stop):
        prefetch(table, max(slots[min(pick + LOOKAHEAD, stop - 1)], 0) * width, width)
        move_or_clear(out, pick * width, table, slots[pick] * width, width, slots[pick] >= 0)


# sparse_embedding lacks the attribute `sparse_grad`, and is embedding with it set.
@forward("sparse_embedding", "dense", "any")
@forward("embedding", "dense", "any")
def embedding(
    data: Array, weight: Tensor, *, sparse_grad: bool = True, to: Destination, **_: object
) -> Array:
    if not isinstance(weight, RowSparse):
        return take(weight, data, axis=0, mode="clip", to=to)
    length, width = weight.shape
    positions = positions_of(data, length, "raise" if sparse_grad and len(weight.indices) else "clip")
    slots, out = locate(positions, weight.indices, length), to.buffer((*data.shape, width), weight.dtype)
    edges = evenly(len(slots), out.size)
    run(_gather_stored, edges, as_bytes(out), as_bytes(weight.data), slots, width * out.itemsize)
    return to.deliver(out)


@backward("sparse_embedding", "dense", "dense", "any")
@backward("embedding", "dense", "dense", "any")
def embedding_backward(
    out_grad: Array, data: Array, weight: Tensor, *, sparse_grad: bool = True, to: Destination, **_: object
) -> Tensor:
    if not sparse_grad:
        return take_backward(out_grad, weight, data, axis=0, mode="clip", of=0, to=to)
    length, width = weight.shape
    positions = positions_of(data, length, "raise")
    rows = distinct(positions, length)
    sums = scatter_add(out_grad, locate(positions, rows, length), (len(rows), width), 0)
    return to.deliver(RowSparse(FRESH.deliver(sums, out_grad.dtype), rows, weight.shape))
