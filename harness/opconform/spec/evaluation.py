"""Running a spec's reference function on plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opconform.spec.functions import Function, apply
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, densified, info_of, output_dtype
from opconform.spec.schema import OUTPUTS, Rule, Spec
from opconform.tensors.containers import Array, Tensor, values_of, with_values
from opconform.tensors.convert import from_dense, to_dense
from opconform.tensors.dtypes import DTYPES, cast, compute_dtype, dtype_name


def value_positions(operator: Operator) -> list[int]:
    """The inputs that enter arithmetic, as opposed to indices and conditions."""
    described = operator.spec.inputs
    return [
        at for at, name in enumerate(operator.inputs) if name not in described or described[name].dtype == "T"
    ]


def number_positions(operator: Operator) -> list[int]:
    """The values, and the inputs of a type of their own that are neither indices nor conditions."""
    described = [operator.spec.inputs.get(name) for name in operator.inputs]
    return [
        at
        for at, one in enumerate(described)
        if one is None or one.dtype == "T" or not (one.index_into or one.values == "truth")
    ]


def evaluate_plainly(
    operator: Operator, rule: Rule | None, inputs: Sequence[Tensor], attrs: Mapping[str, Any]
) -> tuple[Tensor, ...]:
    """The reference in the tensors' own type. A narrow type is computed in a wider one and rounded once."""
    positions, given = value_positions(operator), inputs
    # An output, and so its gradient, may have another type than the values.
    own_inputs = [at for at in positions if operator.inputs[at] in operator.spec.inputs]
    dtype = inputs[(own_inputs or positions)[0]].dtype
    if not operator.direction.accuracy.exact:
        numbers = number_positions(operator)
        inputs = [
            _as(tensor, compute_dtype(dtype if at in positions else tensor.dtype))
            if at in numbers
            else tensor
            for at, tensor in enumerate(inputs)
        ]
    results = _sparing_inputs(operator.reference(rule), inputs, attrs, given)
    if operator.is_backward:
        dtypes = [
            (one.dtype if one.dtype in DTYPES else dtype_name(dtype)) if at in attrs["wrt"] else None
            for at, one in enumerate(operator.spec.inputs.values())
        ]
    else:
        dtypes = _output_dtypes(operator, given, attrs)
        # A reference need not return the optional outputs at the end that nobody asks for.
        results += (None,) * (len(dtypes) - len(results)) if OUTPUTS in attrs else ()
    return tuple(
        None if result is None or wanted is None else _as(result, wanted) if wanted in DTYPES else result
        for result, wanted in zip(results, dtypes, strict=True)
    )


def _output_dtypes(
    operator: Operator, inputs: Sequence[Tensor], attrs: Mapping[str, Any]
) -> list[str | None]:
    """None for an optional output that is not asked for."""
    spec = operator.spec
    bound = {one.dtype: dtype_name(x.dtype) for one, x in zip(spec.inputs.values(), inputs, strict=True)}
    names = dict(attrs)
    if not all(output.dtype.isidentifier() for output in spec.outputs.values()):
        names |= operator.named(list(map(info_of, inputs))) | dict.fromkeys(operator.skipped)
        names["dtype"] = bound["T"]
    return [
        None if one.optional and name not in attrs[OUTPUTS] else output_dtype(operator, one, bound, names)
        for name, one in spec.outputs.items()
    ]


def depends_on_values(spec: Spec) -> bool:
    """Whether an output's shape is known only once the reference has run."""
    return any(output.largest_shape for output in spec.outputs.values())


def with_true_shapes(plan: Plan, inputs: Sequence[Tensor]) -> Plan:
    """The plan with the shapes that these values give, where the spec states only the largest."""
    if not depends_on_values(plan.operator.spec):
        return plan
    results = zip(
        plan.outputs, forward_outputs(plan, inputs), plan.operator.spec.outputs.values(), strict=True
    )
    outputs = [
        replace(info, shape=result.shape) if info and output.largest_shape else info
        for info, result, output in results
    ]
    return replace(plan, outputs=tuple(outputs))


def _sparing_inputs(
    function: Function, inputs: Sequence[Tensor], attrs: Mapping[str, Any], originals: Sequence[Tensor]
) -> tuple[Tensor, ...]:
    """Call a reference without letting it change or alias its inputs. Copies are made only if needed."""
    try:
        results = apply(
            function, [with_values(x, _read_only(values_of(x))) for x in inputs], attrs, originals
        )
    except ValueError as error:
        if "read-only" not in str(error):
            raise
        return apply(function, [with_values(x, values_of(x).copy()) for x in inputs], attrs, originals)
    return tuple(
        x if x is None else with_values(x, np.require(values_of(x), requirements="W")) for x in results
    )


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def forward_outputs(plan: Plan, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """What a forward call gives, by the reference, even if it falls back."""
    if plan.rule:
        return evaluate_plainly(plan.operator, plan.rule, inputs, plan.attrs)
    dense = densified(plan)
    assert dense is not None
    results = evaluate_plainly(
        plan.operator, dense.rule, [to_dense(tensor) for tensor in inputs], dense.attrs
    )
    return tuple(
        from_dense(result, info.stype, info.block)
        for result, info in zip(results, plan.outputs, strict=True)
        if info
    )


def _as(tensor: Tensor, dtype: Any) -> Tensor:
    return with_values(tensor, cast(values_of(tensor), dtype))
