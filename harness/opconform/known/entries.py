"""Known failures: faults that a backend's author has listed, so that they hide no new ones."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from opconform.cases.case import Case
from opconform.cases.case_file import decode_case
from opconform.cases.facts import TENSOR_FIELDS, fact_names, holds_for
from opconform.errors import InputError
from opconform.spec.catalog import Catalog
from opconform.spec.expression import check_names
from opconform.spec.schema import Dtypes, Expression, Storage
from opconform.spec.validation import Section, as_list, validated
from opconform.spec.yaml_file import Document, read_yaml

FORMAT = 1
LIMIT_MIB = 64

Kind = Literal[
    "value", "pattern", "structure", "storage", "request", "aliasing", "state", "memory",
    "error", "exception", "crash", "timeout",
]  # fmt: skip

# An entry need not list its kinds. Its reason may be the message that it was drafted from.
_DRAFTED = {
    "crash": r"the process (died|exited|broke|kept)",
    "timeout": r"no answer came",
    "exception": r"raised \w+(?!.*expected OperatorError)",
    "value": r"\w+(\[.*\])? is \S+, expected (exactly )?(-?\d|nan|-?inf)(?!.*filler)",
}
_ADMITTED_BY = {"crash": r"crash|segfault|SIG[A-Z]{3}|abort|the process", "timeout": r"\bhang|time.{0,2}out"}


class Listed(Section):
    op: str
    also: tuple[str, ...] = ()
    reason: str
    kinds: Annotated[tuple[Kind, ...], BeforeValidator(as_list)] = ()
    storage: tuple[Storage, ...] | None = None
    dtypes: Dtypes | None = None
    when: Expression | None = None
    counterexample: dict[str, Any]
    snippet: str | None = None


class KnownFile(Section):
    format: int = FORMAT
    failures: tuple[Listed, ...] | None = None


@dataclass(frozen=True, eq=False)
class KnownFailure:
    listed: Listed
    counterexample: Case
    place: str
    ops: frozenset[str]
    """The counterexample's operator, and the others that share its fault."""
    shows: str | None = None
    """The kind of failure that the counterexample gives in this run."""

    def showing(self, kind: str) -> "KnownFailure":
        return replace(self, shows=kind)

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """Those that it excuses. Unless they are listed, a crash or a hang must be named in the reason."""
        reason = self.listed.reason
        drafted = tuple(kind for kind, text in _DRAFTED.items() if re.match(text, reason))
        if self.listed.kinds or drafted:
            return self.listed.kinds or drafted
        is_admitted = self.shows and re.search(_ADMITTED_BY.get(self.shows, ""), reason, re.IGNORECASE)
        return (str(self.shows),) if is_admitted else ()

    def concerns(self, op: str, storage: tuple[str, ...], dtype: str | None = None) -> bool:
        listed = self.listed
        has_dtype = dtype is None or listed.dtypes is None or dtype in listed.dtypes
        return op in self.ops and listed.storage in (None, storage) and has_dtype

    def covers(self, case: Case) -> bool:
        if not self.concerns(case.operator.name, case.plan.storage, case.plan.dtype):
            return False
        try:
            return self.listed.when is None or holds_for(self.listed.when, case)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


def read_known(path: Path, catalog: Catalog) -> list[KnownFailure]:
    document = read_yaml(path, LIMIT_MIB)
    entries = validated(KnownFile, document, FORMAT).failures or ()
    return [_checked(listed, document, number, catalog) for number, listed in enumerate(entries)]


def _checked(listed: Listed, document: Document, number: int, catalog: Catalog) -> KnownFailure:
    key = "op"
    try:
        operator = catalog.operator(listed.op)
        key = "also"
        operators = [operator, *map(catalog.operator, listed.also)]
        key = "when"
        for one in operators if listed.when is not None else ():
            check_names(str(listed.when), fact_names(one), TENSOR_FIELDS)
        key = "counterexample"
        known = KnownFailure(
            listed,
            decode_case(listed.counterexample, catalog),
            document.places["failures", number],
            frozenset(one.name for one in operators),
        )
        if known.counterexample.operator.name != operator.name or not known.covers(known.counterexample):
            raise InputError("it is outside the entry's own op, storage, dtypes or condition")
    except InputError as error:
        raise document.error(("failures", number, key), str(error)) from None
    return known
