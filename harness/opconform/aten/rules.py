"""The table of the operators that the interpreter knows. The other modules of this package fill it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["moves", "selects", "computes", "accumulates", "layer"]
"""
- moves: it takes its operands as they are, and rounds nothing.
- selects: its tensors are converted to the result's type first, and it rounds nothing.
- computes: its tensors are converted to the result's type, and the result is rounded to that type.
- layer: it takes its operands as they are, and the results are rounded.
- accumulates: like a layer, but eager torch adds into the result itself, so each addition is rounded.
"""


@dataclass(frozen=True)
class Rule:
    function: Callable[..., Any]
    """It takes the operator's arguments, and `step` if it names that."""
    kind: Kind
    keywords: frozenset[str]


_RULES: dict[str, Rule] = {}


def define(kind: Kind, **functions: Callable[..., Any]) -> None:
    """A rule under an operator's bare name serves all its overloads."""
    for name, function in functions.items():
        parameters = inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
        _RULES[name] = Rule(function, kind, frozenset(p.name for p in parameters if p.kind is p.KEYWORD_ONLY))


def rule(kind: Kind, *names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        define(kind, **dict.fromkeys(names, function))
        return function

    return register


def rule_for(op: str) -> Rule | None:
    return _RULES.get(op) or _RULES.get(op.partition(".")[0])
