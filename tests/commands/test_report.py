"""The command `report`, and the summaries and completion that go with the other commands."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

from opconform.cli.main import main
from opconform.results.model import Results
from opconform.results.storage import merge, read_results, write_results
from samples import check, hostile_results

ROOT = Path(__file__).parents[2]
WRONG = ROOT / "examples" / "wrong_backend.py"


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Runs the command on a file r.json with this content."""
    monkeypatch.chdir(tmp_path)

    def run(content, *arguments, encoding="utf-8"):
        Path("r.json").write_text(content, encoding)
        return CliRunner().invoke(main, ["report", "r.json", *arguments], catch_exceptions=False)

    return run


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_smallest_results_file_makes_a_report(report, encoding):
    row = {"backend": "mine", "op": "where", "storage": ["csr"], "dtype": "float32", "status": "pass"}
    row |= {"served": "native", "emulated": False, "cases": 120}
    timing = {"backend": "numba", "op": "take", "workload": "rows", "median_s": 0.0152}
    content = json.dumps({"format": 1, "checks": [row], "benchmarks": [timing]})
    assert report(content, "--out", "site", encoding=encoding).exit_code == 0
    assert "15.2 ms" in Path("site/index.html").read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1, "checks": [', "damaged"),
        ("[]", "not a results file"),
        ('{"format": 2, "checks": []}', "upgrade opconform"),
        ('{"format": 1, "checks": [{"backend": "a", "op": "b", "status": "fine"}]}', "checks.0.status"),
    ],
)
def test_a_bad_results_file_is_refused_with_its_cause(report, content, message):
    outcome = report(content)
    assert (outcome.exit_code, message in outcome.stderr) == (2, True)


@pytest.mark.parametrize("arguments", [["--junit", "r.json"], ["--junit", "x", "--markdown", "./x"]])
def test_a_summary_is_not_written_over_another_file_of_the_command(report, arguments):
    content = '{"format": 1, "checks": []}'
    outcome = report(content, *arguments)
    assert (outcome.exit_code, "uses that file for something else" in outcome.stderr) == (2, True)
    assert Path("r.json").read_text() == content


@pytest.mark.parametrize(
    "command",
    [
        "report r.json --markdown other.json",
        "report r.json --merged mine.py",
        "check relu -b mine.py --out mine.py",
        "bench relu --junit w.YAML",
        "compare numba reference relu --out a.mtx.gz",
    ],
)
def test_an_output_never_replaces_another_kind_of_file(report, command):
    *_, name = arguments = command.split()
    Path(name).write_text("mine")
    outcome = CliRunner().invoke(main, arguments)
    assert (outcome.exit_code, "is not written to" in outcome.stderr) == (2, True)
    assert Path(name).read_text() == "mine"


def test_results_survive_their_file(tmp_path):
    write_results(hostile_results(), tmp_path / "r.json")
    assert read_results(tmp_path / "r.json") == hostile_results()
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]


def test_in_a_merge_a_pass_does_not_hide_a_failure():
    failed, passed = Results(checks=[check(status="fail")]), Results(checks=[check()])
    assert [
        [row.status for row in merge(parts).checks] for parts in ([failed, passed], [passed, failed])
    ] == [["fail"]] * 2


def test_a_real_failure_reaches_every_kind_of_report_and_a_real_fix_clears_it(project):
    options = (
        "where",
        "--dtype=float32",
        "--direction=forward",
        "--profile=quick",
        "--jobs=1",
        "-b",
        "mine.py",
    )
    backend = project.directory / "mine.py"
    backend.write_text(WRONG.read_text())
    summaries = "--junit=ci/junit.xml", "--markdown=ci/summary.md"
    assert project.run("check", *options, "--seed=1", "--out=reports/old.json", *summaries).status == 1
    (failed,) = ElementTree.parse(project.directory / "ci/junit.xml").iterfind(".//failure")
    assert "opconform replay" in failed.text
    assert "inplace over x" in (project.directory / "ci/summary.md").read_text()
    old = read_results(project.directory / "reports/old.json")
    grids = {grid.name: grid for grid in old.failures[0].grids}
    assert list(grids) == ["condition", "x", "y", "expected", "observed"]
    ((down, across),) = grids["observed"].wrong
    assert grids["observed"].cells[down][across] == grids["y"].cells[down][across]

    backend.write_text(WRONG.read_text().replace("    out[...] = y", "    x = x.copy()\n    out[...] = y"))
    assert project.run("check", *options, "--seed=2").status == 0
    assert project.run("report", "reports/check.json", "reports/old.json").status == 0
    page = (project.directory / "reports/index.html").read_text()
    assert "Every kernel that was checked passed" in page
    assert "1 check fixed" in page
    assert "A stored zero is false" in (project.directory / "reports/operators/where.html").read_text()


@pytest.mark.parametrize("page", ["ci.md", "reports.md"])
def test_the_commands_in_the_docs_are_accepted(page):
    lines = re.findall(
        r"^(?: +(?:- run: )?)?opconform ([a-z]+ [^#\n]*)", (ROOT / "docs" / page).read_text(), re.M
    )
    assert lines
    for line in lines:
        name, *arguments = shlex.split(re.sub(r"\$\{\{.*?\}\}", "1", line))
        main.commands[name].make_context(name, arguments)


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
@pytest.mark.slow
def test_no_color_takes_the_colour_out_of_a_terminal(no_color, is_coloured):
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm-256color"}
    command, shown = [sys.executable, "-m", "opconform", "show", "negative"], b""
    with subprocess.Popen(command, stdout=theirs, env=environment), os.fdopen(ours, "rb", 0) as screen:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal with an error.
            while chunk := screen.read(4096):
                shown += chunk
    assert b"def negative" in shown
    assert bool(re.search(rb"\x1b\[[\d;]*3\dm", shown)) == is_coloured


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("check where tak", ["take", "take.backward"]),
        ("show div_s", ["div_scalar", "div_scalar.backward"]),
        ("bench --backend num", ["numba"]),
        ("run -b kernels/m", ["kernels/mine.py"]),
        ("bench --baseline ref", ["reference"]),
        ("bench --tag headl", ["headline"]),
    ],
)
def test_the_shell_completes_operators_and_backends(tmp_path, monkeypatch, line, offered):
    monkeypatch.chdir(tmp_path)
    Path("kernels").mkdir()
    Path("kernels/mine.py").write_text("raise SystemExit")
    *words, typed = line.split()
    completions = ShellComplete(main, {}, "opconform", "").get_completions(words, typed)
    assert [completion.value for completion in completions] == offered
