"""Outlines: the discrete choices of a call, listed once so that every storage rule is reached on purpose."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import combinations, islice
from typing import Any

from opconform.cases.outlines.attribute_values import all_numbers, is_number
from opconform.cases.outlines.dependent import Place, chosen_values, dependent_attributes
from opconform.cases.outlines.solving import clauses_of, holds, sized_names, solved
from opconform.errors import OperatorError
from opconform.spec import shapes
from opconform.spec.attributes import takes_block
from opconform.spec.expression import TensorInfo, names_in
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer, output_dtype
from opconform.tensors.containers import CONTAINERS, UNIT_BLOCK, Shape, block_for, shape_defect

MOST_AXES = 4
_PRIMES = [n for n in range(101, 1000) if all(n % divisor for divisor in range(2, 32))]
"""With these for lengths, the factors of an axis tell which slots it is made of."""
_PAIRED_FROM = 100
"""With room for fewer outlines, an even spread shows more than a few of the pairs."""

Slot = tuple[str, int | None]
"""One free length: a symbol, and which of its lengths if it has many."""


@dataclass(frozen=True, eq=False)
class Outline:
    operator: Operator
    form: int
    slots: tuple[Slot, ...]
    attrs: tuple[tuple[str, Any], ...]
    storage: tuple[str, ...]
    """Of the given tensors."""
    wrt: tuple[int, ...] | None
    witness: tuple[tuple[str, Any], ...] = ()
    """Numbers with which the call takes its path, if that depends on them."""
    condition: str | None = None
    """What every call must meet, beside the spec's own conditions."""
    blocks: tuple[Shape, Shape] = (UNIT_BLOCK, UNIT_BLOCK)
    """The block shape of the first tensor that has one, and that of the later ones. They are drawn."""

    @cached_property
    def blocked(self) -> list[tuple[Shape, bool]]:
        """Each tensor with blocks: its shape if the lengths are `_PRIMES`, and whether it is a later one."""
        operator = self.operator
        if not any(map(block_for, operator.storage_types)):
            return []
        plan = self.sample([2] * len(self.slots))
        names = plan.names | bind(operator.symbols(plan.form), self.slots, _PRIMES[: len(self.slots)])
        patterns = [plan.form[name] for name in (*operator.spec.inputs, *operator.spec.outputs)]
        outputs = zip(patterns[len(operator.spec.inputs) :], (plan.forward or plan).outputs, strict=True)
        found = [
            (patterns[at], self._is_later(at)) for at, stype in enumerate(self.storage) if block_for(stype)
        ]
        found += [(pattern, False) for pattern, info in outputs if info and info.block]
        return [(shapes.build(pattern, names, operator.evaluate), later) for pattern, later in found]

    def with_blocks(self, first: Shape, later: Shape) -> "Outline":
        """A copy with these block shapes. Its calls round each length up to a whole number of blocks."""
        outline = replace(self, blocks=(first, later))
        sides = [pair for shape, at in self.blocked for pair in zip(shape, outline.blocks[at], strict=True)]
        steps = [
            math.lcm(*(side for n, side in sides if n % prime == 0)) for prime in _PRIMES[: len(self.slots)]
        ]
        vars(outline).update(steps=steps, _solvable=self._solvable)
        return outline

    @cached_property
    def steps(self) -> list[int]:
        """For each slot, the number that its length is a multiple of."""
        return [1] * len(self.slots)

    def _is_later(self, at: int) -> bool:
        return any(map(block_for, self.storage[:at]))

    def _info(self, at: int, dtype: str, shape: Shape) -> TensorInfo:
        """Describe the given tensor at this position."""
        stype = self.storage[at]
        block = block_for(stype) and self.blocks[self._is_later(at)]
        return TensorInfo(stype, dtype, shape, block=block)

    def call(
        self,
        lengths: Sequence[int],
        dtypes: Mapping[str, str],
        numbers: Mapping[str, Any],
        places: dict[str, Place] | None = None,
    ) -> tuple[list[TensorInfo], dict[str, Any], dict[str, Any]]:
        """The forward inputs, the attributes, and the attributes together with the lengths.

        `places` is told where in its list each dependent attribute was taken from.
        """
        operator, spec = self.operator, self.operator.spec
        form = spec.shapes[self.form]
        rounded = [length + -length % step for length, step in zip(lengths, self.steps, strict=True)]
        if spec.lengths:
            pairs = zip(rounded, self.slots, strict=True)
            rounded = [_within(n, *spec.lengths.get(symbol, (0, None))) for n, (symbol, _) in pairs]
        symbols = bind(operator.symbols(form), self.slots, rounded) | operator.constants(form)
        attrs = {
            **numbers,
            **dict(self.attrs),
            **{name: symbols[name] for name in spec.attributes if name in symbols},
        }

        def choose(name: str, options: list[Any]) -> Any:
            at = attrs[name].number % len(options)
            if places is not None:
                places[name] = Place(at)
            return options[at]

        if dependent_attributes(operator):
            attrs |= chosen_values(operator, form, attrs | symbols, dtypes, choose)
        names = attrs | symbols
        inputs = [
            self._info(
                at, dtypes.get(one.dtype, one.dtype), shapes.build(form[name], names, operator.evaluate)
            )
            for at, (name, one) in enumerate(spec.inputs.items())
        ]
        if operator.block_attribute and takes_block(spec, attrs, inputs):
            attrs[operator.block_attribute] = self.blocks[0]
        return inputs, attrs, names

    def solve(
        self,
        lengths: Sequence[int],
        dtypes: Mapping[str, str],
        numbers: Mapping[str, Any],
        condition: str | None = None,
        focus: int | None = None,
    ) -> list[int] | None:
        """Find nearby lengths that meet the conditions. The focus is changed last, and a 0 never."""
        places = self._clauses(condition or self.condition)
        if not any(places.values()) or self.is_hopeless(lengths, dtypes, numbers, condition):
            return list(lengths)
        movable = {
            clause: sorted((at for at in own if lengths[at]), key=lambda at: at == focus)
            for clause, own in places.items()
            if own
        }
        return solved(lengths, movable, partial(self._names, dtypes, numbers))

    def is_hopeless(
        self,
        lengths: Sequence[int],
        dtypes: Mapping[str, str],
        numbers: Mapping[str, Any],
        condition: str | None,
    ) -> bool:
        """Whether the call would be turned down for something that no length mends."""
        places, names = self._clauses(condition or self.condition), partial(self._names, dtypes, numbers)
        fixed = [clause for clause in places if not places[clause]]
        return any(places.values()) and not all(holds(clause, lengths, names) for clause in fixed)

    def _names(
        self, dtypes: Mapping[str, str], numbers: Mapping[str, Any], clause: str, lengths: Sequence[int]
    ) -> Mapping[str, Any]:
        inputs, _, known = self.call(lengths, dtypes, numbers)
        known = {**self.operator.named(inputs), **known, "dtype": dtypes["T"]}
        if not names_in(clause) <= {*known, *self.operator.spec.helpers}:
            known = self.plan(lengths, dtypes, numbers).names
        return self.operator.helpers | known

    def _clauses(self, condition: str | None) -> dict[str, list[int]]:
        """The conditions on lengths, each with the positions of the slots that it depends on."""
        if condition not in self._solvable:
            tensors = {*self.operator.given, *self.operator.inputs, *self.operator.spec.groups}
            self._solvable[condition] = {
                clause: [
                    at
                    for at, (symbol, _) in enumerate(self.slots)
                    if sized_names(clause) & {symbol, *tensors}
                ]
                for clause in (*length_clauses(self.operator, self.form), *clauses_of(condition or "True"))
            }
        return self._solvable[condition]

    @cached_property
    def _solvable(self) -> dict[str | None, dict[str, list[int]]]:
        return {}

    def plan(self, lengths: Sequence[int], dtypes: Mapping[str, str], numbers: Mapping[str, Any]) -> Plan:
        """Plan the call. Raises OperatorError if the spec refuses these lengths or numbers."""
        operator, spec = self.operator, self.operator.spec
        form = spec.shapes[self.form]
        given, attrs, names = self.call(lengths, dtypes, numbers)
        if any(length < 0 for info in given for length in info.shape):
            raise OperatorError("no such tensor")
        names |= operator.named(given)
        for name, output in spec.outputs.items() if operator.is_backward else ():
            shape = shapes.build(form[name], names, operator.evaluate)
            given.append(self._info(len(given), output_dtype(operator, output, dtypes, names), shape))
        # A loss has no axes, and nor has its gradient.
        ranks = [allowed_ranks(form[name], MOST_AXES + 1, spec.rank_zero) for name in spec.inputs]
        ranks += [range(MOST_AXES + 2) for _ in given[len(ranks) :]]
        if not all(
            has_rank(info.stype, info.ndim, allowed) and not shape_defect(info.stype, info.shape, info.block)
            for info, allowed in zip(given, ranks, strict=True)
        ):
            raise OperatorError("no such tensor")
        return infer(operator, given, attrs, self.wrt)

    def has(self, symbol: str) -> bool:
        return any(own == symbol for own, _ in self.slots)

    def sample(self, lengths: Sequence[int]) -> Plan:
        """Plan a call with the first allowed dtypes and an ordinary value for every number."""
        return self.plan(*self._sampled(lengths))

    def with_least_places(self) -> "Outline":
        """A copy in which each place lies inside its list, so that equal choices look equal."""
        places: dict[str, Place] = {}
        attrs = self.call(*self._sampled([2] * len(self.slots)), places)[1]
        # A later entry of `shapes` may have taken a call that this one's condition keeps from it.
        for clause in clauses_of(self.operator.spec.shapes[self.form].get("when", "True")):
            if names_in(clause) <= attrs.keys() and not self.operator.evaluate(clause, attrs):
                raise OperatorError("the attributes are for other shapes")
        return replace(self, attrs=tuple((name, places.get(name, value)) for name, value in self.attrs))

    def _sampled(self, lengths: Sequence[int]) -> tuple[list[int], dict[str, str], dict[str, Any]]:
        spec = self.operator.spec
        dtypes = {variable: allowed[0] for variable, allowed in spec.dtypes.items()}
        numbers = {
            name: all_numbers(kind, dtypes["T"])[0]
            for name, kind in spec.attributes.items()
            if is_number(kind)
        }
        numbers |= dict(self.witness)
        if (fitting := self.solve(lengths, dtypes, numbers)) is None:
            raise OperatorError("no lengths meet the conditions")
        return fitting, dtypes, numbers

    def features(self) -> list[tuple[str, Any]]:
        """The choices that it makes, each of which a list of cases should cover."""
        symbols = [symbol for symbol, _ in self.slots]
        return [
            ("form", self.form),
            ("axes", len(symbols)),
            ("wrt", self.wrt),
            ("storage", self.storage),
            *self.attrs,
        ]


