"""embedding and sparse_embedding."""

from opconform import RowSparse
from opconform_numba.arrays import Array, Tensor
from opconform_numba.indexing import take, take_backward
from opconform_numba.loops.operands import rows_of, write_out
from opconform_numba.loops.positions import distinct, locate, positions_of
from opconform_numba.loops.scatter import scatter_add
from opconform_numba.requests import FRESH, Destination, backward, forward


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
    out = to.buffer((*data.shape, width), weight.dtype)
    write_out(out, rows_of(weight, positions))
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
