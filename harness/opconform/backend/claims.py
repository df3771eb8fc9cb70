"""Which kernel serves a call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from opconform.backend.plugin import REQUESTS, Claim
from opconform.errors import InputError, suggestion
from opconform.spec.catalog import Catalog, namespace_of
from opconform.spec.evaluation import value_positions
from opconform.spec.expression import check_names, holds_if_defined, words_in
from opconform.spec.operator import Operator, alternatives
from opconform.spec.plan import Plan, densified
from opconform.spec.schema import Rule
from opconform.tensors.containers import ANY, STORAGE_TYPES
from opconform.tensors.dtypes import DTYPES


@dataclass(frozen=True)
class Route:
    """The kernel for a call, and the call as that kernel sees it."""

    claim: Claim
    plan: Plan
    densifies: bool


class ClaimIndex:
    """A backend's claims by operator, checked against the specs: in a namespace, only on first use."""

    def __init__(self, claims: Iterable[Claim], catalog: Catalog) -> None:
        self._written: dict[str, list[Claim]] = {}
        self._resolved: dict[tuple[str, int, tuple[str, ...]], list[Claim]] = {}
        self._catalog = catalog
        later = set(catalog.namespaced)
        for claim in claims:
            name = claim.op if claim.op in later else self._checked(claim).name
            self._written.setdefault(name, []).append(claim)
        self.namespaced = frozenset(later.intersection(self._written))
        """The operators in namespaces that it has some kernel for."""

    @property
    def keeps_to_namespaces(self) -> bool:
        return bool(self.namespaced) and len(self.namespaced) == len(self._written)

    def concerns(self, op: str) -> bool:
        """Whether a check that names no operator covers this one."""
        return op in self.namespaced if namespace_of(op) else not self.keeps_to_namespaces

    def _checked(self, claim: Claim) -> Operator:
        try:
            operator = self._catalog.operator(claim.op)
            _require_usable(claim, operator)
        except InputError as error:
            raise InputError(f"kernel {claim.function} for {claim.op}: {error}") from None
        return operator

    @cached_property
    def storage_types(self) -> set[str]:
        """Those that `any` stands for, and the others that some claim names."""
        claims = [claim for written in self._written.values() for claim in written]
        words = (word.removesuffix("...") for claim in claims for word in claim.storage)
        conditions = (words_in(claim.when) for claim in claims if claim.when)
        return set(ANY).union(*map(alternatives, words), *conditions).intersection(STORAGE_TYPES)

    def _claims(self, operator: Operator) -> list[Claim]:
        key = operator.name, len(operator.spec.inputs), operator.skipped
        if key not in self._resolved:
            for claim in self._written[operator.name] if operator.name in self.namespaced else ():
                self._checked(claim)
            found = (_resolved(claim, operator) for claim in self._written.get(operator.name, ()))
            self._resolved[key] = [claim for claim in found if claim]
        return self._resolved[key]

    def candidates(self, operator: Operator, storage: Sequence[str], dtype: str, native: bool) -> list[Claim]:
        """The kernels that may serve calls of this kind, in order."""
        values = value_positions(operator)
        return [
            claim
            for claim in self._claims(operator)
            if (native or claim.serves_fallback)
            and all(stype in alternatives(word) for stype, word in zip(storage, claim.storage, strict=True))
            and all(dtype in allowed for at, allowed in claim.dtypes if at in values)
        ]

    def for_rule(
        self, operator: Operator, storage: Sequence[str], dtype: str, rule: Rule | None
    ) -> list[Claim]:
        """The candidates for calls that take this rule, or that fall back."""
        found = self.candidates(operator, storage, dtype, native=rule is not None)
        asked = results_to_name(rule).difference(storage) if rule else None
        return [claim for claim in found if asked & words_in(claim.when or "None")] if asked else found

    def kernel(self, plan: Plan, requests: Iterable[str] = (), strided: bool = False) -> Claim | None:
        """The first kernel that claims the call, with these requests."""
        for claim in self.for_rule(plan.operator, plan.storage, plan.dtype, plan.rule):
            if (
                covers(claim, plan)
                and set(requests) <= set(claim.requests)
                and not (strided and claim.contiguous)
            ):
                return claim
        return None

    def route(self, plan: Plan) -> Route | None:
        """The call's own kernel, or else the dense one. Requests and strides are the caller's to mend."""
        if claim := self.kernel(plan):
            return Route(claim, plan, densifies=False)
        dense = None if plan.rule and plan.rule.densify == "never" else densified(plan)
        claim = self.kernel(dense) if dense else None
        return Route(claim, dense, densifies=True) if claim and dense else None


