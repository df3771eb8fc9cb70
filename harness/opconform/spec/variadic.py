"""Specs whose last input repeats. Each number of inputs gets an ordinary spec of its own."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from opconform.spec.schema import Direction, Repeat, Rule, Spec

Item = TypeVar("Item")
Part = TypeVar("Part", bound=Direction)


def repeat_of(spec: Spec) -> Repeat | None:
    return list(spec.inputs.values())[-1].repeat


def variants(spec: Spec) -> list[Spec]:
    """The spec for each number of inputs that a check covers."""
    repeat = repeat_of(spec)
    return [expanded(spec, len(spec.inputs) - 1 + copies) for copies in repeat.checked] if repeat else [spec]


def expanded(spec: Spec, count: int) -> Spec:
    """With `count` inputs. `args` becomes `args0`, `args1`…, and a `#` in a shape becomes that number."""
    name, repeat = list(spec.inputs)[-1], repeat_of(spec)
    assert repeat is not None
    copies = range(count - len(spec.inputs) + 1)
    repeated = [name, *(output for output, about in spec.outputs.items() if about.each)]
    members = {one: [one if repeat.most == 1 else f"{one}{at}" for at in copies] for one in repeated}
    inputs, outputs = _each(spec.inputs, members), _each(spec.outputs, members)
    shapes = [
        {
            member: pattern.replace("#", str(at))
            for key, pattern in form.items()
            for at, member in enumerate(members.get(key, [key]))
        }
        for form in spec.shapes
        if _suits(form, name, members[name])
    ]
    attributes = {
        key: about.model_copy(update={"of": members[name][0]}) if about.of == name else about
        for key, about in spec.attributes.items()
    }
    update: dict[str, Any] = {
        "inputs": inputs,
        "outputs": outputs,
        "shapes": tuple(shapes),
        "attributes": attributes,
    }
    if spec.backward:
        uses = _names(spec.backward.uses, members)
        backward = _direction(spec.backward, members, len(outputs) + len(uses), count)
        differentiable = _names(backward.differentiable, members)
        update["backward"] = backward.model_copy(update={"uses": uses, "differentiable": differentiable})
    result = _direction(spec, members, count, len(outputs)).model_copy(update=update)
    result._groups = {} if repeat.most == 1 else {name: tuple(members[name])}
    return result


def _suits(form: Mapping[str, str], name: str, copies: list[str]) -> bool:
    """An entry of `shapes` that gives each copy a pattern of its own is only for that many."""
    named = {key for key in form if key != name and key.removeprefix(name).isdecimal()}
    return not named or named == set(copies)


def _each(described: Mapping[str, Item], members: Mapping[str, list[str]]) -> dict[str, Item]:
    return {member: about for name, about in described.items() for member in members.get(name, [name])}


def _names(names: Iterable[str], members: Mapping[str, list[str]]) -> tuple[str, ...]:
    return tuple(member for name in names for member in members.get(name, [name]))


def _direction(direction: Part, members: Mapping[str, list[str]], inputs: int, outputs: int) -> Part:
    errors = [
        error.model_copy(update={"out_of_range": member})
        for error in direction.errors
        for member in _names([error.out_of_range], members)
    ]
    rules = [_rule(rule, members, inputs, outputs) for rule in direction.storage]
    update = {"storage": tuple(rules), "errors": tuple(errors), "inplace": _names(direction.inplace, members)}
    return direction.model_copy(update=update)


def _rule(rule: Rule, members: Mapping[str, list[str]], inputs: int, outputs: int) -> Rule:
    update: dict[str, Any] = {
        "inputs": _filled(rule.inputs, inputs),
        "out": rule.out and _filled(rule.out, outputs),
        "inplace": rule.inplace and _names(rule.inplace, members),
        "full": _names(rule.full, members),
    }
    if (
        len(update["inputs"]) != inputs
    ):  # It is for another number of inputs, but keeps its place in the list.
        update |= {"inputs": ("dense",) * inputs, "out": ("dense",) * outputs, "when": "False"}
    return rule.model_copy(update=update)


def _filled(words: tuple[Any, ...], count: int) -> tuple[Any, ...]:
    if not words[-1] or not words[-1].endswith("..."):
        return words
    return words[:-1] + (words[-1].removesuffix("..."),) * (count - len(words) + 1)
