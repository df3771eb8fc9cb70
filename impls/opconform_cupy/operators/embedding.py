"""embedding and sparse_embedding."""

import math

from opconform import RowSparse
from opconform_cupy.operators.indexing import take, take_backward
from opconform_cupy.operators.registry import forward, gradient
from opconform_cupy.primitives.declarations import WORD_OF_SIZE, WORDS, declare
from opconform_cupy.primitives.destination import Destination
from opconform_cupy.primitives.layout import Tensor, contiguous
from opconform_cupy.primitives.positions import Mode, distinct, resolved, slots_of
from opconform_cupy.runtime.gpu import Gpu
from opconform_cupy.runtime.parameters import Array

_GATHER_STORED = declare("layers.cu", "gather_stored", WORDS)


# sparse_embedding lacks the attribute `sparse_grad`, and is embedding with it set.
@forward("sparse_embedding", "dense", "any")
@forward("embedding", "dense", "any")
def embedding(
    gpu: Gpu, to: Destination, data: Array, weight: Tensor, *, sparse_grad: bool = True, **_: object
) -> Array:
    if not isinstance(weight, RowSparse):
        return take(gpu, to, weight, data, axis=0, mode="clip")
    weight, (length, width) = contiguous(gpu, weight), weight.shape
    mode = Mode.RAISE if sparse_grad and weight.indices.size else Mode.CLIP
    slots = slots_of(gpu, resolved(gpu, data, length, mode), weight.indices)
    out = (gpu.empty if to.adds else to.open)((*data.shape, width), weight.dtype)
    word = math.gcd(16, width * out.itemsize, gpu.address(out), gpu.address(weight.data))
    words = width * out.itemsize // word
    kernel = _GATHER_STORED[WORD_OF_SIZE[word]]
    gpu.launch_over(slots.size * words, kernel, out, weight.data, slots, words, slots.size * words)
    return to.deliver(out, out.dtype) if to.adds else to.close(out)


@gradient("sparse_embedding", "dense", "dense", "any", of=1)
@gradient("embedding", "dense", "dense", "any", of=1)
def embedding_backward(
    gpu: Gpu,
    to: Destination,
    out_grad: Array,
    data: Array,
    weight: Tensor,
    *,
    sparse_grad: bool = True,
    **_: object,
) -> Tensor:
    if not sparse_grad:
        return take_backward(gpu, to, out_grad, weight, data, axis=0, mode="clip")
    positions = resolved(gpu, data, weight.shape[0], Mode.RAISE)
    rows = distinct(gpu, positions, weight.shape[0])
    stored, slots = gpu.empty((rows.size, weight.shape[1]), out_grad.dtype), slots_of(gpu, positions, rows)
    take_backward(gpu, Destination(gpu, stored), out_grad, stored, slots, axis=0, mode="clip")
    return RowSparse(stored, rows, weight.shape)
