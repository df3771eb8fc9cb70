"""Solving for lengths that meet a condition, such as `n % 128 == 0 and h % groups == 0`."""

import ast
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice, pairwise, product
from typing import Any

from opconform.errors import InputError, OperatorError
from opconform.spec.expression import evaluate, holds_if_defined, parse

Names = Callable[[str, Sequence[int]], Mapping[str, Any]]
"""What a clause can see of a call with these lengths, the spec's helpers included."""

_PASSES = 4
_NEARBY = 16
_LONGEST = 1 << 33
_VARIETY = 3


@cache
def clauses_of(condition: str) -> tuple[str, ...]:
    """Split a condition into parts that must each hold."""

    def parts(node: ast.expr) -> Iterator[ast.expr]:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            for value in node.values:
                yield from parts(value)
        elif isinstance(node, ast.Compare):
            pairs = pairwise([node.left, *node.comparators])
            yield from (ast.Compare(a, [op], [b]) for op, (a, b) in zip(node.ops, pairs, strict=True))
        else:
            yield node

    return tuple(map(ast.unparse, parts(parse(condition))))


@cache
def sized_names(clause: str) -> frozenset[str]:
    """The names whose lengths the clause may depend on. A tensor's rank and type are no lengths."""
    nodes = list(ast.walk(parse(clause)))
    unsized = [n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr not in ("shape", "size")]
    return frozenset(node.id for node in nodes if isinstance(node, ast.Name) and node not in unsized)


@cache
def _numeric_parts(clause: str) -> tuple[str, ...]:
    kinds = ast.Name | ast.Constant | ast.BinOp | ast.Subscript | ast.Attribute | ast.Call
    return tuple({ast.unparse(node): None for node in ast.walk(parse(clause)) if isinstance(node, kinds)})


def holds(clause: str, lengths: Sequence[int], names: Names) -> bool:
    try:
        known = names(clause, lengths)
        return holds_if_defined(clause, known, _helpers_in(known))
    except OperatorError:
        return False


def _helpers_in(known: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in known.items() if callable(value)}


def solved(lengths: Sequence[int], clauses: Mapping[str, Sequence[int]], names: Names) -> list[int] | None:
    """Lengths near these that meet every clause, or None. Each clause lists the lengths that it may move."""
    current: list[int] | None = list(lengths)
    for _ in range(_PASSES * len(clauses) + 1):
        if current is None:
            break
        met = [clause for clause in clauses if holds(clause, current, names)]
        if len(met) == len(clauses):
            return current
        current = _mended(current, next(one for one in clauses if one not in met), met, clauses, names)
    return None


def _mended(
    lengths: list[int], broken: str, met: list[str], clauses: Mapping[str, Sequence[int]], names: Names
) -> list[int] | None:
    """Change the lengths so that this clause holds, and break another clause only as a last resort."""
    own = _values(broken, lengths, names)
    movable = [
        at for at in clauses[broken] if _values(broken, _with(lengths, at, 2 * lengths[at] + 1), names) != own
    ]
    numbers = {*lengths, *own, *(number for clause in met for number in _values(clause, lengths, names))} - {
        0
    }

    def meets(kept: list[str], tried: list[int]) -> bool:
        return all(holds(clause, tried, names) for clause in kept)

    @cache
    def candidates(at: int) -> list[int]:
        found = _candidates(max(lengths[at], 1), numbers)
        if _is_limit(broken):
            with suppress(OperatorError, InputError):  # It is not defined at every length.
                return _within(found, lambda n: _truth(broken, _with(lengths, at, n), names))
        return found

    choices = product(([broken, *met], [broken])[: 1 + bool(met)], movable)
    moves = (_moved(lengths, at, candidates(at), partial(meets, kept)) for kept, at in choices)
    return next(filter(None, moves), None)


@cache
def _is_limit(clause: str) -> bool:
    """Whether it is an inequality without remainders or differences, whose truth changes at most once."""
    match node := parse(clause):
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            return not any(isinstance(part, ast.Mod | ast.BitAnd | ast.Sub) for part in ast.walk(node))
    return False


def _truth(clause: str, lengths: Sequence[int], names: Names) -> bool:
    known = names(clause, lengths)
    return bool(evaluate(clause, known, _helpers_in(known)))


def _within(rising: list[int], holds_at: Callable[[int], bool]) -> list[int]:
    """Those on the right side of a limit, found by bisection."""
    at_least, at_most = holds_at(rising[0]), holds_at(rising[-1])
    if at_least == at_most:
        return rising if at_most else []
    turn = bisect_left(rising, True, key=lambda n: holds_at(n) == at_most)
    return rising[turn:] if at_most else rising[:turn]


def _with(lengths: list[int], at: int, length: int) -> list[int]:
    return [*lengths[:at], length, *lengths[at + 1 :]]


def _values(clause: str, lengths: Sequence[int], names: Names) -> list[int]:
    """The present values of a clause's parts, which show where its truth changes."""
    found = []
    with suppress(OperatorError):
        known = names(clause, lengths)
        for part in _numeric_parts(clause):
            with suppress(InputError):
                value = evaluate(part, known, _helpers_in(known))
                numbers = value if isinstance(value, tuple) else [value]
                found += [int(one) for one in numbers if type(one) in (int, float) and 0 <= one < _LONGEST]
    return found


def _candidates(length: int, numbers: set[int]) -> list[int]:
    power = 1 << length.bit_length()
    candidates = {*range(max(length - _NEARBY, 1), length + _NEARBY), power, power // 2}
    for number in numbers:
        candidates |= {number + step for step in (-1, 0, 1, 2)}
        for other in numbers:
            # Multiples near the length or near a limit, with a remainder; and factors of a product.
            period = math.lcm(number, other)
            candidates |= {(length // period + step) * period for step in range(_VARIETY + 1)}
            candidates |= {(other // number + step) * number for step in (0, 1)}
            candidates |= {length // number * number + other, other // number, other // number + 1}
            candidates |= {length * other // number + step for step in (0, 1)}
    return sorted(n for n in candidates if 0 < n < _LONGEST)


def _moved(lengths: list[int], at: int, candidates: list[int], fits: Callable[..., bool]) -> list[int] | None:
    length = max(lengths[at], 1)
    nearest = sorted(candidates, key=lambda n: abs(math.log(n / length)))
    valid = filter(fits, (_with(lengths, at, n) for n in nearest))
    first = next(valid, None)
    if first is None or first[at] <= 2 * length:
        return first
    # Short lengths would all land on the least one that is allowed.
    options = [first, *(one for one in islice(valid, _VARIETY - 1) if one[at] <= 4 * first[at])]
    return options[length // 2 % len(options)]
