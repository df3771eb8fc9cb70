"""Which of a backend's conventions apply to a case."""

from collections.abc import Sequence
from functools import cache

from opconform.backend.conventions import Convention
from opconform.cases.case import Case
from opconform.cases.facts import TENSOR_FIELDS, fact_names, holds_for
from opconform.errors import InputError, suggestion
from opconform.spec.catalog import Catalog
from opconform.spec.expression import check_names

_concerns = cache(Convention.concerns)


def applying(conventions: Sequence[Convention], case: Case) -> list[Convention]:
    return [
        one
        for one in conventions
        if _concerns(one, case.operator.name) and (one.when is None or holds_for(one.when, case))
    ]


def require_usable(conventions: Sequence[Convention], catalog: Catalog) -> None:
    for convention in conventions:
        try:
            for pattern in convention.ops:
                if not any(map(Convention(convention.reason, ops=pattern).concerns, catalog.operators)):
                    raise InputError(
                        f"'{pattern}' names no operator.{suggestion(pattern, catalog.operators)}"
                    )
            for name in filter(convention.concerns, catalog.operators if convention.when else ()):
                check_names(str(convention.when), fact_names(catalog.operators[name]), TENSOR_FIELDS)
        except InputError as error:
            raise InputError(f"the convention '{convention.reason}': {error}") from None
