"""The templates, with the helpers that they call. Every value is escaped, so users' text stays text."""

import math
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from opconform.report import badges, error_maps, passes, text
from opconform.results.model import Table


def new_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("opconform.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
    )
    environment.globals |= {
        "VERDICT_KINDS": badges.VERDICT_KINDS,
        "Badge": badges.Badge,
        "error_maps": error_maps,
        "evidence_of": passes.evidence_of,
        "filled_columns": _filled_columns,
        "product": math.prod,
        "text": text,
    }
    filters = (text.counted, text.duration, text.scaled, text.times)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters |= {"grouped": "{:,}".format, "percent": _percent, "prose": _prose}
    return environment


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _filled_columns(table: Table) -> list[int]:
    return [at for at in range(len(table.headings)) if any(any(row[at : at + 1]) for row in table.rows)]


def _prose(sentences: str) -> Markup:
    """Specs put code in backticks. Nothing else in them is markup."""
    pieces = re.split(r"`([^`]+)`", text.printable(sentences))
    return Markup().join(
        Markup("<code>%s</code>") % piece if at % 2 else piece for at, piece in enumerate(pieces)
    )
