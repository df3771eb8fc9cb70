"""What a reference shows of itself when it is run on stand-ins: its cost, its steps and its sentinels."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opconform.spec.evaluation import number_positions
from opconform.spec.expression import TensorInfo
from opconform.spec.functions import Function, apply
from opconform.spec.plan import Plan
from opconform.tensors.containers import Array
from opconform.tensors.dtypes import is_float
from opconform.tracing.dry_run import Hollow, Meter
from opconform.tracing.integers import Integers
from opconform.tracing.survey import Survey, Surveyed


def dry_run(
    reference: Function, infos: Sequence[TensorInfo], attrs: Mapping[str, Any], meter: Meter
) -> tuple[tuple[Any, ...], list[Any]]:
    """Run the reference on the shapes of dense inputs. Return its results and the arguments that it got."""
    like = Hollow((), next((info.dtype for info in infos if is_float(info.dtype)), "float32"), meter)
    arguments = [
        Hollow(info.shape, like.dtype, meter)
        if is_float(info.dtype)
        else Integers.of(np.zeros(info.shape, info.dtype), like)
        for info in infos
    ]
    return apply(reference, arguments, attrs), arguments


def surveyed(plan: Plan, inputs: Sequence[Array]) -> Survey:
    """Run the forward reference on dense inputs, and record what each input meets."""
    forward = plan.forward or plan
    survey, numbers = Survey(len(inputs)), number_positions(forward.operator)
    like = Surveyed.input(np.zeros((), np.float32), 0, survey)
    arguments: list[Any] = [array.copy() for array in inputs]
    for at in numbers:
        if is_float(inputs[at].dtype):
            arguments[at] = Surveyed.input(inputs[at].astype(np.float32), at, survey)
        else:
            arguments[at] = Integers.of(arguments[at], like)
    apply(forward.operator.reference(forward.rule), arguments, forward.attrs)
    return survey


def sentinels(plan: Plan) -> dict[str, list[int]]:
    """For each integer input of the forward pass, the values that the reference singles out."""
    forward = plan.forward or plan
    if set(forward.storage) != {"dense"}:
        return {}
    reference = forward.operator.reference(forward.rule)
    _, arguments = if_followed(lambda: dry_run(reference, forward.inputs, forward.attrs, Meter())) or ((), [])
    return {
        name: sorted(x.compared_with)
        for name, x in zip(forward.operator.inputs, arguments, strict=False)
        if isinstance(x, Integers) and x.compared_with and math.prod(x.shape)
    }


def if_followed(run: Callable[[], Any]) -> Any:
    """Run the function, and return None if the reference raises. The oracle reports a faulty reference."""
    try:
        return run()
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None
