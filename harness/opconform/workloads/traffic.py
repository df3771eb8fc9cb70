"""The bytes of each tensor that any kernel must move. They set its ceiling, so they err on the low side."""

from collections.abc import Sequence

import numpy as np

from opconform.cases.case import Case
from opconform.errors import OperatorError
from opconform.spec.evaluation import evaluate_plainly, value_positions
from opconform.tensors.containers import Tensor, arrays_of, storage_of, values_of, with_values
from opconform.tensors.dtypes import dtype_named
from opconform.tensors.memory import same_tensors


def moved_bytes(case: Case, outputs: Sequence[Tensor | None]) -> list[int]:
    """For the inputs and then the outputs, which are the plain reference's.

    Values that the result does not depend on need not be read. An output can share an input's index arrays,
    and if all values lie on one pattern, nothing has to look at it.
    """
    tensors, ignored = [*case.inputs, *outputs], _ignored_inputs(case, outputs)
    values = [
        values_of(tensor).size * dtype_named(info.dtype).itemsize if info and at not in ignored else 0
        for at, (info, tensor) in enumerate(
            zip((*case.plan.inputs, *case.plan.outputs), tensors, strict=True)
        )
    ]
    moving = [tensor for tensor, size in zip(tensors, values, strict=True) if size]
    indices = [
        0 if all(_same_pattern(x, other) for other in moving) else _index_bytes(x) for x in case.inputs
    ]
    indices += [
        0 if info is None or any(_same_pattern(y, x) for x in case.inputs) else _index_bytes(y)
        for info, y in zip(case.plan.outputs, outputs, strict=True)
    ]
    return [sum(pair) for pair in zip(values, indices, strict=True)]


def _ignored_inputs(case: Case, wanted: Sequence[Tensor | None]) -> set[int]:
    """The positions of the inputs whose values can be zeroed without changing the result."""
    plan = case.plan
    if plan.rule is None:
        return set()
    ignored = set()
    with np.errstate(all="ignore"):
        for at in value_positions(plan.operator):
            inputs = list(case.inputs)
            inputs[at] = with_values(inputs[at], np.zeros_like(values_of(inputs[at])))
            try:
                found = evaluate_plainly(plan.operator, plan.rule, inputs, plan.attrs)
            except OperatorError:
                continue
            if all(
                same_tensors(a, b) for a, b, info in zip(found, wanted, plan.outputs, strict=True) if info
            ):
                ignored.add(at)
            del found
    return ignored


def _index_bytes(tensor: Tensor) -> int:
    return sum(array.nbytes for array in arrays_of(tensor)[1:])


def _same_pattern(one: Tensor, other: Tensor) -> bool:
    return storage_of(one) == storage_of(other) and all(
        map(np.array_equal, arrays_of(one)[1:], arrays_of(other)[1:])
    )
