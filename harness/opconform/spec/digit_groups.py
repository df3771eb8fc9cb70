"""Numbers typed with a separator of thousands, which YAML would read as other numbers."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import yaml

DOTTED = re.compile(r"[-+]?[1-9]\d{0,2}\.000")
"""A thousand or more in some countries, and in others a float that passes for a whole number."""

_HEAD = re.compile(r"[-+]?[1-9]\d{0,2}")
_GROUP = re.compile(r"\d{3}(\.\d+)?")


def split_number(entries: Sequence[Any]) -> tuple[Any, str] | None:
    """Where a comma may have cut a number in two, and what to tell the author.

    `entries` has the parser's first event for each entry of a collection in brackets or braces.
    `[64,128]` is two numbers. `[1,000]` is not. `[16,384, 64]` may not be, as its other comma has a space.
    """
    pairs = list(pairwise(entries))
    has_spaces = any(_is_number(one) and not _touch(one, other) for one, other in pairs)
    for head, group in pairs:
        if not (_is_number(head) and _is_number(group) and _touch(head, group)):
            continue
        is_grouped = _HEAD.fullmatch(head.value) and _GROUP.fullmatch(group.value)
        if is_grouped and (group.value.startswith("0") or has_spaces):
            return head, (
                f"YAML reads {head.value},{group.value} as two numbers; write one number without commas, "
                "and put a space after a comma between two"
            )
    return None


def _is_number(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style and event.value[-1:].isdecimal()


def _touch(one: Any, other: Any) -> bool:
    """Whether only a comma stands between two entries."""
    return bool(other.start_mark.index == one.end_mark.index + 1)
