"""Results as static pages that work offline."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from opconform.files import safe_name, write_atomically
from opconform.report import badges, breakdown, charts, speed, summary
from opconform.report.environment import new_environment
from opconform.report.failures import FailureEntry, FailureList
from opconform.report.history import CHANGE_WORDS, NO_CHANGES, Changes
from opconform.report.matrix import FILTERS, Matrix
from opconform.report.passes import evidence_of
from opconform.report.run_labels import with_run_labels, workload_key
from opconform.report.search import SearchIndex
from opconform.report.workload_timings import is_timed
from opconform.results.model import Benchmark, KnownFailureEntry, Results

_SIGNATURE = '<meta name="generator" content="opconform">'


def write_report(results: Results, directory: Path, changes: Changes = NO_CHANGES) -> Path:
    """Returns the path of the front page, which stands alone. Each operator has a page beside it."""
    results = with_run_labels(results)
    site, environment = Site(results), new_environment()
    environment.globals |= {
        "results": results,
        "site": site,
        "matrix": site.matrix,
        "FILTERS": FILTERS,
        "CHANGE_WORDS": CHANGE_WORDS,
        "check_badge": badges.check_badge,
        "is_timed": is_timed,
        "breakdown": breakdown,
        "charts": charts,
    }
    for name, ops in site.matrix.directions.items():
        page = environment.get_template("operator.html").render(name=name, ops=ops, root="../")
        write_atomically(directory / site.pages[ops[0]], page)
    for asset in ("report.css", "report.js") if site.pages else ():
        write_atomically(directory / "operators" / asset, environment.get_template(asset).render())
    page = environment.get_template("index.html").render(changes=changes, root="")
    write_atomically(directory / "index.html", page)
    _remove_stale_pages(directory, set(site.pages.values()))
    return directory / "index.html"


class Site:
    """What the pages share, and the links between them."""

    def __init__(self, results: Results) -> None:
        self._known = results.known_failures
        self.matrix = Matrix(results)
        self.verdict = summary.verdict(results)
        self.gaps = summary.gaps(results)
        self.never_checked = summary.never_checked(self.matrix)
        self.backends = summary.backend_summaries(results, self.matrix)
        self.counted_checks = sum(sum(one.checks.values()) for one in self.backends)
        self.uncounted_checks = len(results.checks) - sum(map(badges.counts_for_backend, results.checks))
        """The right or unsupported calls that the spec lets fall back, which no bar shows."""
        self.failures = FailureList(results)
        self.failures_by_id = {failure.id: failure for failure in results.failures}
        self.groups = speed.timing_groups(results)
        self.has_several_hosts = len({group.host for group in self.groups}) > 1
        self.entries = {entry.name: entry for entry in results.operators}
        self.numbers = {one.entry.name: number for number, one in enumerate(self.backends)}
        """Anchors and chart marks go by a backend's number, since its name may be anything."""
        self.pages = _page_names(self.matrix.directions)
        self.search = SearchIndex(self.matrix, self.failures, self.entries, self.numbers)
        rows = [one.workload for group in self.groups for one in (*group.workloads, *group.sweeps)]
        self._workloads = {(row.run, workload_key(row)): number for number, row in enumerate(rows, 1)}

    def anchor(self, op: str, backend: str | None = None) -> str:
        direction = "backward" if op.endswith(".backward") else "forward"
        return f"{direction}-{self.numbers[backend]}" if backend in self.matrix.backends else direction

    def link(self, op: str, backend: str | None = None) -> str:
        """The address of an operator's page, or of a backend's part of it, from the front page."""
        anchor = self.anchor(op, backend)
        return self.pages[op] + ("" if anchor == "forward" else f"#{anchor}")

    def workload_anchor(self, row: Benchmark) -> str:
        """The place of a workload's figures on its operator's page."""
        number = self._workloads.get((row.run, workload_key(row)))
        return f"workload-{number}" if number else "speed"

    def failures_of(self, ops: list[str]) -> list[FailureEntry]:
        found = {one for op in ops for name in self.numbers for one in self.failures.of_backend(op, name)}
        return sorted(found, key=lambda entry: entry.number)

    def has_evidence(self, ops: list[str]) -> bool:
        return any(evidence_of(self.matrix.units(op, name)) for op in ops for name in self.matrix.backends)

    def known_failures(self, ops: list[str]) -> list[KnownFailureEntry]:
        return [known for known in self._known if {known.op, *known.also}.intersection(ops)]


def _page_names(directions: dict[str, list[str]]) -> dict[str, str]:
    pages: dict[str, str] = {}
    used = Counter[str]()
    for spec, ops in directions.items():
        name = safe_name(spec).lower()
        used[name] += 1
        pages |= dict.fromkeys(ops, f"operators/{name}{f'~{used[name]}' if used[name] > 1 else ''}.html")
    return pages


def _remove_stale_pages(directory: Path, current: set[str]) -> None:
    """An earlier report's page would go on showing its old verdicts. No other file is touched."""
    for path in directory.glob("operators/*.html"):
        if f"operators/{path.name}" not in current:
            with suppress(OSError), path.open(errors="replace") as page:
                if _SIGNATURE in page.read(400):
                    path.unlink()
