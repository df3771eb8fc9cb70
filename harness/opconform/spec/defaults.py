"""What a spec may leave out: its storage rules, and all of a backward pass that follows from the forward."""

from typing import Any

from opconform.spec.schema import Backward, Direction, Rule, Spec
from opconform.spec.variadic import repeat_of


def with_defaults(spec: Spec) -> Spec:
    update: dict[str, Any] = {}
    if not spec.storage:
        update |= _dense_only(spec, spec, len(spec.inputs), ["dense"] * len(spec.outputs))
    if spec.backward:
        update["backward"] = _backward(spec, spec.backward)
    return spec.model_copy(update=update)


def _backward(spec: Spec, backward: Backward) -> Backward:
    update: dict[str, Any] = {}
    if not backward.differentiable:
        update["differentiable"] = tuple(
            name
            for name, tensor in spec.inputs.items()
            if tensor.dtype == "T" and tensor.values != "truth" and not tensor.index_into
        )
    if backward.reference is None:
        # Right ways to write one derivative disagree on NaN and the infinities.
        update["accuracy"] = backward.accuracy.model_copy(update={"non_finite": "open"})
        if "uses" not in backward.model_fields_set:
            update["uses"] = tuple(spec.inputs)
    backward = backward.model_copy(update=update)
    if backward.storage:
        return backward
    gradients = ["dense" if name in backward.differentiable else None for name in spec.inputs]
    inputs = len(spec.outputs) + len(backward.uses)
    return backward.model_copy(update=_dense_only(spec, backward, inputs, gradients))


def _dense_only(spec: Spec, direction: Direction, inputs: int, outputs: list[Any]) -> dict[str, Any]:
    """A spec that says nothing of storage takes no sparse tensor."""
    rule = (
        {"in": ["dense..."], "out": ["dense..."]}
        if repeat_of(spec)
        else {"in": ["dense"] * inputs, "out": outputs}
    )
    otherwise = direction.otherwise if "otherwise" in direction.model_fields_set else "error"
    return {"storage": (Rule.model_validate(rule),), "otherwise": otherwise}