def _within(length: int, least: int, most: int | None) -> int:
    """Lengths past the range wrap around into it, so that they still vary. They do not become empty."""
    if most is None or length <= most:
        return max(length, least)
    first = max(least, 1)
    return first + (length - first) % (most - first + 1)


def has_rank(stype: str, rank: int, allowed: range) -> bool:
    return rank == 2 if stype != "dense" and CONTAINERS[stype].is_matrix else rank in allowed


def allowed_ranks(pattern: str, most: int, rank_zero: bool) -> range:
    """The ranks that an input may have: from 1, or from 0, to `most`, unless its pattern fixes another."""
    terms = shapes.terms_of(pattern)
    return range(bool(terms) and not rank_zero, max(most, sum(not term.many for term in terms)) + 1)


@lru_cache(maxsize=64)
def length_clauses(operator: Operator, form: int) -> list[str]:
    """The parts of a spec's own conditions that name single lengths, and at most attributes besides."""
    spec = operator.spec
    single = {symbol for symbol, many in operator.symbols(spec.shapes[form]).items() if not many}
    conditions = [spec.shapes[form].get("when", "True"), *(need.holds for need in spec.requires)]
    # A helper that is given dependent attributes is how such a spec states what fits.
    usable = {*single, *spec.attributes, *(spec.helpers if dependent_attributes(operator) else ())}
    return [
        clause
        for condition in conditions
        for clause in clauses_of(condition)
        if names_in(clause) & single and names_in(clause) <= usable
    ]


