"""Holding a spec's reference against its worked examples, which are all that vouches for it."""

from dataclasses import replace
from typing import Any

import numpy as np

from opconform.cases.case import Case
from opconform.errors import InputError
from opconform.spec.arguments import with_parts
from opconform.spec.evaluation import evaluate_plainly, forward_outputs
from opconform.spec.examples import literal_tensor
from opconform.spec.operator import Operator
from opconform.spec.plan import densified, info_of
from opconform.spec.schema import Example
from opconform.tensors.containers import Tensor, arrays_of
from opconform.tensors.convert import to_dense
from opconform.tensors.text import tensor_text
from opconform.workloads.task import dtype_for

_FOUR_DIGITS = 1e-3
_NOISE = 1e-3
"""Below this, a value counts as being of this size: a written 0 may come out as a rounding error."""


def require_examples_hold(operator: Operator, tolerance: float = _FOUR_DIGITS) -> None:
    for number, example in enumerate(operator.spec.examples, 1):
        try:
            variant = with_parts(operator.taking(example.inputs), example.attributes)
            for name, found, literal in _outcomes(variant, example):
                if found is None:
                    raise ValueError(f"there is no {name}")
                if not _agree(found, written := literal_tensor(literal, "float64"), tolerance):
                    said, given = tensor_text(written), tensor_text(found)
                    raise ValueError(f"it says that {name} is {said}, but the reference gives {given}")
        except (ValueError, TypeError, IndexError) as error:
            raise InputError(f"example {number} of {operator.spec.name}: {error}") from None


def _outcomes(operator: Operator, example: Example) -> list[tuple[str, Tensor | None, Any]]:
    inputs = [
        literal_tensor(example.inputs[name], dtype_for(operator, name, example.dtype))
        for name in operator.spec.inputs
    ]
    if not operator.is_backward:
        case = Case(operator, tuple(inputs), example.attributes)
        found = dict(zip(operator.outputs, forward_outputs(case.plan, inputs), strict=False))
        return [(name, found.get(name), literal) for name, literal in example.outputs.items()]
    if not example.gradients:
        return []
    case = Case(operator, (*inputs, literal_tensor(example.out_grad, example.dtype)), example.attributes)
    plan = case.plan if case.plan.rule else densified(case.plan)
    assert plan is not None
    given = case.inputs if case.plan.rule else list(map(to_dense, case.inputs))
    found = dict(
        zip(operator.spec.inputs, evaluate_plainly(operator, plan.rule, given, plan.attrs), strict=True)
    )
    return [(f"the gradient of {name}", found[name], literal) for name, literal in example.gradients.items()]


def _agree(found: Tensor, written: Tensor, tolerance: float) -> bool:
    if replace(info_of(found), dtype="float64") != info_of(written):
        return False
    (values, *indices), (wanted, *places) = arrays_of(found), arrays_of(written)
    return all(map(np.array_equal, indices, places)) and bool(
        np.allclose(values.astype(np.float64), wanted, tolerance, tolerance * _NOISE, equal_nan=True)
    )