def results_to_name(rule: Rule) -> frozenset[str]:
    """The storage types outside `any` that the rule's condition asks for, as in `stype == 'coo'`.

    A kernel gets such a call only if its own condition names the type too. Its inputs do not tell it apart.
    """
    return words_in(rule.when or "None").intersection(rule.out).difference(ANY)


def covers(claim: Claim, plan: Plan) -> bool:
    """Whether a candidate's narrower terms, its input types and its condition, admit the call."""
    if any(plan.inputs[int(at or 0)].dtype not in allowed for at, allowed in claim.dtypes):
        return False
    return claim.when is None or holds_if_defined(claim.when, plan.names)


def narrowing(claim: Claim, operator: Operator) -> str:
    """In words, what a kernel leaves out within one storage combination and dtype."""
    values = value_positions(operator)
    parts = [
        f"{operator.inputs[int(at or 0)]} is {' or '.join(allowed)}"
        for at, allowed in claim.dtypes
        if at not in values
    ]
    if claim.when and claim.when not in (rule.when for rule in operator.direction.storage):
        parts.append(claim.when)
    if claim.contiguous:
        parts.append("contiguous")
    takes_more = operator.direction.requests != ("write",) or operator.direction.inplace
    if set(claim.requests) != set(REQUESTS) and takes_more:
        parts.append(f"{', '.join(claim.requests)} only")
    return "; ".join(parts)


def _resolved(claim: Claim, operator: Operator) -> Claim | None:
    """With one storage type per input, and dtypes by position. None if it is for another number of inputs."""
    storage, count = claim.storage, len(operator.complete.inputs)
    if storage[-1].endswith("..."):
        storage = storage[:-1] + (storage[-1].removesuffix("..."),) * (count - len(storage) + 1)
    if len(storage) != count:
        return None
    storage = tuple(word for at, word in enumerate(storage) if at not in operator.gaps)
    named = [(_input_named(operator.complete, key), _known_dtypes(allowed)) for key, allowed in claim.dtypes]
    dtypes = tuple((operator.inputs.index(name), types) for name, types in named if name in operator.inputs)
    return replace(claim, op=operator.name, storage=storage, dtypes=dtypes, gaps=operator.gaps)


def _require_usable(claim: Claim, operator: Operator) -> None:
    """A kernel that no case can reach would never be checked, and never be missed."""
    fitting = [(one, found) for one in operator.checked_variants() if (found := _resolved(claim, one))]
    if not fitting:
        counts = " or ".join(dict.fromkeys(str(len(one.inputs)) for one in operator.checked_variants()))
        wanted = (
            f"for each of {', '.join(operator.inputs)}"
            if operator.template is None
            else f"for each of {counts} inputs, or end the last in `...`"
        )
        raise InputError(f"give one storage type {wanted}; it has {len(claim.storage)}")
    if claim.when is not None:
        check_names(claim.when, [name for one, _ in fitting for name in one.call_names()])
    falls_back = operator.direction.otherwise == "fallback"
    if not (falls_back and claim.serves_fallback) and not any(
        _meets_a_rule(one, found) for one, found in fitting
    ):
        hint = (
            "Such calls fall back; say serves_fallback=True to serve them"
            if falls_back
            else "The spec refuses it"
        )
        raise InputError(
            f"no native rule takes ({', '.join(claim.storage)}). {hint}. See `opconform show {operator.name}`"
        )


def _meets_a_rule(operator: Operator, claim: Claim) -> bool:
    return any(
        all(
            set(alternatives(a)) & set(alternatives(b))
            for a, b in zip(claim.storage, rule.inputs, strict=True)
        )
        for rule in operator.direction.storage
        if not rule.error
    )


def _input_named(operator: Operator, key: str | int | None) -> str:
    if key is None:
        return operator.inputs[value_positions(operator)[0]]
    if key in operator.spec.groups:
        key = operator.spec.groups[str(key)][0]
    if key in operator.inputs:
        return str(key)
    if isinstance(key, int) and 0 <= key < len(operator.inputs):
        return operator.inputs[key]
    raise InputError(f"dtypes names an unknown input {key!r}.{suggestion(key, operator.inputs)}")


def _known_dtypes(names: tuple[str, ...]) -> tuple[str, ...]:
    """Types that no spec has, such as complex64, are harmless. A misspelled one is not."""
    for name in names:
        if name not in DTYPES and name not in np.sctypeDict:
            raise InputError(f"unknown dtype '{name}'.{suggestion(name, DTYPES)}")
    return tuple(name if name in DTYPES else np.dtype(name).name for name in names)
