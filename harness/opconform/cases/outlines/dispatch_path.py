"""Paths: the ways that a call can be dispatched, each with the outlines that reach it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import Any

from opconform.cases.outlines.attribute_values import discrete_values, is_number, witnesses
from opconform.cases.outlines.dependent import dependent_attributes
from opconform.cases.outlines.outline import (
    MOST_AXES,
    Outline,
    Slot,
    allowed_ranks,
    bind,
    has_rank,
    length_clauses,
)
from opconform.cases.outlines.sampling import sampled_outlines
from opconform.cases.outlines.solving import clauses_of
from opconform.cases.outlines.variants import drawn_forms, other_variants, storage_combinations
from opconform.errors import OperatorError
from opconform.spec import shapes
from opconform.spec.expression import names_in
from opconform.spec.operator import Operator
from opconform.spec.optional import CHECKED_PARTS
from opconform.spec.plan import Plan
from opconform.spec.schema import Rule
from opconform.tensors.containers import ANY

_MOST_WITNESSES = 64
_MOST_DEEP_OUTLINES = 100
_SAMPLED, _LEAST_SAMPLED = 240, 24
"""How many settings of dependent attributes are tried: in all, and for each form and set of ranks."""


@dataclass(frozen=True, eq=False)
class DispatchPath:
    """One storage combination of an operator, and where it goes: to a rule, or to the fallback (None)."""

    operator: Operator
    storage: tuple[str, ...]
    rule: Rule | None
    admitted: tuple[Outline, ...] = ()
    """If a kernel's claim leaves some outlines out, the others."""
    condition: str | None = None
    """What every call must meet, if the reference works nowhere else."""

    @property
    def favoured(self) -> Sequence[Outline]:
        return self.admitted or self.outlines

    def favouring(self, admits: Callable[[Plan], bool], lengths: Iterable[int]) -> "DispatchPath":
        """A copy whose fixed cases keep to the outlines that `admits` takes at one of these lengths."""

        def is_admitted(outline: Outline, length: int) -> bool:
            try:
                return admits(outline.sample([length] * len(outline.slots)))
            except OperatorError:
                return False

        tried = list(lengths)
        admitted = tuple(one for one in self.outlines if any(is_admitted(one, length) for length in tried))
        return self._with(admitted=admitted, outlines=self.outlines)

    def abridged(self, count: int) -> "DispatchPath":
        """A copy with only the first few outlines, which are quick to list."""
        return self._with(admitted=(), outlines=list(islice(self._outlines(), count)))

    def _with(self, admitted: tuple[Outline, ...], outlines: list[Outline]) -> "DispatchPath":
        changed = replace(self, admitted=admitted)
        vars(changed)["outlines"] = outlines
        return changed

    def holds(self, plan: Plan) -> bool:
        return (
            plan.operator.name == self.operator.name
            and plan.storage == self.storage
            and (plan.operator.skipped, plan.operator.parts) == (self.operator.skipped, self.operator.parts)
            and plan.rule is self.rule
        )

    @property
    def rule_number(self) -> int | None:
        rules = self.operator.direction.storage
        return next((number for number, rule in enumerate(rules, 1) if rule is self.rule), None)

    @property
    def storage_types(self) -> set[str]:
        """The storage types of its inputs and its outputs."""
        outputs = self.operator.output_storage(self.rule, self.storage) if self.rule else ()
        return {*self.storage, *filter(None, outputs)}

    @cached_property
    def key(self) -> tuple[object, ...]:
        variant = self.arity or self.operator.variant_text
        return self.operator.name, self.storage, self.rule_number, *[variant] * bool(variant)

    @property
    def arity(self) -> int | None:
        """The number of forward inputs, if it can vary."""
        return len(self.operator.spec.inputs) if self.operator.template else None

    @property
    def is_variation(self) -> bool:
        """Whether only its number of tensors, or storage that does not matter, sets it apart from another."""
        operator = self.operator
        if operator not in operator.checked_variants() or operator.parts in CHECKED_PARTS[1:]:
            return True
        words = self.rule.inputs if self.rule else ()
        return any(
            word == "any" and stype != "dense" for word, stype in zip(words, self.storage, strict=False)
        )

    def is_reachable(self) -> bool:
        return next(self._outlines(), None) is not None

    @cached_property
    def outlines(self) -> list[Outline]:
        return list(self._outlines())

    @cached_property
    def deep_outlines(self) -> list[Outline]:
        """Some outlines in which a tensor has one more axis than in any of `outlines`."""
        return list(islice(self._outlines(MOST_AXES + 1), _MOST_DEEP_OUTLINES))

    def _outlines(self, most_axes: int = MOST_AXES) -> Iterator[Outline]:
        """Yield the outlines of the first storage combination of the given tensors that has any."""
        for storage in self._given_storage():
            found = self._outlines_on(storage, most_axes)
            if first := next(found, None):
                yield first
                yield from found
                return

    def _outlines_on(self, storage: tuple[str, ...], most_axes: int) -> Iterator[Outline]:
        operator = self.operator
        shaped = [
            (Outline(operator, number, slots, (), storage, None, (), self.condition), ranks)
            for number, form in drawn_forms(operator)
            for slots, ranks in self._slots(form, storage, most_axes)
        ]
        is_minor = self.is_variation or most_axes > MOST_AXES
        count = max(_SAMPLED // max(len(shaped), 1), _LEAST_SAMPLED) // (3 if is_minor else 1)
        for base, ranks in shaped:
            options = self._attribute_options(ranks)
            if dependent_attributes(operator):
                outlines = sampled_outlines(replace(base, wrt=self._wrts()[0]), options, count)
            else:
                outlines = (replace(base, attrs=attrs) for attrs in self._attribute_settings(base, options))
            for outline in outlines if all(options[name] for name in options if name in self._listed) else ():
                found = (self._witnessed(replace(outline, wrt=wrt)) for wrt in self._wrts())
                yield from filter(None, found)

    @cached_property
    def _listed(self) -> set[str]:
        return set(self.operator.spec.attributes) - set(dependent_attributes(self.operator))

    def _witnessed(self, outline: Outline) -> Outline | None:
        """The outline with numbers that keep it on this path, or None if there are none."""
        for witness in self._witnesses:
            candidate = replace(outline, witness=witness)
            with suppress(OperatorError):
                if self.holds(candidate.sample([2] * len(outline.slots))):
                    return candidate
        return None

    @cached_property
    def _witnesses(self) -> list[tuple[tuple[str, Any], ...]]:
        operator, spec = self.operator, self.operator.spec
        conditions = [rule.when for one in (spec, operator.direction) for rule in one.storage if rule.when]
        conditions += [need.holds for need in spec.requires if "dtype" not in names_in(need.holds)]
        decisive = {name for condition in conditions for name in names_in(condition)}
        options = {
            name: witnesses(kind)
            for name, kind in spec.attributes.items()
            if is_number(kind) and name in decisive
        }
        return [
            tuple(zip(options, values, strict=True))
            for values in islice(product(*options.values()), _MOST_WITNESSES)
        ]

    def _given_storage(self) -> Iterator[tuple[str, ...]]:
        """Yield storage types for all given tensors. Those that a backward kernel does not see share one."""
        operator = self.operator
        seen = dict(zip(operator.inputs, self.storage, strict=True))
        unseen = [name for name in operator.given if name not in seen]
        for stype in operator.storage_types if unseen else ("dense",):
            values = {name: stype for name in unseen if operator.spec.inputs[name].dtype == "T"}
            yield tuple({**values, **seen}.get(name, "dense") for name in operator.given)

    def _slots(
        self, form: Mapping[str, str], storage: Sequence[str], most_axes: int
    ) -> Iterator[tuple[tuple[Slot, ...], dict[str, int]]]:
        inputs = self.operator.spec.inputs
        symbols = self.operator.symbols(form)
        for counts in product(*(range(most_axes + 1) if many else [None] for many in symbols.values())):
            slots = tuple(
                (symbol, place)
                for symbol, count in zip(symbols, counts, strict=True)
                for place in ([None] if count is None else range(count))
            )
            if sum(place is not None for _, place in slots) > most_axes or len(slots) > max(
                most_axes + (len(symbols) > 2), len(symbols)
            ):
                continue
            names = bind(symbols, slots, [2] * len(slots)) | self.operator.constants(form)
            ranks = {name: shapes.rank(form[name], names, self.operator.evaluate) for name in inputs}
            if (most_axes == MOST_AXES or most_axes in ranks.values()) and all(
                has_rank(stype, rank, allowed_ranks(form[name], most_axes, self.operator.spec.rank_zero))
                for (name, rank), stype in zip(ranks.items(), storage, strict=False)
            ):
                yield slots, ranks

    def _attribute_options(self, ranks: Mapping[str, int]) -> dict[str, tuple[Any, ...]]:
        """The values of the discrete attributes. Numbers, lengths and blocks are drawn later."""
        operator, spec = self.operator, self.operator.spec
        produced = tuple(
            stype
            for stype in operator.storage_types
            if stype not in ANY and any(stype in rule.out for rule in operator.direction.storage)
        )
        return {
            name: discrete_values(kind, ranks.get(kind.of or "", 0)) + produced * (kind.type == "storage")
            for name, kind in spec.attributes.items()
            if not is_number(kind) and kind.type not in ("length", "block")
        }

    def _attribute_settings(
        self, base: Outline, options: Mapping[str, Sequence[Any]]
    ) -> Iterator[tuple[tuple[str, Any], ...]]:
        operator, number = self.operator, base.form
        form = operator.spec.shapes[number]
        names = bind(operator.symbols(form), base.slots, [2] * len(base.slots)) | operator.constants(form)
        decidable = [
            clause
            for clause in clauses_of(form.get("when", "True"))
            if names_in(clause) <= {*names, *options} and clause not in length_clauses(operator, number)
        ]
        for values in product(*options.values()):
            attrs = tuple(zip(options, values, strict=True))
            if all(operator.evaluate(clause, names | dict(attrs)) for clause in decidable):
                yield attrs

    def _wrts(self) -> list[tuple[int, ...] | None]:
        if not self.operator.is_backward:
            return [None]
        inputs = list(self.operator.spec.inputs)
        positions = sorted(inputs.index(name) for name in self.operator.backward.differentiable)
        return list(dict.fromkeys([tuple(positions), *((at,) for at in positions)]))


def paths_of(operator: Operator) -> list[DispatchPath]:
    """Every way that a call can go, the native rules first. Some may turn out to be unreachable."""
    found = [
        DispatchPath(variant, storage, rule)
        for variant in operator.checked_variants()
        for storage in storage_combinations(variant)
        for rule in variant.routes(storage)
    ]
    found += [
        DispatchPath(variant, storage, rule)
        for variant in other_variants(operator)
        for storage in (tuple([stype] * len(variant.inputs)) for stype in variant.storage_types)
        for rule in variant.routes(storage)
        if rule
    ]
    return sorted(found, key=lambda path: path.rule is None)
