"""Undoing the differences that a backend's conventions allow, before its results are judged."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from opconform.backend.conventions import conformed
from opconform.backend.observation import Observation
from opconform.judge.bounds import Bounded
from opconform.judge.oracle import Oracle
from opconform.tensors.containers import Tensor, arrays_of, is_sparse, storage_of, with_values
from opconform.tensors.entries import places_among, stored_keys
from opconform.tensors.invariants import defect


def with_leeway(
    oracle: Oracle, observation: Observation, requests: Sequence[str], allows: Collection[str]
) -> tuple[Observation, set[str]]:
    """The observation with the allowed differences undone, and the names of those that occurred."""
    if oracle.refusal is not None:
        if observation.raised == "exception" and "errors" in allows:
            return replace(observation, raised="refusal"), {"errors"}
        return observation, set()
    used: set[str] = set()

    def relaxed(at: int, tensor: Tensor | None) -> Tensor | None:
        info = oracle.plan.outputs[at]
        if info is None or tensor is None or requests[at] == "null":
            return tensor
        tensor, taken = conformed(tensor, info.stype, info.dtype, info.shape, allows, info.block)
        used.update(taken)
        if "pattern" in allows or "storage" in taken:
            if (
                moved := _on_pattern_of(oracle.outputs(0)[at], tensor)
            ) is not tensor and "storage" not in taken:
                used.add("pattern")
            return moved
        return tensor

    results = [tuple(map(relaxed, range(len(outputs)), outputs)) for outputs in observation.results]
    return replace(observation, results=results), used


def _on_pattern_of(expected: Tensor, observed: Tensor) -> Tensor:
    """Store or drop zeros so that `observed` has the expected pattern. If that fails, return it as it is."""
    if (
        not is_sparse(expected)
        or (storage_of(observed), tuple(observed.shape)) != (storage_of(expected), tuple(expected.shape))
        or defect(observed)
        or observed.block != expected.block
        or all(map(np.array_equal, arrays_of(observed)[1:], arrays_of(expected)[1:]))
    ):
        return observed
    places, inside = places_among(stored_keys(observed), stored_keys(expected))
    if (observed.data[~inside] != 0).any():
        return observed
    values = np.zeros(expected.data.shape, observed.dtype)
    if not isinstance(expected.data, Bounded):  # A zero that was left out has no sign.
        np.copyto(values, expected.data, "unsafe", where=expected.data == 0)
    values[places[inside]] = observed.data[inside]
    return with_values(expected, values)
