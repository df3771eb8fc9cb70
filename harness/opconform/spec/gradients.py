"""The reference of a backward pass that has none of its own, derived from the forward one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opconform.spec.functions import apply
from opconform.spec.schema import Spec
from opconform.tensors.containers import (
    Array,
    Tensor,
    block_of,
    is_sparse,
    storage_of,
    values_of,
    with_values,
)
from opconform.tensors.convert import to_dense
from opconform.tensors.entries import stored_keys
from opconform.tracing import StandIn, Traced
from opconform.tracing.stand_in import centre, freed
from opconform.tracing.tape import gradients


def derived_backward(spec: Spec, forward: Callable[..., Any]) -> Callable[..., tuple[Tensor | None, ...]]:
    assert spec.backward is not None
    uses, count = spec.backward.uses, len(spec.outputs)
    numbers = [name for name, tensor in spec.inputs.items() if tensor.dtype == "T"]
    # A saved output is rounded, and a closed form may get any intermediate back from it.
    rounds = any(name in spec.outputs for name in uses)

    def backward(*tensors: Tensor, wrt: tuple[int, ...], **attrs: Any) -> tuple[Tensor | None, ...]:
        given = dict(zip(uses, tensors[count:], strict=True))
        like = values_of(given[numbers[0]])
        traced = {
            name: Traced.start(values_of(given[name]), like, at in wrt, rounds)
            for at, name in enumerate(spec.inputs)
            if name in numbers
        }
        starts, some = {name: x.step for name, x in traced.items()}, traced[numbers[0]]
        results = apply(
            forward,
            [
                with_values(given[name], traced[name]) if name in traced else given[name]
                for name in spec.inputs
            ],
            {
                name: some.then(value) if isinstance(value, StandIn) else value
                for name, value in attrs.items()
            },
        )
        seeds = [
            (values_of(result).step, _values_on(result, out_grad))
            for result, out_grad in zip(results, tensors[:count], strict=True)
            if isinstance(values_of(result), Traced)
        ]
        found = dict(zip(starts, gradients(seeds, list(starts.values())), strict=True))
        return tuple(
            _as_gradient(given[name], found[name]) if at in wrt else None
            for at, name in enumerate(spec.inputs)
        )

    return backward


def _as_gradient(tensor: Tensor, values: Array | None) -> Tensor:
    if values is None:
        return with_values(tensor, np.zeros_like(values_of(tensor)))
    return with_values(tensor, freed(values.copy(), ~np.isfinite(centre(values))))


def _values_on(result: Tensor, out_grad: Tensor) -> Array:
    """What the output gradient holds where the result stores a value."""
    if not is_sparse(result):
        return to_dense(out_grad)
    if (storage_of(out_grad), block_of(out_grad)) != (storage_of(result), result.block):
        return to_dense(out_grad)[result.cells()]
    _, wanted, stored = np.intersect1d(stored_keys(result), stored_keys(out_grad), True, return_indices=True)
    values = np.zeros_like(out_grad.data, shape=result.data.shape)
    values[wanted] = out_grad.data[stored]
    return values
