"""The call that is made before a case, on the same memory, to expose what a kernel remembers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from opconform.cases.case import SHUFFLED, Case
from opconform.spec.evaluation import evaluate_plainly
from opconform.spec.plan import densified
from opconform.spec.schema import Attribute, Input
from opconform.tensors.containers import Array, Tensor, is_sparse, values_of, with_values
from opconform.tensors.convert import to_dense
from opconform.tensors.entries import mirrored


def primer_call(
    case: Case, is_served: Callable[[Case], bool] = lambda _: True
) -> tuple[tuple[Tensor, ...], dict[str, Any]]:
    """Inputs and attributes that differ from the case's, in arrays of the same sizes.

    A kernel may do anything on a call that it does not serve, and a refused call leaves nothing to remember.
    So a change is left out unless the call stays valid and `is_served` holds for it.
    """
    options = _other_attributes(case) if case.primer == "attributes" else _other_inputs(case)

    def changed(changes: dict[str, Any]) -> Case | None:
        primer = _with_changes(case, changes)
        return primer if _is_valid(primer, case) and is_served(primer) else None

    if primer := changed({name: others[0] for name, others in options.items() if others}):
        return primer.inputs, primer.plan.attrs
    primer, kept = case, dict[str, Any]()
    for name, others in options.items():
        for other in others:
            if found := changed(kept | {name: other}):
                primer, kept[name] = found, other
                break
    return primer.inputs, primer.plan.attrs


def _with_changes(case: Case, changes: dict[str, Any]) -> Case:
    operator = case.operator
    attrs, tensors = (changes, {}) if case.primer == "attributes" else ({}, changes)
    given = tuple(tensors.get(name, own) for name, own in zip(operator.given, case.given, strict=True))
    primer = replace(case, given=given, attrs=case.attrs | attrs)
    if not attrs:
        vars(primer)["plan"] = case.plan
    # A forward output among the inputs is changed like the others, and is not computed again.
    tensors = tensors | dict(zip(operator.given, primer.given, strict=True))
    vars(primer)["inputs"] = tuple(
        tensors.get(name, own) for name, own in zip(operator.inputs, case.inputs, strict=True)
    )
    return primer


def _is_valid(primer: Case, case: Case) -> bool:
    """Whether the spec and its reference take the call, and its results fit the case's `out`."""
    try:
        plan = primer.plan
        if primer.flaw() or plan.rule is not case.plan.rule or plan.outputs != case.plan.outputs:
            return False
        native = plan if plan.rule else densified(plan)
        assert native is not None
        inputs = primer.inputs if plan.rule else [to_dense(tensor) for tensor in primer.inputs]
        evaluate_plainly(plan.operator, native.rule, inputs, native.attrs)
    except Exception:  # A user's reference may refuse a call with any exception.
        return False
    return True


def _other_attributes(case: Case) -> dict[str, list[Any]]:
    attributes = case.operator.spec.attributes
    return {name: _other_settings(kind, case.plan.attrs.get(name)) for name, kind in attributes.items()}


def _other_settings(attribute: Attribute, value: Any) -> list[Any]:
    if attribute.type in ("float", "scalar") and value is not None:
        return [type(value)(other) for other in (2, 3, 0.5, -2) if type(value)(other) != value]
    if attribute.type == "choice" and value is not None:
        at = attribute.choices.index(value)
        return [attribute.choices[at - step] for step in range(1, len(attribute.choices))]
    return []


def _other_inputs(case: Case) -> dict[str, list[Tensor]]:
    options = {}
    increasing = {error.out_of_range for error in case.operator.direction.errors if error.or_unsorted}
    for name, tensor in zip(case.operator.inputs, case.inputs, strict=True):
        values = _other_values(values_of(tensor), case.operator.spec.inputs.get(name))
        if name in increasing:  # Zeros would be refused.
            first = np.arange(values.size).reshape(values.shape).astype(values.dtype)
            options[name] = [first] if case.primer == "values" else []
        elif case.primer == SHUFFLED:
            own = values_of(tensor)
            options[name] = [with_values(tensor, np.roll(own, 1) if own.ndim else own)]
        elif case.primer == "values":
            options[name] = [with_values(mirrored(tensor) if is_sparse(tensor) else tensor, values)]
        else:
            changed, middle = values_of(tensor).copy(), slice(values.size // 3, values.size // 3 + 1)
            changed.reshape(-1)[middle] = values.reshape(-1)[middle]
            options[name] = [with_values(tensor, changed)]
    return options


def _other_values(values: Array, described: Input | None) -> Array:
    if described and described.index_into:
        return np.zeros_like(values)
    if described and described.values == "truth":
        return np.asarray(values == 0).astype(values.dtype)
    return np.where(values == 5, 6, 5).astype(values.dtype)
