"""Views, writes through them, conversions, and the operators that make or join tensors.

torch says of every view where its elements lie in the memory that it shares. So one rule serves them all.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.aten.numbers import holds, is_real
from opconform.aten.rules import define, rule
from opconform.aten.step import Step
from opconform.definitions.indexing import summed_at
from opconform.definitions.padding import Pads, pad, pad_from_itself
from opconform.tensors.containers import Array, Shape
from opconform.tracing import NoRule, StandIn
from opconform.tracing.stand_in import freed

_PAD_MODES = {"reflection": "reflect", "replication": "edge"}


@rule("moves", "flattened")
def _flattened(x: Array, order: Sequence[int]) -> Array:
    """A dense tensor's memory. `order` has its axes from the outermost to the innermost."""
    return np.transpose(x, order).reshape(-1)


@rule("moves", "viewed")
def _viewed(memory: Array, shape: Shape, strides: Sequence[int], offset: int) -> Array:
    def view(flat: Array) -> Array:
        if not math.prod(shape):
            return flat[:0].reshape(shape)
        if offset + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True)) >= len(
            flat
        ):
            raise IndexError("a view reaches past the end of its tensor")
        steps = [stride * flat.strides[0] for stride in strides]
        return np.lib.stride_tricks.as_strided(flat[offset:], shape, steps, subok=True, writeable=False)

    return memory.moved(view) if isinstance(memory, StandIn) else view(memory)


@rule("moves", "written")
def _written(memory: Array, x: Array, strides: Sequence[int], offset: int, *, step: Step) -> Array:
    result = (step.numbers.real(memory) if isinstance(x, StandIn) else memory).copy()
    result[_viewed(np.arange(len(memory)), x.shape, strides, offset)] = x
    return result


@rule("moves", "_to_copy")
def _to_copy(x: Array, *, step: Step) -> Array:
    if not (is_real(step.dtype) and is_real(step.operand_dtype)):
        return step.numbers.converted(x, step.operand_dtype, step.dtype)
    if step.node.source.called != "aten._to_copy":  # It is part of an operator that torch has taken apart.
        return x if holds(step.dtype, step.operand_dtype) else step.rounded(x)
    # The judge allows every output its last rounding, and a second one would loosen that.
    is_last = step.node in step.graph.last_steps and not step.wants_all
    return x if is_last else step.numbers.converted(x, step.operand_dtype, step.dtype)


@rule("moves", "view.dtype")
def _bits(x: Array, dtype: str, *, step: Step) -> Array:
    if is_real(dtype) or is_real(step.operand_dtype):
        raise NoRule("the bits of a float", "Use arithmetic", f"They are read {step.node.source.line}")
    return np.array(step.numbers.decided(x, step.operand_dtype), order="C").view(dtype)


@rule("moves", "empty", "empty_strided", "empty_permuted")
def _empty(*_: Any, step: Step) -> Array:
    return freed(step.full(0), np.True_)


@rule("moves", "arange")
def _arange(*limits: Any, step: Step) -> Array:
    start, stride = limits[0] if len(limits) > 1 else 0, limits[2] if len(limits) > 2 else 1
    counts = np.arange(step.shape[0])
    if not is_real(step.dtype):
        return start + counts * stride
    if float(start).is_integer() and float(stride).is_integer():
        return step.numbers.converted(int(start) + counts * int(stride), "int64", step.dtype)
    return step.rounded(step.rounded(step.numbers.real(counts) * stride) + start)


@rule("selects", "cat")
def _cat(tensors: Sequence[Array], dim: int, *, step: Step) -> Array:
    parts = [x for x in tensors if x.size]
    return np.concatenate(parts, dim) if parts else step.full(0)


def _pads(amounts: Sequence[int]) -> Pads:
    """torch lists them from the last axis on."""
    return list(zip(amounts[::2], amounts[1::2], strict=True))[::-1]


define(
    "moves",
    clone=lambda x: x,
    flip=lambda x, dims: np.flip(x, dims) if x.ndim else x,
    repeat=lambda x, repeats: np.tile(x, repeats),
    tril=lambda x, diagonal: np.where(np.tri(x.shape[-2], x.shape[-1], diagonal, bool), x, 0),
    triu=lambda x, diagonal: np.where(np.tri(x.shape[-2], x.shape[-1], diagonal - 1, bool), 0, x),
    full=lambda shape, value, *, step: step.full(value),
    scalar_tensor=lambda value, *, step: step.full(value),
    constant_pad_nd=lambda x, amounts, value, *, step: pad(x, _pads(amounts), step.scalar(value)),
)


@rule("moves", *(f"{kind}_pad{rank}d" for kind in _PAD_MODES for rank in (1, 2, 3)))
def _padded(x: Array, amounts: Sequence[int], *, step: Step) -> Array:
    return pad_from_itself(x, _pads(amounts), _PAD_MODES[step.node.name.partition("_")[0]])


@rule("accumulates", *(f"{kind}_pad{rank}d_backward" for kind in _PAD_MODES for rank in (1, 2, 3)))
def _padded_backward(gradient: Array, x: Array, amounts: Sequence[int], *, step: Step) -> Array:
    sources = _padded(np.arange(x.size).reshape(x.shape), amounts, step=step)
    return summed_at(gradient, sources, (x.size,)).reshape(x.shape)
