"""Rules that need a row_sparse input to store every row. It is the one condition that shapes do not show."""

from collections.abc import Mapping

from opconform.spec.plan import Plan
from opconform.tensors.containers import RowSparse, Tensor


def row_demands(plan: Plan) -> dict[str, bool]:
    """The inputs that must store every row, and whether each may store none instead."""
    rules = [one.rule for one in (plan.forward, plan) if one and one.rule]
    demands = {name: True for rule in rules for name in rule.full_or_empty}
    demands |= {name: False for rule in rules for name in rule.full}
    return {name: or_none for name, or_none in demands.items() if plan.names[name].stype == "row_sparse"}


def missing_rows(plan: Plan, given: Mapping[str, Tensor]) -> str | None:
    for name, or_none in row_demands(plan).items():
        tensor: RowSparse = given[name]
        if len(tensor.indices) != tensor.shape[0] and not (or_none and len(tensor.indices) == 0):
            wanted = f"all {tensor.shape[0]} rows" + " or none" * or_none
            return f"{name} must store {wanted}, but it stores {len(tensor.indices)}"
    return None
