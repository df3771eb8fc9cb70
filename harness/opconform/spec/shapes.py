"""Shape patterns such as `*outer n *inner`.

A name is one length and `*name` any number of lengths; a name that recurs stands for the same thing.
A number or an expression (`prod(s)`, `*s[1:]`) is computed from the names.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from opconform.tensors.containers import Shape

Bindings = dict[str, Any]
Evaluate = Callable[[str, Mapping[str, Any]], Any]


@dataclass(frozen=True)
class Term:
    text: str
    many: bool

    @property
    def is_symbol(self) -> bool:
        return self.text.isidentifier()


@cache
def terms_of(pattern: str) -> tuple[Term, ...]:
    words, depth = [""], 0
    for character in pattern:
        depth += (character in "([") - (character in ")]")
        if character.isspace() and depth == 0:
            words.append("")
        else:
            words[-1] += character
    return tuple(Term(word.removeprefix("*"), word.startswith("*")) for word in words if word)


def build(pattern: str, names: Mapping[str, Any], evaluate: Evaluate) -> Shape:
    shape: list[int] = []
    for term in terms_of(pattern):
        value = names[term.text] if term.is_symbol else evaluate(term.text, names)
        shape += value if term.many else [value]
    return tuple(shape)


def matches(
    patterns: Sequence[str], shapes: Sequence[Shape], names: Bindings, evaluate: Evaluate
) -> Iterator[Bindings]:
    """Every way to extend `names` so that each pattern gives its shape."""
    # A call may have more inputs than Python has frames, so this backtracks on a stack of its own.
    pending: list[Iterator[Bindings]] = [iter([names])]
    while pending:
        bound, matched = next(pending[-1], None), len(pending) - 1
        if bound is None:
            pending.pop()
        elif matched == len(patterns):
            yield bound
        else:
            pending.append(_match(terms_of(patterns[matched]), shapes[matched], bound, evaluate))


def _match(terms: Sequence[Term], shape: Shape, names: Bindings, evaluate: Evaluate) -> Iterator[Bindings]:
    if not terms:
        if not shape:
            yield names
        return
    term, rest = terms[0], terms[1:]
    if term.is_symbol and term.text not in names:
        counts = range(0 if rest else len(shape), len(shape) + 1) if term.many else [1] * bool(shape)
        for count in counts:
            value = shape[:count] if term.many else shape[0]
            yield from _match(rest, shape[count:], {**names, term.text: value}, evaluate)
        return
    value = names[term.text] if term.is_symbol else evaluate(term.text, names)
    lengths = tuple(value) if term.many else (value,)
    if shape[: len(lengths)] == lengths:
        yield from _match(rest, shape[len(lengths) :], names, evaluate)
