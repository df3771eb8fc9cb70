"""Results as static pages that work offline."""

from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from opconform.files import safe_name, write_atomically
from opconform.report import text
from opconform.report.charts import speedup_chart
from opconform.report.evidence import gather
from opconform.report.matrix import NOT_RUN, Cell, Matrix
from opconform.results.model import FAILING, BackendEntry, Results
from opconform.results.outcome import mean_speedups


def write_report(results: Results, directory: Path) -> Path:
    """Returns the path of the front page. Each operator has a page of its own beside it."""
    matrix = Matrix(results)
    pages = _page_names(sorted({*matrix.operators, *(row.op for row in results.benchmarks)}))
    environment = _environment()
    environment.globals |= {
        "results": results,
        "matrix": matrix,
        "pages": pages,
        "not_run": NOT_RUN,
        "Cell": Cell,
    }
    described = {operator.name: operator for operator in results.operators}
    for op, page in pages.items():
        content = environment.get_template("operator.html").render(op=op, about=described.get(op))
        write_atomically(directory / page, content)
    chart = speedup_chart(results.benchmarks)
    content = environment.get_template("index.html").render(
        verdict=_verdict(results),
        summaries=[_summary(results, backend) for backend in _backends(results)],
        chart=chart and Markup(chart),
    )
    write_atomically(directory / "index.html", content)
    return directory / "index.html"


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("opconform.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "counted": text.counted,
        "duration": text.duration,
        "failure_title": text.failure_title,
        "failure_notes": text.failure_notes,
        "evidence": gather,
    }
    return environment


def _page_names(operators: list[str]) -> dict[str, str]:
    pages, used = {}, Counter[str]()
    for op in operators:
        name = safe_name(op).lower()
        used[name] += 1
        pages[op] = f"operators/{name}{f'~{used[name]}' if used[name] > 1 else ''}.html"
    return pages


def _backends(results: Results) -> list[BackendEntry]:
    """A results file from another tool may name backends only in its rows."""
    named = {row.backend: BackendEntry(name=row.backend) for row in results.rows()}
    return list((named | {entry.name: entry for entry in results.backends}).values())


def _verdict(results: Results) -> Cell:
    failing = sum(row.status in FAILING for row in results.rows())
    passed = [check for check in results.checks if check.status == "pass" and check.served == "native"]
    if failing:
        causes = f", from {text.counted(len(results.failures), 'cause')}" if results.failures else ""
        return Cell("fail", f"{text.counted(failing, 'check')} failed{causes}")
    if not results.complete:
        return Cell("partial", "Incomplete: nothing failed, but not everything ran")
    if not passed:
        return Cell("none", "No kernel passed a conformance check in these results")
    if absent := [backend.name for backend in results.backends if not backend.available]:
        return Cell("partial", f"Nothing failed, but {', '.join(absent)} did not run")
    if known := sum(check.status == "known" for check in results.checks):
        return Cell("known", f"No new failure; {text.counted(known, 'check')} with known failures")
    if all(check.emulated for check in passed):
        return Cell("emulated", "Every kernel that was checked passed, under emulation")
    return Cell("pass", "Every kernel that was checked passed")


def _summary(results: Results, backend: BackendEntry) -> dict[str, Any]:
    checks = [check for check in results.checks if check.backend == backend.name]
    counts = Counter("fallback" if (c.status, c.served) == ("pass", "fallback") else c.status for c in checks)
    counts["not run"] = sum(unit.backend == backend.name for unit in results.not_run)
    tones = {"pass": "emulated" if backend.emulated else "pass", "fallback": "fallback", "known": "known"}
    tones |= dict.fromkeys(FAILING, "fail")
    order = (*FAILING, "pass", "fallback", "known", "unsupported", "not run")
    return {
        "backend": backend,
        "cells": [
            Cell(tones.get(word, "none"), f"{counts[word]:,} {word}") for word in order if counts[word]
        ],
        "cases": sum(check.cases for check in checks),
        "speedup": mean_speedups(results.benchmarks).get(backend.name),
        "is_baseline": any(row.baseline == backend.name for row in results.benchmarks),
        "notes": text.declarations(backend),
    }
