"""What a spec leaves open: inputs that cases must avoid, and elements of a result that are not judged."""

from collections.abc import Sequence

import numpy as np

from opconform.spec.functions import apply
from opconform.spec.plan import Plan
from opconform.tensors.containers import Array, Tensor
from opconform.tensors.dtypes import cast
from opconform.tensors.memory import same_bytes


def made_valid(plan: Plan, given: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """The given tensors, changed where the spec defines no result for them."""
    operator = plan.operator.forward
    if operator.spec.valid_inputs is None:
        return tuple(given)
    inputs = given[: len(operator.inputs)]
    changed = apply(operator.function(operator.spec.valid_inputs), inputs, plan.settings)
    pairs = zip((one for one in changed if one is not None), inputs, strict=True)
    return *(np.asarray(cast(new, old.dtype), order="C") for new, old in pairs), *given[len(inputs) :]


def open_input(plan: Plan, given: Sequence[Tensor]) -> str | None:
    """The name of an input whose values leave the result open, if there is one."""
    if plan.operator.spec.valid_inputs is None:
        return None
    triples = zip(plan.operator.given, given, made_valid(plan, given), strict=True)
    return next((name for name, old, new in triples if new is not old and not same_bytes(old, new)), None)


def open_elements(plan: Plan, inputs: Sequence[Tensor]) -> list[Array] | None:
    """For each output, a flat mask of the elements that may be anything. None if there is no such element."""
    if (path := plan.operator.direction.accuracy.open) is None:
        return None
    masks = apply(plan.operator.function(path), inputs, plan.attrs)
    flat = [
        np.broadcast_to(mask, info.shape).reshape(-1) if info else np.zeros(0, bool)
        for mask, info in zip(masks, plan.outputs, strict=True)
    ]
    return flat if any(mask.any() for mask in flat) else None
