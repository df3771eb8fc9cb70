"""The HTML report: honest cells, users' text kept as text, and nothing fetched."""

import json
import os
import re
import shutil
import subprocess

import pytest

from opconform.report.html import write_report
from opconform.report.matrix import check_cell, operator_cell
from opconform.results.model import Benchmark, Check, Failure, Results, Unit
from opconform.results.storage import merge, read_results, write_results

HOSTILE = '<script>document.title="run"</script><img src=x onerror=alert(1)>$\\frac$ \x1b[2J ../..'


def check(**fields):
    usual = {"backend": "mine", "op": "take", "storage": ["dense"], "dtype": "float32", "rule": 1}
    return Check(**{**usual, "status": "pass", "served": "native", "cases": 9, **fields})


@pytest.mark.parametrize(
    "fields",
    [
        {"served": "fallback"},
        {"emulated": True},
        {"declined": 1},
        *(
            {"status": status}
            for status in ("fail", "crash", "timeout", "known", "unsupported", "unavailable")
        ),
    ],
    ids=str,
)
def test_only_a_whole_native_pass_is_green(fields):
    assert check_cell(check()).tone == operator_cell([check()], 0).tone == "pass"
    assert check_cell(check(**fields)).tone != "pass"
    assert operator_cell([check(), check(dtype="int8", **fields)], 0).tone != "pass"


def test_what_did_not_run_is_not_green(tmp_path):
    results = Results(
        complete=False, checks=[check()], not_run=[Unit(backend="mine", op="take", dtype="int8", rule=1)]
    )
    page = write_report(results, tmp_path).read_text()
    assert 'class="verdict pass"' not in page
    assert "incomplete</span></td>" in page


def hostile_results():
    timing = {
        "op": HOSTILE,
        "workload": HOSTILE,
        "baseline": "reference",
        "median_s": 0.01,
        "samples_s": [0.01],
    }
    return Results(
        checks=[check(backend=HOSTILE, op=HOSTILE, status="fail", failure=HOSTILE, reason=HOSTILE), check()],
        failures=[
            Failure(
                id=HOSTILE,
                backend=HOSTILE,
                op=HOSTILE,
                status="fail",
                kind="value",
                message=HOSTILE,
                snippet=HOSTILE,
            )
        ],
        benchmarks=[
            Benchmark(backend="reference", **timing),
            Benchmark(backend=HOSTILE, speedup=2, **timing),
        ],
    )


def test_users_text_stays_text_and_nothing_is_fetched(tmp_path):
    write_report(hostile_results(), tmp_path / "report")
    pages = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(pages) == 3
    for path in pages:
        page = path.read_text()
        assert path.is_relative_to(tmp_path / "report")
        assert not re.search(r"<script|<img|\x1b|(src|href)=.?(https?:)?//|@import", page)
    assert "<svg" in (tmp_path / "report" / "index.html").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_it_without_complaint(tmp_path):
    index = write_report(hostile_results(), tmp_path)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--enable-logging=stderr"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.getuid() == 0)]
    shown = subprocess.run(
        ["chromium", *flags, "--dump-dom", index.as_uri()], capture_output=True, text=True, timeout=180
    )
    assert "<title>opconform: 1 check failed" in shown.stdout
    assert "CONSOLE" not in shown.stderr


def test_the_smallest_results_file_makes_a_report(project):
    row = {
        "backend": "mine",
        "op": "where",
        "storage": ["csr"],
        "dtype": "float32",
        "status": "pass",
        "served": "native",
        "emulated": False,
        "cases": 120,
    }
    timing = {"backend": "numba", "op": "take", "workload": "rows", "median_s": 0.0152}
    (project.directory / "r.json").write_text(
        json.dumps({"format": 1, "checks": [row], "benchmarks": [timing]}), "utf-8-sig"
    )
    assert project.run("report", "r.json", "--out", "site").status == 0
    assert "15.2 ms" in (project.directory / "site" / "index.html").read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1, "checks": [', "damaged"),
        ("[]", "not a results file"),
        ('{"format": 2, "checks": []}', "upgrade opconform"),
        ('{"format": 1, "checks": [{"backend": "a", "op": "b", "status": "fine"}]}', "checks.0.status"),
    ],
)
def test_a_bad_results_file_is_refused_with_its_cause(project, content, message):
    (project.directory / "r.json").write_text(content)
    outcome = project.run("report", "r.json")
    assert (outcome.status, message in outcome.err) == (2, True)


def test_results_survive_their_file(tmp_path):
    write_results(hostile_results(), tmp_path / "r.json")
    assert read_results(tmp_path / "r.json") == hostile_results()
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]


def test_in_a_merge_a_pass_does_not_hide_a_failure():
    failed, passed = Results(checks=[check(status="fail")]), Results(checks=[check()])
    assert [
        [row.status for row in merge(parts).checks] for parts in ([failed, passed], [passed, failed])
    ] == [["fail"]] * 2
