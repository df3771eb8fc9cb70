"""Results as static pages that work offline."""

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from opconform.files import safe_name, write_atomically
from opconform.report import breakdown, cells, charts, speed, summary, text
from opconform.report.history import NO_CHANGES, TURN_WORDS, Changes
from opconform.report.matrix import FILTERS, Matrix
from opconform.results.model import KnownFailureEntry, Results, Table
from opconform.results.outcome import share_of_ceiling

_SIGNATURE = '<meta name="generator" content="opconform">'


def write_report(results: Results, directory: Path, changes: Changes = NO_CHANGES) -> Path:
    """Returns the path of the front page, which stands alone. Each operator has a page beside it."""
    site, environment = Site(results), _environment()
    environment.globals |= {"results": results, "site": site, "matrix": site.matrix}
    for name, ops in site.directions.items():
        page = environment.get_template("operator.html").render(name=name, ops=ops, root="../")
        write_atomically(directory / site.pages[ops[0]], page)
    for asset in ("report.css", "report.js") if site.pages else ():
        write_atomically(directory / "operators" / asset, environment.get_template(asset).render())
    page = environment.get_template("index.html").render(changes=changes, root="")
    write_atomically(directory / "index.html", page)
    _remove_stale_pages(directory, set(site.pages.values()))
    return directory / "index.html"


class Site:
    """What the pages share, and where things are on them."""

    def __init__(self, results: Results) -> None:
        self._known = results.known_failures
        self.matrix = Matrix(results)
        self.verdict = summary.verdict(results)
        self.gaps = summary.gaps(results)
        self.standings = summary.standings(results)
        self.failures = summary.all_failures(results)
        self.failures_by_id = {failure.id: failure for failure in results.failures}
        self.hosts = speed.hosts_of(results)
        self.entries = {entry.name: entry for entry in results.operators}
        self.numbers = {standing.entry.name: number for number, standing in enumerate(self.standings)}
        """Anchors and chart marks go by a backend's number, since its name may be anything."""
        ops = {row.op for row in results.benchmarks} | {failure.op for failure in self.failures if failure.op}
        self.directions: dict[str, list[str]] = defaultdict(list)
        """By spec: its forward and its backward pass, as far as the results have them."""
        for op in sorted(ops.union(self.matrix.operators)):
            self.directions[op.removesuffix(".backward")].append(op)
        self.pages = _page_names(self.directions)

    def anchor(self, op: str, backend: str | None = None) -> str:
        direction = "backward" if op.endswith(".backward") else "forward"
        return direction if backend is None else f"{direction}-{self.numbers[backend]}"

    def link(self, op: str, backend: str | None = None) -> str:
        """From the front page."""
        is_top = backend is None and self.anchor(op) == "forward"
        return self.pages[op] + ("" if is_top else f"#{self.anchor(op, backend)}")

    def known_failures(self, ops: list[str]) -> list[KnownFailureEntry]:
        return [known for known in self._known if {known.op, *known.also}.intersection(ops)]

    def keywords(self, op: str) -> str:
        """What a search finds an operator by."""
        entry = self.entries.get(op)
        aliases = entry.manual.aliases if entry and entry.manual else []
        return " ".join([op, *aliases, *(entry.tags if entry else [])])


def _page_names(directions: dict[str, list[str]]) -> dict[str, str]:
    pages: dict[str, str] = {}
    used = Counter[str]()
    for spec, ops in directions.items():
        name = safe_name(spec).lower()
        used[name] += 1
        pages |= dict.fromkeys(ops, f"operators/{name}{f'~{used[name]}' if used[name] > 1 else ''}.html")
    return pages


def _environment() -> Environment:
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
        "TONES": cells.TONES,
        "FILTERS": FILTERS,
        "TURN_WORDS": TURN_WORDS,
        "Cell": cells.Cell,
        "check_cell": cells.check_cell,
        "is_timed": speed.is_timed,
        "share_of_ceiling": share_of_ceiling,
        "filled_columns": _filled_columns,
        "product": math.prod,
        "breakdown": breakdown,
        "charts": charts,
        "text": text,
    }
    filters = (text.counted, text.duration, text.scaled, text.times)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters |= {"grouped": "{:,}".format, "prose": _prose}
    return environment


def _filled_columns(table: Table) -> list[int]:
    return [at for at in range(len(table.headings)) if any(any(row[at : at + 1]) for row in table.rows)]


def _prose(sentences: str) -> Markup:
    """Specs put code in backticks. Nothing else in them is markup."""
    pieces = re.split(r"`([^`]+)`", text.printable(sentences))
    return Markup().join(
        Markup("<code>%s</code>") % piece if at % 2 else piece for at, piece in enumerate(pieces)
    )


def _remove_stale_pages(directory: Path, current: set[str]) -> None:
    """An earlier report's page would go on showing its old verdicts. Nothing else is touched."""
    for path in directory.glob("operators/*.html"):
        if f"operators/{path.name}" not in current:
            with suppress(OSError), path.open(errors="replace") as page:
                if _SIGNATURE in page.read(400):
                    path.unlink()
