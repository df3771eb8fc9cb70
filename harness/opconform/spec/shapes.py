"""Shape patterns such as `*outer n *inner`.

A name is one length and `*name` any number of lengths; a name that recurs stands for the same thing.
A number or an expression (`prod(s)`, `*s[1:]`) is computed from the names, wherever among the inputs they
stand. A name that only occurs in expressions, as in `2*h`, is solved for.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from opconform.spec.expression import lengths_in
from opconform.tensors.containers import Shape

Bindings = dict[str, Any]
Evaluate = Callable[[str, Mapping[str, Any]], Any]
Waiting = tuple[tuple[str, int], ...]
"""Expressions with the lengths that they must give, once all names are known."""
Partial = tuple[Bindings, Waiting]

_LONGEST = 1 << 40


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


def is_drawn(form: Mapping[str, str]) -> bool:
    """Whether cases are drawn from this entry of a spec's shapes. A very general one is only matched."""
    return form.get("drawn") != "False"


def symbols_in(patterns: Sequence[str], known: Collection[str]) -> dict[str, bool]:
    """The free lengths of the patterns, except `known` names, and whether each stands for many."""
    terms = [term for pattern in patterns for term in terms_of(pattern)]
    symbols = {term.text: term.many for term in terms if term.is_symbol}
    for term in (term for term in terms if not term.is_symbol and not term.many):
        if len(unknown := lengths_in(term.text) - {*symbols, *known}) == 1:
            symbols[min(unknown)] = False
    return symbols


def build(pattern: str, names: Mapping[str, Any], evaluate: Evaluate) -> Shape:
    shape: list[int] = []
    for term in terms_of(pattern):
        value = names[term.text] if term.is_symbol else evaluate(term.text, names)
        shape += value if term.many else [value]
    return tuple(shape)


def rank(pattern: str, names: Mapping[str, Any], evaluate: Evaluate) -> int:
    return sum(len(evaluate(term.text, names)) if term.many else 1 for term in terms_of(pattern))


def matches(
    patterns: Sequence[str], shapes: Sequence[Shape], names: Bindings, evaluate: Evaluate
) -> Iterator[Bindings]:
    """Every way to extend `names` so that each pattern gives its shape."""
    # A call may have more inputs than Python has frames, so this backtracks on a stack of its own.
    pending: list[Iterator[Partial]] = [iter([(names, ())])]
    while pending:
        found, matched = next(pending[-1], None), len(pending) - 1
        if found is None:
            pending.pop()
        elif matched < len(patterns):
            pending.append(_match(terms_of(patterns[matched]), shapes[matched], *found, evaluate))
        elif (bound := _settled(*found, evaluate)) is not None:
            yield bound


def _match(
    terms: Sequence[Term], shape: Shape, names: Bindings, waiting: Waiting, evaluate: Evaluate
) -> Iterator[Partial]:
    if not terms:
        if not shape:
            yield names, waiting
        return
    term, rest = terms[0], terms[1:]
    if term.is_symbol and term.text not in names:
        counts = range(0 if rest else len(shape), len(shape) + 1) if term.many else [1] * bool(shape)
        for count in counts:
            value = shape[:count] if term.many else shape[0]
            yield from _match(rest, shape[count:], {**names, term.text: value}, waiting, evaluate)
    elif not term.is_symbol and not term.many:
        if shape:
            yield from _match(rest, shape[1:], names, (*waiting, (term.text, shape[0])), evaluate)
    else:
        value = names[term.text] if term.is_symbol else evaluate(term.text, names)
        lengths = tuple(value) if term.many else (value,)
        if shape[: len(lengths)] == lengths:
            yield from _match(rest, shape[len(lengths) :], names, waiting, evaluate)


def _settled(names: Bindings, waiting: Waiting, evaluate: Evaluate) -> Bindings | None:
    """Solve for the names that occur only inside expressions, and check every expression's length."""
    for text, length in waiting:
        if len(unknown := lengths_in(text) - names.keys()) == 1:
            names = names | {min(unknown): _solution(text, min(unknown), length, names, evaluate)}
        if evaluate(text, names) != length:
            return None
    return names


def _solution(text: str, name: str, length: int, names: Bindings, evaluate: Evaluate) -> int:
    """Find the least value of a name at which a rising expression reaches this length."""
    return bisect_left(range(_LONGEST), length, key=lambda value: evaluate(text, {**names, name: value}))
