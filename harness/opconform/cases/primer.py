"""The call that is made before a case, on the same memory, to expose what a kernel remembers."""

from typing import Any

import numpy as np

from opconform.cases.case import Case
from opconform.spec.schema import Attribute, Input
from opconform.tensors.containers import Array, Csr, RowSparse, Tensor, values_of, with_values


def primer_call(case: Case) -> tuple[tuple[Tensor, ...], dict[str, Any]]:
    """Inputs and attributes that differ from the case's, in arrays of the same sizes."""
    spec, attrs = case.operator.spec, case.plan.attrs
    if case.primer == "attributes":
        return case.inputs, attrs | {
            name: _other_setting(kind, attrs[name]) for name, kind in spec.attributes.items()
        }
    inputs = []
    increasing = {error.out_of_range for error in case.operator.direction.errors if error.or_unsorted}
    for name, tensor in zip(case.operator.inputs, case.inputs, strict=True):
        values = _other_values(values_of(tensor), spec.inputs.get(name))
        if name in increasing:  # Zeros would be refused, and a refused call leaves nothing to remember.
            first = np.arange(values.size).reshape(values.shape).astype(values.dtype)
            inputs.append(first if case.primer == "values" else tensor)
        elif case.primer == "values":
            inputs.append(with_values(_mirrored(tensor), values))
        else:
            changed, middle = values_of(tensor).copy(), slice(values.size // 3, values.size // 3 + 1)
            changed.reshape(-1)[middle] = values.reshape(-1)[middle]
            inputs.append(with_values(tensor, changed))
    return tuple(inputs), attrs


def _other_setting(attribute: Attribute, value: Any) -> Any:
    if attribute.type in ("float", "scalar") and value is not None:
        return type(value)(3 if value == 2 else 2)
    if attribute.type == "choice" and value is not None:
        return attribute.choices[attribute.choices.index(value) - 1]
    return value


def _other_values(values: Array, described: Input | None) -> Array:
    if described and described.index_into:
        return np.zeros_like(values)
    if described and described.values == "truth":
        return np.asarray(values == 0).astype(values.dtype)
    return np.where(values == 5, 6, 5).astype(values.dtype)


def _mirrored(tensor: Tensor) -> Tensor:
    """The pattern turned by half a circle, which is canonical too."""
    if isinstance(tensor, Csr):
        indptr = tensor.indptr[-1] - tensor.indptr[::-1]
        return Csr(tensor.data, tensor.shape[1] - 1 - tensor.indices[::-1], indptr, tensor.shape)
    if isinstance(tensor, RowSparse):
        return RowSparse(tensor.data, tensor.shape[0] - 1 - tensor.indices[::-1], tensor.shape)
    return tensor
