"""Attributes whose values depend on a call's lengths. The spec lists them in an expression, `among`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from opconform.errors import OperatorError
from opconform.spec import shapes
from opconform.spec.attributes import setting
from opconform.spec.expression import TensorInfo, names_in
from opconform.spec.operator import Operator


@dataclass(frozen=True)
class Place:
    """What an outline holds for such an attribute: a place in the list, whatever the lengths are."""

    number: int


def dependent_attributes(operator: Operator) -> list[str]:
    return [name for name, kind in operator.spec.attributes.items() if kind.among]


def options_for(operator: Operator, name: str, names: Mapping[str, Any]) -> list[Any]:
    listed = operator.evaluate(str(operator.spec.attributes[name].among), names)
    return [setting(operator.spec, name, value, names["dtype"]) for value in listed]


def chosen_values(
    operator: Operator,
    form: Mapping[str, str],
    known: Mapping[str, Any],
    dtypes: Mapping[str, str],
    choose: Callable[[str, list[Any]], Any],
) -> dict[str, Any]:
    """Choose each such attribute from its list, in turn. `known` has the lengths and the other attributes.

    A list sees the earlier choices, and the inputs whose shapes wait for no later one.
    """
    pending, chosen = dependent_attributes(operator), {}
    names, waiting = {**known, "dtype": dtypes["T"]}, dict(operator.spec.inputs)
    while pending:
        for tensor in [name for name in waiting if _used_by(form[name]).isdisjoint(pending)]:
            variable = waiting.pop(tensor).dtype
            shape = shapes.build(form[tensor], names, operator.evaluate)
            names[tensor] = TensorInfo("dense", dtypes.get(variable, variable), shape)
        if not waiting:
            names |= operator.named([names[name] for name in operator.spec.inputs])
        name = pending.pop(0)
        if not (options := options_for(operator, name, names)):
            raise OperatorError(f"no {name} suits these shapes")
        names[name] = chosen[name] = choose(name, options)
    return chosen


@cache
def _used_by(pattern: str) -> frozenset[str]:
    return frozenset(name for term in shapes.terms_of(pattern) for name in names_in(term.text))
