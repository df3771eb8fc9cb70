"""Calls that the spec refuses, for kernels that say that they check their own arguments.

Each is a valid call with one thing changed, so that a kernel has that one reason to refuse it.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from opconform.cases.case import Case
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.outlines.attribute_values import discrete_values, is_number
from opconform.cases.shrinking import edits
from opconform.errors import OperatorError
from opconform.spec.schema import Attribute
from opconform.spec.storing import row_demands

_WILD_NUMBERS = (0, 0.5, 2.5, -300, 300, 1e30, math.nan)
_WILD_ENTRIES = (0, -9, 9)
_MOST_PER_ATTRIBUTE = 7


def refused_cases(drawer: Drawer) -> Iterator[Case]:
    """Yield forward calls that the spec refuses. A refused call has no backward pass."""
    operator = drawer.path.operator
    valid = (
        None if operator.is_backward else drawer.draw(Recipe("refused", pattern="full", values="positive"))
    )
    if valid is None:
        return
    for name, kind in operator.spec.attributes.items() if operator.spec.requires else ():
        changed = (replace(valid, attrs=valid.attrs | {name: value}) for value in _wild(kind, valid, name))
        yield from list(_refused(drawer, changed))[:_MOST_PER_ATTRIBUTE]
    yield from _refused(drawer, _lacking_a_row(valid))


def _refused(drawer: Drawer, cases: Iterator[Case]) -> Iterator[Case]:
    for case in (replace(case, refused=True) for case in cases):
        with suppress(OperatorError):  # Some are so wrong that they have no shapes or no rule.
            if not case.flaw() and drawer.path.holds(case.plan):
                yield case


def _wild(attribute: Attribute, case: Case, name: str) -> tuple[Any, ...]:
    if attribute.among:
        return ()
    if is_number(attribute):
        return _WILD_NUMBERS
    if attribute.type == "ints":
        return tuple((entry, *case.attrs[name][1:]) for entry in _WILD_ENTRIES)
    if attribute.type in ("length", "block"):
        return ()
    return discrete_values(attribute, case.plan.names[attribute.of].ndim if attribute.of else 0)


def _lacking_a_row(case: Case) -> Iterator[Case]:
    for at in map(case.operator.given.index, row_demands(case.plan)):
        yield edits.with_tensor(case, at, edits.without_entries(case.given[at], 0, 1))
