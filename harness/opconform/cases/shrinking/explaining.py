"""What matters in a shrunk case: the changes with which it passes."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from opconform.cases.case import Case
from opconform.cases.facts import is_subnormal
from opconform.cases.shrinking import edits
from opconform.cases.shrinking.shrinker import OutOfBudget
from opconform.errors import OperatorError
from opconform.tensors.containers import UNIT_BLOCK, Array, is_sparse, values_of, with_values
from opconform.tensors.dtypes import cast, kind_of

_SMALL = 4


@dataclass(frozen=True)
class Clue:
    sentence: str
    condition: str
    """True of the cases that are like this one in that respect. It is fit for a known-failure file."""


Experiment = tuple[Clue, Callable[[], Case]]


def explain(case: Case, passes: Callable[[Case], bool]) -> list[Clue]:
    if case.refused:
        return [Clue("The spec refuses this call, and the kernel says validates=True.", "refused")]
    clues: dict[Clue, None] = {}
    with suppress(OutOfBudget):
        for clue, changed in (*_conventions(case), *_attributes(case), *_sizes(case), *_contents(case)):
            with suppress(OperatorError):
                if clue not in clues and passes(changed()):
                    clues[clue] = None
    for name, tensor in zip(case.operator.inputs, case.inputs, strict=True):
        if 0 in tensor.shape:
            return [*clues, Clue(f"{name} has an axis of length 0.", f"{name}.size == 0")]
    return list(clues)


def _conventions(case: Case) -> Iterator[Experiment]:
    inputs = case.operator.inputs
    layouts = {name: layout for name, layout in case.layouts.items() if name in inputs}
    for to in case.destinations.values():
        if to.over is not None:
            clue = Clue("Passes with a separate output.", f"'{inputs[to.over]}' in over")
        elif to.request == "write":
            clue = Clue("Passes when it allocates its own output.", "has_out")
        else:
            clue = Clue("Passes with a plain write.", f"'{to.request}' in requests")
        yield clue, partial(replace, case, destinations={}, layouts=layouts)
    if case.twin:
        yield (
            Clue(f"Passes when {case.twin.name} has memory of its own.", "twins"),
            partial(replace, case, twin=None),
        )
    elif case.is_strided:
        yield Clue("Passes with contiguous tensors.", "strided"), partial(replace, case, layouts={})


def _attributes(case: Case) -> Iterator[Experiment]:
    for name, kind in case.operator.spec.attributes.items():
        if kind.type == "block":
            continue
        value = case.attrs[name]
        others = [
            *kind.choices,
            *([not value] if kind.type == "bool" else []),
            *([] if kind.required else [kind.default]),
        ]
        if isinstance(value, int) and kind.of and value < 0:
            positive = value + case.plan.names[kind.of].ndim
            yield (
                Clue(f"Passes with {name}={positive}.", f"{name} != None and {name} == {value}"),
                partial(replace, case, attrs=case.attrs | {name: positive}),
            )
            continue
        condition = f"{name} == {value!r}"
        if kind.type in ("float", "scalar") and value is not None:
            special = not math.isfinite(value) or value == 0
            condition = f"not isfinite({name}) or {name} == 0" if special else f"{name} != {kind.default}"
        for other in (other for other in others if other != value):
            clue = Clue(f"{name} matters: it passes with another value.", condition)
            yield clue, partial(replace, case, attrs=case.attrs | {name: other})


def _sizes(case: Case) -> Iterator[Experiment]:
    tensors = dict(zip(case.operator.inputs, case.inputs, strict=True))
    if set(edits.blocks_of(case)) - {UNIT_BLOCK}:
        clue = Clue("Passes with blocks of 1×1.", "any(prod(one.block) > 1 for one in inputs + outputs)")
        yield clue, partial(edits.with_blocks_dividing, case, UNIT_BLOCK)
    for slot, length in edits.slots_of(case).items():
        holders = [
            (name, tensor.shape.index(length)) for name, tensor in tensors.items() if length in tensor.shape
        ]
        if length > _SMALL and holders:
            name, axis = holders[0]
            sentence = (
                f"Size matters: passes when axis {axis} of {name} has length {length - 1}, not {length}."
            )
            size = math.prod(tensors[name].shape)
            yield (
                Clue(sentence, f"{name}.size >= {size}"),
                partial(edits.without_slices, case, slot, length - 1, length),
            )


_REPAIRS: tuple[tuple[str, str, Callable[[Array], Array]], ...] = (
    ("only finite values", "not {}.finite", lambda v: np.where(np.isfinite(v), v, 1)),
    ("no subnormal value", "{}.has_subnormal", lambda v: np.where(is_subnormal(v), 1, v)),
    (
        "no large value",
        "max({0}.max, -{0}.min) > 16",
        lambda v: np.where(np.isfinite(v) & ((v > 16) | (v < -16)), 1, v),
    ),
    ("no negative value", "{}.min < 0", lambda v: np.where(v < 0, -v, v)),
    ("only whole numbers", "not {}.whole", np.trunc),
    ("no stored zero", "{}.has_zero", lambda v: np.where(v == 0, 1, v)),
    ("sorted values", "not {}.sorted", lambda v: np.sort(v, axis=None).reshape(v.shape)),
)


def _contents(case: Case) -> Iterator[Experiment]:
    for at, (name, tensor) in enumerate(zip(case.operator.given, case.given, strict=True)):
        described, values = case.operator.spec.inputs.get(name), values_of(tensor)
        is_index = bool(described and described.index_into)
        for words, condition, repair in _REPAIRS if kind_of(values.dtype) != "bool" else ():
            if (words == "sorted values" and not is_index) or (
                words == "no stored zero" and not is_sparse(tensor)
            ):
                continue
            repaired = cast(repair(values), values.dtype)
            if not np.array_equal(repaired, values, equal_nan=True):
                clue = Clue(f"Passes when {name} has {words}.", condition.format(name))
                yield clue, partial(edits.with_tensor, case, at, with_values(tensor, repaired))
                break
