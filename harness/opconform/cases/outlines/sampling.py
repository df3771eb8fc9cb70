"""Outlines for a spec with dependent attributes, whose combinations are too many to list."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from opconform.cases.outlines.dependent import Place
from opconform.cases.outlines.outline import Outline
from opconform.errors import OperatorError

_MOST_REPEATS = 10
_FAR = 1 << 20


def sampled_outlines(base: Outline, options: Mapping[str, Sequence[Any]], count: int) -> Iterator[Outline]:
    """Up to `count` settings of the attributes. A dependent one has no `options`, since its list varies.

    The first is the plainest. Every second one steps through all the lists, so that each value occurs.
    """
    rng = random.Random(repr((base.operator.name, base.operator.skipped, base.form, base.slots)))
    offsets = {name: rng.randrange(_FAR) for name in options}
    seen, repeats = set(), 0
    for turn in range(count):
        numbers = {
            name: turn and (offsets[name] + turn // 2 if turn % 2 else rng.randrange(_FAR))
            for name in options
        }
        attrs = tuple(
            (name, values[numbers[name] % len(values)] if values else Place(numbers[name]))
            for name, values in options.items()
        )
        with suppress(OperatorError):
            outline = replace(base, attrs=attrs).with_least_places()
            repeats = repeats + 1 if outline.attrs in seen else 0
            if not repeats:
                seen.add(outline.attrs)
                yield outline
        if repeats > _MOST_REPEATS:
            return
