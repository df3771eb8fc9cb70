"""The sets of inputs, storage types and shape forms of an operator that checks go through."""

from collections.abc import Sequence
from itertools import cycle, islice, product

from opconform.spec import shapes
from opconform.spec.operator import Operator
from opconform.spec.optional import CHECKED_PARTS, optional_inputs, subsets
from opconform.spec.variadic import repeat_of
from opconform.tensors.containers import ANY

_OTHER_COUNTS = (4, 6, 7, 17)
"""Of a repeated input: each tail of a loop unrolled by four, and more than a table of 16 holds."""


def drawn_forms(operator: Operator) -> list[tuple[int, dict[str, str]]]:
    """The entries of `shapes` with their numbers. Those that differ only in a skipped input count once."""
    found: dict[object, tuple[int, dict[str, str]]] = {}
    for number, form in enumerate(operator.spec.shapes):
        if shapes.is_drawn(form):
            key = tuple(sorted(pair for pair in form.items() if pair[0] not in operator.skipped))
            found.setdefault(key, (number, form))
    return list(found.values())


def other_variants(operator: Operator) -> list[Operator]:
    """The operator with a few other sets of inputs, or numbers of parts, that the spec allows."""
    if operator.parts:
        return [operator.variant((), count) for count in CHECKED_PARTS[1:]]
    if optional := optional_inputs(operator.spec):
        return [operator.variant(skipped, None) for skipped in subsets(optional)[2:]]
    repeat = repeat_of(operator.template) if operator.template else None
    if operator.template is None or repeat is None:
        return []
    return [
        operator.with_inputs(len(operator.template.inputs) - 1 + count)
        for count in _OTHER_COUNTS
        if count not in repeat.checked
        and repeat.least <= count <= (count if repeat.most is None else repeat.most)
    ]


def storage_combinations(operator: Operator) -> list[tuple[str, ...]]:
    """Every mixture of the types that `any` stands for. Another type occurs only where a rule takes it."""
    rules = [rule for rule in operator.direction.storage if not rule.error]
    if operator.direction.otherwise == "error" and all(set(rule.inputs) == {"dense"} for rule in rules):
        return [("dense",) * len(operator.inputs)]
    named = _mixtures(operator, operator.storage_types) if operator.storage_types != ANY else []
    taken = (storage for storage in named if any(operator.reaches(rule, storage) for rule in rules))
    return list(dict.fromkeys([*_mixtures(operator, ANY), *taken]))


def _mixtures(operator: Operator, stypes: Sequence[str]) -> list[tuple[str, ...]]:
    """Combine these storage types. Many inputs get one type, another at an end, or all in turn."""
    count = len(operator.inputs)
    if operator.template is None or count <= 3:
        return list(product(stypes, repeat=count))
    found = [
        combination
        for most, one in product(stypes, repeat=2)
        for combination in ((one, *[most] * (count - 1)), (*[most] * (count - 1), one))
    ]
    return [*found, tuple(islice(cycle(stypes), count))]