def bind(symbols: Mapping[str, bool], slots: Sequence[Slot], lengths: Sequence[int]) -> dict[str, Any]:
    names: dict[str, Any] = {symbol: () for symbol, many in symbols.items() if many}
    for (symbol, place), length in zip(slots, lengths, strict=True):
        names[symbol] = length if place is None else (*names[symbol], length)
    return names


def covering(outlines: Sequence[Outline], most: int) -> list[Outline]:
    """Choose a few outlines that have every feature. Fill up to `most` with pairs of features, then any."""
    chosen = dict.fromkeys(_covering({outline: set(outline.features()) for outline in outlines}))
    if _PAIRED_FROM <= most < len(outlines):
        pairs = _covering({outline: set(combinations(outline.features(), 2)) for outline in outlines})
        chosen |= dict.fromkeys(islice(pairs, max(most - len(chosen), 0)))
    count = min(max(most - len(chosen), 0), len(outlines))
    return list(chosen | dict.fromkeys(outlines[at * len(outlines) // count] for at in range(count)))


def _covering(wanted: dict[Outline, set[Any]]) -> Iterator[Outline]:
    """Cover the features greedily: always yield the outline that has the most uncovered ones."""
    while wanted:
        best = max(wanted, key=lambda outline: len(wanted[outline]))
        yield best
        covered = wanted[best]
        wanted = {outline: left for outline, own in wanted.items() if (left := own - covered)}
