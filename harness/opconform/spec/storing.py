"""What a caller must guarantee that shapes do not show: rows that are stored, and usable indices."""

from collections.abc import Mapping

import numpy as np

from opconform.spec.formula import sentinels
from opconform.spec.plan import Plan
from opconform.tensors.containers import Tensor, values_of
from opconform.tensors.dtypes import is_float

_INDEX_LIMIT = np.float32(2**63)
"""A kernel converts a floating index to int64. From here on, and for NaN, C leaves the result undefined."""


def row_demands(plan: Plan) -> dict[str, bool]:
    """The inputs that must store every row, and whether each may store none instead."""
    rules = [one.rule for one in (plan.forward, plan) if one and one.rule]
    demands = {name: True for rule in rules for name in rule.full_or_empty}
    demands |= {name: False for rule in rules for name in rule.full}
    return {name: or_none for name, or_none in demands.items() if plan.names[name].stores_rows}


def has_guarantees(plan: Plan) -> bool:
    return bool(row_demands(plan)) or any(one.index_into for one in plan.operator.spec.inputs.values())


def broken_guarantee(plan: Plan, given: Mapping[str, Tensor]) -> str | None:
    return _missing_rows(plan, given) or _stray_index(plan, given)


def _stray_index(plan: Plan, given: Mapping[str, Tensor]) -> str | None:
    for name, tensor in plan.operator.spec.inputs.items():
        if not tensor.index_into or not (indices := values_of(given[name])).size:
            continue
        if is_float(indices.dtype) and not (fits := np.abs(indices) < _INDEX_LIMIT).all():
            return f"{name} must be finite and smaller than 2⁶³ in magnitude, not {indices[~fits][0]}"
        if tensor.in_range:
            length, wide = plan.operator.evaluate(tensor.index_into, plan.names), indices.astype(np.float64)
            least = -length if tensor.from_end else 0
            strays = wide[(wide < least) | (wide >= length)]
            if strays.size and not np.isin(strays, sentinels(plan).get(name, [])).all():
                return f"{name} must lie from {least} to {length - 1}"
    return None


def _missing_rows(plan: Plan, given: Mapping[str, Tensor]) -> str | None:
    for name, or_none in row_demands(plan).items():
        tensor = given[name]
        if len(tensor.data) != tensor.shape[0] and not (or_none and len(tensor.data) == 0):
            wanted = f"all {tensor.shape[0]} rows" + " or none" * or_none
            return f"{name} must store {wanted}, but it stores {len(tensor.data)}"
    return None
