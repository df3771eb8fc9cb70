"""Known failures: faults that a backend's author has listed, so that they hide no new ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opconform.cases.case import Case
from opconform.cases.case_file import decode_case
from opconform.cases.facts import TENSOR_FIELDS, fact_names, holds_for
from opconform.errors import InputError
from opconform.spec.catalog import Catalog
from opconform.spec.expression import check_names
from opconform.spec.schema import Dtypes, Expression, Storage
from opconform.spec.validation import Section, validated
from opconform.spec.yaml_file import Document, read_yaml

FORMAT = 1
LIMIT_MIB = 64


class Listed(Section):
    op: str
    also: tuple[str, ...] = ()
    reason: str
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
