"""A first trace of a torch reference, which shows what becomes of each of its tensors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from opconform.aten import Graph, Run
from opconform.aten.numbers import is_real
from opconform.spec.expression import TensorInfo
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import dtype_name, dtype_named
from opconform.testing.arguments import Function
from opconform.testing.example import input_name, on_host
from opconform.testing.improvising import drafted
from opconform.testing.pair import Request
from opconform.testing.probing import first_working
from opconform.torch_references.probing import ReferenceFailed, explaining
from opconform.torch_references.reference import TracedReference
from opconform.torch_references.state import state_of
from opconform.torch_references.symbolic import torch_dtype_name
from opconform.torch_references.tracing import Trace


@dataclass(frozen=True)
class FirstCall:
    """Its inputs are the call's arrays, and then all the module's tensors."""

    arrays: list[Array]
    attrs: dict[str, Any]
    dtype: str
    module_dtype: str | None
    """That of the module's largest tensor of floats."""
    device: str
    """Where the example lies, or else the module."""
    state: dict[str, Any]
    trace: Trace
    takes_strides: bool

    @property
    def graph(self) -> Graph:
        return self.trace.forward(self.trace.written)

    @property
    def real_dtypes(self) -> set[str]:
        return {one.dtype for node in self.graph.nodes for one in node.results if one and is_real(one.dtype)}

    def position(self, name: str) -> int:
        return len(self.arrays) + list(self.state).index(name)


def first_call(request: Request) -> FirstCall:
    """The example, or else the first of a few small calls that the reference takes."""
    state, arguments = state_of(request.reference), request.arguments_for(request.reference)
    floats = [x for x in state.values() if x.is_floating_point()]
    module_dtype = torch_dtype_name(max(floats, key=lambda x: x.numel()).dtype) if floats else None
    device = (
        str(floats[0].device)
        if floats
        else (request.example.options if request.example else {}).get("device", "cpu")
    )
    sketch = request.sketch(request.reference, module_dtype or "float32")

    def tried(arrays: list[Array], attrs: Mapping[str, Any], dtype: str) -> FirstCall:
        dtypes = [dtype_name(x.dtype) for x in arrays]
        own = (torch_dtype_name(x.dtype) for x in state.values())
        dtypes += [dtype if one == module_dtype and not request.example else one for one in own]
        values = [*arrays, *(on_host(name, x) for name, x in state.items())]
        reference = TracedReference(
            request.reference, arguments, len(arrays), list(state), dtypes, dtype, dtype, values
        )
        shapes = [x.shape for x in values]
        traced = partial(reference.trace, shapes, dtype, tuple(attrs.items()))
        with explaining(shapes[: len(arrays)]):
            trace = traced(run=Run(values))
        if not (trace.returned or trace.written):
            error = TypeError(f"it returned {', '.join(trace.others) or None}, and wrote to no input")
            raise ReferenceFailed(error, shapes[: len(arrays)])
        takes_strides = all(
            _works(partial(traced, run=Run(values), strides=one)) for one in _other_strides(arrays)
        )
        return FirstCall(arrays, dict(attrs), dtype, module_dtype, device, state, trace, takes_strides)

    def on_zeros(infos: Sequence[TensorInfo], attrs: Mapping[str, Any]) -> FirstCall:
        return tried(
            [np.zeros(one.shape, dtype_named(one.dtype)) for one in infos[:-1]], attrs, sketch.dtypes[0]
        )

    if request.example:
        attrs = {
            name: given[0] if isinstance(given, list) and given else given
            for name, given in request.attrs.items()
        }
        return tried(list(request.example.arrays.values()), attrs, request.example.dtype)
    # A spec needs an input of the values' type, and all of the caller's may be indices.
    extra = {input_name(["unused"], request.names): ""}
    with drafted(replace(sketch, inputs={**sketch.inputs, **extra})) as (draft, _):
        return first_working(draft, [*sketch.storage, "dense"], sketch.condition, on_zeros)


def _other_strides(arrays: Sequence[Array]) -> list[dict[int, list[int]]]:
    """Transposed, and with padded rows. A reference that views its input takes neither."""
    lengths = {at: [max(n, 1) for n in x.shape] for at, x in enumerate(arrays) if x.ndim > 1}
    transposed = {at: [math.prod(own[:axis]) for axis in range(len(own))] for at, own in lengths.items()}
    padded = {
        at: [*(math.prod(own[axis + 1 : -1]) * (own[-1] + 3) for axis in range(len(own) - 1)), 1]
        for at, own in lengths.items()
    }
    return [transposed, padded] if lengths else []


def _works(traced: Function) -> bool:
    try:
        traced()
    except (RuntimeError, ValueError, AssertionError):
        return False
    return True
