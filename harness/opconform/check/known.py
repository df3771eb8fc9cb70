"""Known failures: faults that a backend's author has listed, so that they hide no new ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opconform.cases.case import Case
from opconform.cases.case_file import decode_case
from opconform.cases.facts import TENSOR_FIELDS, fact_names, facts_of
from opconform.errors import InputError
from opconform.spec.catalog import Catalog
from opconform.spec.expression import check_names, holds_if_defined
from opconform.spec.schema import Dtypes, Expression, Storage
from opconform.spec.validation import Section, validated
from opconform.spec.yaml_file import Document, read_yaml

FORMAT = 1
LIMIT_MIB = 64


class Listed(Section):
    op: str
    reason: str
    storage: tuple[Storage, ...] | None = None
    dtypes: Dtypes | None = None
    when: Expression | None = None
    counterexample: dict[str, Any]


class KnownFile(Section):
    format: int = FORMAT
    failures: tuple[Listed, ...] | None = None


@dataclass(frozen=True, eq=False)
class KnownFailure:
    listed: Listed
    counterexample: Case
    place: str

    def concerns(self, op: str, storage: tuple[str, ...], dtype: str | None = None) -> bool:
        listed = self.listed
        has_dtype = dtype is None or listed.dtypes is None or dtype in listed.dtypes
        return op == self.counterexample.operator.name and listed.storage in (None, storage) and has_dtype

    def covers(self, case: Case) -> bool:
        if not self.concerns(case.operator.name, case.plan.storage, case.plan.dtype):
            return False
        try:
            return self.listed.when is None or holds_if_defined(self.listed.when, facts_of(case))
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
        key = "when"
        if listed.when is not None:
            check_names(listed.when, fact_names(operator), TENSOR_FIELDS)
        key = "counterexample"
        known = KnownFailure(
            listed, decode_case(listed.counterexample, catalog), document.places["failures", number]
        )
        if known.counterexample.operator.name != operator.name or not known.covers(known.counterexample):
            raise InputError("it is outside the entry's own op, storage, dtypes or condition")
    except InputError as error:
        raise document.error(("failures", number, key), str(error)) from None
    return known
