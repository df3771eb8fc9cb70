"""The inputs of a check against a torch reference: the call's arrays, and the module's drawn tensors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform.aten import Graph
from opconform.aten.indices import compared_inputs, indexed_lengths
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import dtype_name, is_float
from opconform.testing.example import input_name, on_host
from opconform.testing.pair import Request
from opconform.torch_references.first_call import FirstCall
from opconform.torch_references.state import Shared, is_module, missing_parameter, shared_state
from opconform.torch_references.symbolic import torch_dtype_name

_STATISTICS = {"running_mean": None, "running_var": (1e-3, math.inf)}
"""A new module's are 0 and 1, which would hide a fault. So they are drawn, a variance within this domain."""
_UNUSED_LENGTH = 64


@dataclass(frozen=True)
class Inputs:
    arrays: dict[str, Array]
    """The values of the first call, by name."""
    described: dict[str, dict[str, Any]]
    """As in the `inputs` of `assert_conforms`."""
    dtype: str
    """What T is in the first call."""
    own_dtype: str
    """The type of the module's tensors that follow T."""
    shared: list[Shared]
    drawn: list[Shared]
    written: list[int]
    unused: str | None
    """The oracle takes its arithmetic from an input of the type T. This one is added if there is no other."""

    @staticmethod
    def of(request: Request, first: FirstCall) -> "Inputs":
        dtype = first.dtype
        if not is_float(dtype) and (first.real_dtypes or indexed_lengths(first.graph)):
            dtype = first.module_dtype or ("float64" if "float64" in first.real_dtypes else "float32")
        own_dtype = dtype if request.example else first.module_dtype or dtype
        arrays = dict(zip(request.names, first.arrays, strict=True))
        described = _described_arrays(request, arrays, dtype, first.graph)
        shared = shared_state(request.kernel, request.reference)
        drawn = _drawn_state(request, first, shared, first.graph)
        for one in drawn:
            name = input_name([one.name.replace("_orig_mod.", "")], [*arrays, *request.attrs])
            arrays[name] = on_host(one.name, first.state[one.name])
            described[name] = _described_state(arrays[name], one, own_dtype)
        unused = None if "T" in map(dtype_word, described.values()) else input_name(["unused"], arrays)
        if unused:
            arrays[unused] = np.random.default_rng(0).standard_normal(_UNUSED_LENGTH).astype(dtype)
            described[unused] = {"shape": (_UNUSED_LENGTH,)}
        places = [*range(len(first.arrays)), *(first.position(one.name) for one in drawn)]
        written = [at for at, place in enumerate(places) if place in first.trace.written]
        return Inputs(arrays, described, dtype, own_dtype, shared, drawn, written, unused)


def dtype_word(described: Any) -> str:
    """T, or the type that an entry of `inputs` has for itself."""
    if not isinstance(described, Mapping):
        return "T"
    return torch_dtype_name(described.get("dtype", "int64" if "index_into" in described else "T"))


def _drawn_state(request: Request, first: FirstCall, shared: Sequence[Shared], graph: Graph) -> list[Shared]:
    """The parameters that matter, the running statistics, and any other floats that the reference updates."""
    used = [name for name in first.state if first.position(name) in graph.inputs]
    if is_module(request.kernel) and is_module(request.reference):
        unpaired = set(used) - {one.name for one in shared}
        for name, parameter in request.reference.named_parameters():  # type: ignore[attr-defined]
            if name in unpaired:
                raise missing_parameter(name, parameter, request.kernel)

    def is_drawn(one: Shared) -> bool:
        is_written = first.position(one.name) in first.trace.written
        is_statistic = one.name.rpartition(".")[2] in _STATISTICS
        return first.state[one.name].is_floating_point() and (
            is_written or (one.name in used and (one.is_parameter or is_statistic))
        )

    return list(filter(is_drawn, shared))


def _described_state(array: Array, shared: Shared, own_dtype: str) -> dict[str, Any]:
    described = {
        "shape": array.shape,
        "dtype": None if dtype_name(array.dtype) == own_dtype else dtype_name(array.dtype),
        "domain": _STATISTICS.get(shared.name.rpartition(".")[2]),
    }
    return {key: one for key, one in described.items() if one is not None}


def _described_arrays(
    request: Request, arrays: Mapping[str, Array], dtype: str, graph: Graph
) -> dict[str, dict[str, Any]]:
    """The entries of `inputs`. What the caller has given comes first, then what the graph shows."""
    inputs, lengths, compared = {}, indexed_lengths(graph), compared_inputs(graph)
    for at, name in enumerate(request.names):
        given, x = (request.inputs or {}).get(name), arrays[name]
        if request.example:
            found = request.example.described(name, given, dtype)
        else:
            found = dict(given) if isinstance(given, Mapping) else {"shape": given}
        inputs[name] = found
        if isinstance(given, Mapping) and ("index_into" in given or "domain" in given):
            continue
        counts_from_end = x.dtype.kind == "i" and x.min(initial=0) < 0 and at not in compared
        if at in lengths and not counts_from_end:
            found.pop("domain", None)
            found["index_into"] = _length_text(lengths[at], request, arrays, name)
        elif counts_from_end and "index_into" in found:
            found["domain"] = int(x.min()), int(found.pop("index_into"))
    return inputs


def _length_text(length: int, request: Request, arrays: Mapping[str, Array], index: str) -> str:
    """Where shapes vary, any axis that has this length in the first call may be the one that is indexed."""
    varying = [name for name in request.inputs or () if name != index]
    axes = [
        f"{name}.shape[{at - arrays[name].ndim}]"
        for name in varying
        for at, n in enumerate(arrays[name].shape)
        if n == length
    ]
    return f"min({', '.join(axes)})" if len(axes) > 1 else axes[0] if axes else str(length)
