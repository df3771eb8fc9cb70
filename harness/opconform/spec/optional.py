"""Specs with optional inputs, or with an output in parts. Each kind of call gets an ordinary spec."""

from collections.abc import Collection, Sequence
from itertools import combinations

from opconform.spec.schema import Rule, Spec

CHECKED_PARTS = (2, 1, 3, 5)
"""The numbers of parts that checks cover. The first gets every case."""
_MOST_COMBINED = 4


def optional_inputs(spec: Spec) -> tuple[str, ...]:
    return tuple(name for name, tensor in spec.inputs.items() if tensor.optional)


def parts_of(spec: Spec) -> str | None:
    """The expression for the number of outputs, if the attributes decide it."""
    return next(iter(spec.outputs.values())).parts


def subsets(names: Sequence[str]) -> list[tuple[str, ...]]:
    """The empty one first, then the whole. Of many names, only those that have or lack at most one."""
    count = len(names)
    sizes = range(1, count) if count <= _MOST_COMBINED else (1, count - 1)
    return list(dict.fromkeys([(), tuple(names), *(one for n in sizes for one in combinations(names, n))]))


def narrowed(spec: Spec, skipped: Collection[str], parts: int | None) -> Spec:
    """Without the skipped inputs, and with this many parts. The shapes keep the skipped inputs' patterns."""
    inputs = {name: tensor for name, tensor in spec.inputs.items() if name not in skipped}
    outputs, shapes = spec.outputs, spec.shapes
    if parts is not None:
        ((name, output),) = outputs.items()
        outputs = {f"{name}{at}": output for at in range(parts)}
        shapes = tuple(
            {key: text for key, text in form.items() if key != name}
            | {f"{name}{at}": form[name].replace("#", str(at)) for at in range(parts) if name in form}
            for form in shapes
        )
    rule = Rule.model_validate({"in": ["dense"] * len(inputs), "out": ["dense"] * len(outputs)})
    return spec.model_copy(
        update={"inputs": inputs, "outputs": outputs, "shapes": shapes, "storage": (rule,)}
    )
