"""Outlines: the discrete choices of a call, listed once so that every storage rule is reached on purpose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, islice
from typing import Any

from opconform.cases.outlines.attribute_values import all_numbers, is_number
from opconform.cases.outlines.solving import clauses_of, holds, sized_names, solved
from opconform.errors import OperatorError
from opconform.spec import shapes
from opconform.spec.expression import TensorInfo, names_in
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer, output_dtype

MOST_AXES = 4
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

    def call(
        self, lengths: Sequence[int], dtypes: Mapping[str, str], numbers: Mapping[str, Any]
    ) -> tuple[list[TensorInfo], dict[str, Any], dict[str, Any]]:
        """The forward inputs, the attributes, and the attributes together with the lengths."""
        operator, spec = self.operator, self.operator.spec
        form = spec.shapes[self.form]
        symbols = bind(operator.symbols(form), self.slots, lengths)
        attrs = {
            **numbers,
            **dict(self.attrs),
            **{name: symbols[name] for name in spec.attributes if name in symbols},
        }
        names = attrs | symbols
        inputs = [
            TensorInfo(
                stype,
                dtypes.get(tensor.dtype, tensor.dtype),
                shapes.build(form[name], names, operator.evaluate),
            )
            for (name, tensor), stype in zip(spec.inputs.items(), self.storage, strict=False)
        ]
        return inputs, attrs, names

    def solve(
        self,
        lengths: Sequence[int],
        dtypes: Mapping[str, str],
        numbers: Mapping[str, Any],
        condition: str | None = None,
        focus: int | None = None,
    ) -> list[int] | None:
        """Lengths near these that meet the conditions on lengths. The focus moves last, and a 0 stays."""
        places = self._clauses(condition or self.condition)
        if not any(places.values()):
            return list(lengths)

        def names(clause: str, tried: Sequence[int]) -> Mapping[str, Any]:
            inputs, _, known = self.call(tried, dtypes, numbers)
            known = {**self.operator.named(inputs), **known, "dtype": dtypes["T"]}
            return known if names_in(clause) <= known.keys() else self.plan(tried, dtypes, numbers).names

        if not all(holds(clause, lengths, names) for clause in places if not places[clause]):
            return list(lengths)  # The call will be turned down for something that no length mends.
        movable = {
            clause: sorted((at for at in own if lengths[at]), key=lambda at: at == focus)
            for clause, own in places.items()
            if own
        }
        return solved(lengths, movable, names)

    def _clauses(self, condition: str | None) -> dict[str, list[int]]:
        """Each with the places of the lengths that it depends on."""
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
        """Raises OperatorError if the spec refuses these lengths or numbers."""
        operator, spec = self.operator, self.operator.spec
        form = spec.shapes[self.form]
        given, attrs, names = self.call(lengths, dtypes, numbers)
        if any(length < 0 for info in given for length in info.shape):
            raise OperatorError("no such tensor")
        names |= operator.named(given)
        for (name, output), stype in zip(spec.outputs.items(), self.storage[len(given) :], strict=False):
            given.append(
                TensorInfo(
                    stype,
                    output_dtype(output, dtypes, attrs),
                    shapes.build(form[name], names, operator.evaluate),
                )
            )
        # A loss has no axes, and nor has its gradient.
        ranks = [allowed_ranks(form[name], MOST_AXES + 1) for name in spec.inputs]
        ranks += [range(info.stype != "dense", MOST_AXES + 2) for info in given[len(ranks) :]]
        if not all(
            info.ndim == 2 if info.stype == "csr" else info.ndim in allowed
            for info, allowed in zip(given, ranks, strict=True)
        ):
            raise OperatorError("no such tensor")
        return infer(operator, given, attrs, self.wrt)

    def has(self, symbol: str) -> bool:
        return any(own == symbol for own, _ in self.slots)

    def sample(self, lengths: Sequence[int]) -> Plan:
        """With the first of every type, and an ordinary value for every number."""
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
        return self.plan(fitting, dtypes, numbers)

    def features(self) -> list[tuple[str, Any]]:
        """What a list of cases should cover."""
        symbols = [symbol for symbol, _ in self.slots]
        return [
            ("form", self.form),
            ("axes", len(symbols)),
            ("wrt", self.wrt),
            ("storage", self.storage),
            *self.attrs,
        ]


def allowed_ranks(pattern: str, most: int) -> range:
    """An input has an axis and at most `most`, unless its pattern spells out another number."""
    terms = shapes.terms_of(pattern)
    return range(bool(terms), max(most, sum(not term.many for term in terms)) + 1)


@lru_cache(maxsize=64)
def length_clauses(operator: Operator, form: int) -> list[str]:
    """The parts of a spec's own conditions that name single lengths, and at most attributes besides."""
    spec = operator.spec
    single = {symbol for symbol, many in operator.symbols(spec.shapes[form]).items() if not many}
    conditions = [spec.shapes[form].get("when", "True"), *(need.holds for need in spec.requires)]
    return [
        clause
        for condition in conditions
        for clause in clauses_of(condition)
        if names_in(clause) & single and names_in(clause) <= {*single, *spec.attributes}
    ]


def bind(symbols: Mapping[str, bool], slots: Sequence[Slot], lengths: Sequence[int]) -> dict[str, Any]:
    names: dict[str, Any] = {symbol: () for symbol, many in symbols.items() if many}
    for (symbol, place), length in zip(slots, lengths, strict=True):
        names[symbol] = length if place is None else (*names[symbol], length)
    return names


def covering(outlines: Sequence[Outline], most: int) -> list[Outline]:
    """A few outlines among which every feature occurs. Up to `most`, also each pair of them, then any."""
    chosen = dict.fromkeys(_covering({outline: set(outline.features()) for outline in outlines}))
    if _PAIRED_FROM <= most < len(outlines):
        pairs = _covering({outline: set(combinations(outline.features(), 2)) for outline in outlines})
        chosen |= dict.fromkeys(islice(pairs, max(most - len(chosen), 0)))
    count = min(max(most - len(chosen), 0), len(outlines))
    return list(chosen | dict.fromkeys(outlines[at * len(outlines) // count] for at in range(count)))


def _covering(wanted: dict[Outline, set[Any]]) -> Iterator[Outline]:
    """Each time the outline that has the most of what none before it had."""
    while wanted:
        best = max(wanted, key=lambda outline: len(wanted[outline]))
        yield best
        covered = wanted[best]
        wanted = {outline: left for outline, own in wanted.items() if (left := own - covered)}
