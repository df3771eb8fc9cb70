"""Measuring a problem without allocating its tensors, and lowering its sizes to a limit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from opconform.errors import InputError
from opconform.problems.problem import Problem
from opconform.problems.source_file import Size, sizes_in
from opconform.testing.arguments import Function, returned_items
from opconform.torch_references.state import state_of

_LEAST_HALVED = 4
_LEAST_IN_A_GROUP = 16
"""A normalization over a few elements hides faults, and over one it is constant."""

Values = Mapping[Size, int]


@dataclass(frozen=True)
class Footprint:
    given: int
    """The elements of the inputs and of the model's own tensors, together."""
    steps: tuple[int, ...]
    """Those of each tensor that the forward pass makes."""

    @property
    def largest(self) -> int:
        return max(self.given, *self.steps, 0)

    def excess(self, limit: int) -> int:
        return sum(count for count in (self.given, *self.steps) if count > limit)


class _StepCounter(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.steps: list[int] = []

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), options: Any = None) -> Any:
        result = op(*args, **(options or {}))
        self.steps += _elements(result)
        return result


def _elements(nested: Any) -> list[int]:
    return [x.numel() for _, x in returned_items(nested) if torch.is_tensor(x)]


def given_elements(model: Function, inputs: Sequence[Any]) -> int:
    return sum(_elements([inputs, state_of(model)]))


def footprint(problem: Problem, is_sound: bool = True) -> Footprint:
    """A model that reads its tensors' values cannot run without them, so its later steps are not counted.

    Unless the sizes are known to be sound, any other error of the forward pass is raised.
    """
    hollow = replace(problem, device="meta")
    with torch.device("meta"), torch.no_grad():
        module = hollow.module()
        model, inputs = hollow.built(module.Model, module), hollow.inputs(module)
        with _StepCounter() as counter:
            try:
                model(*inputs)
            except Exception as error:
                if not (is_sound or isinstance(error, NotImplementedError) or "meta tensor" in str(error)):
                    raise
    return Footprint(given_elements(model, inputs), tuple(counter.steps))


def lowered(problem: Problem, limit: int) -> Problem:
    """Halve the largest size that helps, again and again, until the footprint is within the limit."""
    found = footprint(problem)
    if not found.excess(limit):
        return problem
    values: Values = {size: size.value for size in sizes_in(problem.path) if size.value >= _LEAST_HALVED}
    divided, counts = _groupings(problem, values, found)
    while found.excess(limit):
        for chosen in _choices(values):
            followers = [
                count
                for count in counts
                for size in divided.intersection(chosen)
                if values[size] % values[count] == 0
                and values[size] // values[count] < 2 * _LEAST_IN_A_GROUP
                and values[count] >= _LEAST_HALVED
            ]
            tried = {**values, **{size: _half(values[size]) for size in (*chosen, *followers)}}
            if (smaller := _footprint_with(problem, tried)) and smaller.excess(limit) < found.excess(limit):
                values, found = tried, smaller
                break
        else:
            raise InputError(
                f"{problem.path}: lowering the integers at its top gets no further than "
                f"{found.largest:,} elements; raise --max-elements to that"
            )
    return _with(problem, values)


def _half(value: int) -> int:
    """An odd size stays odd, since it is there to leave a tail."""
    return value // 2 | value % 2


def _choices(values: Values) -> Iterator[Sequence[Size]]:
    """Each size alone, the largest first, and then with all that are equal to it, which may be tied to it."""
    for value in sorted({value for value in values.values() if value >= _LEAST_HALVED}, reverse=True):
        equal = [size for size in values if values[size] == value]
        yield from ([size] for size in equal)
        yield from [equal] * (len(equal) > 1)


def _groupings(problem: Problem, values: Values, whole: Footprint) -> tuple[set[Size], list[Size]]:
    """The sizes that are divided into groups, and the numbers of groups, which follow them down."""
    bound = [size for size in values if not _footprint_with(problem, {size: size.value + 1})]
    halved = {size: _footprint_with(problem, {size: _half(size.value)}) for size in bound}
    counts = [
        size
        for size, one in halved.items()
        if one and (one.given, one.largest) == (whole.given, whole.largest)
    ]
    return set(bound) - set(counts), counts


def _with(problem: Problem, values: Values) -> Problem:
    changed = ((size, value) for size, value in values.items() if value != size.value)
    return replace(
        problem, changes={name: (size.value, value) for size, value in changed for name in size.names}
    )


def _footprint_with(problem: Problem, values: Values) -> Footprint | None:
    """None if the model does not work with these sizes."""
    with suppress(Exception):
        return footprint(_with(problem, values), is_sound=False)
    return None
