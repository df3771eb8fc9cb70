"""From the arguments of a call, as its standard orders them, to the operator's tensors and attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

from opconform.errors import OperatorError
from opconform.spec.attributes import setting
from opconform.spec.operator import MOST_INPUTS, Operator
from opconform.spec.optional import optional_inputs, parts_of
from opconform.spec.schema import Spec


def argument_names(spec: Spec) -> list[str]:
    """The positional arguments: the tensors, and among them the attributes that are given as inputs."""
    names = list(spec.inputs)
    places = {kind.input: name for name, kind in spec.attributes.items() if kind.input is not None}
    for place in sorted(places):
        names.insert(place, places[place])
    return names


def split_arguments(
    operator: Operator, arguments: Sequence[Any], attrs: Mapping[str, Any]
) -> tuple[Operator, list[Any], dict[str, Any]]:
    """The variant of the operator that takes this call, its tensors, and its attributes. None skips one."""
    spec, attrs = operator.complete.spec, dict(attrs)
    names = argument_names(spec)
    if len(names) == len(spec.inputs) and not optional_inputs(spec):
        return variant_for(operator.with_inputs(len(arguments)), arguments, attrs), list(arguments), attrs
    if len(arguments) > len(names):
        wanted = f"at most {len(names)} inputs ({', '.join(names)})"
        raise OperatorError(f"{operator.name}: it takes {wanted}, not {len(arguments)}")
    given = {name: value for name, value in zip(names, arguments, strict=False) if value is not None}
    for name in (name for name in given if name in spec.attributes):
        if name in attrs:
            raise OperatorError(f"{operator.name}: {name} is given both by position and by keyword")
        attrs[name] = given[name]
    for name, tensor in spec.inputs.items():
        if name not in given and not tensor.optional:
            raise OperatorError(f"{operator.name}: the input {name} is missing")
    tensors = [given.get(name) for name in spec.inputs]
    return variant_for(operator, tensors, attrs), [one for one in tensors if one is not None], attrs


def variant_for(operator: Operator, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> Operator:
    """The variant for a kernel's arguments, in which None stands for a skipped input."""
    if optional_inputs(spec := operator.complete.spec):
        operator = operator.taking(
            [n for n, one in zip(spec.inputs, inputs, strict=False) if one is not None]
        )
    return with_parts(operator, attrs)


def with_parts(operator: Operator, attrs: Mapping[str, Any]) -> Operator:
    """The variant with as many outputs as these attributes ask for."""
    spec = operator.spec
    if (text := parts_of(spec)) is None:
        return operator
    names = {
        name: setting(spec, name, attrs.get(name, kind.default), operator.dtypes[0])
        for name, kind in spec.attributes.items()
    }
    count = operator.evaluate(text, names)
    if not isinstance(count, int) or not 1 <= count <= MOST_INPUTS:
        raise OperatorError(f"{operator.name}: `{text}` must give from 1 to {MOST_INPUTS} parts, not {count}")
    return operator.variant(operator.skipped, count)
