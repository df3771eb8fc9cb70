"""What ships passes its own check, and what the docs show works."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import opconform
from opconform.cli.main import main
from opconform.spec.catalog import catalog

ROOT = Path(__file__).parents[2]


FAMILIES = {
    directory.name: [path.stem for path in directory.glob("[!_]*.yaml")]
    for directory in sorted((ROOT / "specs").iterdir())
    if directory.is_dir() and not (directory / "_namespace.yaml").exists()
}
STRICTLY = ("--seed", 0, "--jobs", 1, "--strict")


def test_each_spec_is_in_a_file_of_its_name():
    assert sorted(op for ops in FAMILIES.values() for op in ops) == list(catalog().specs)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_rule_has_a_numba_kernel_that_passes(project, family):
    """In two types, since compiling them all would take most of the tests' time."""
    types = "--dtype=float32", "--dtype=int64"
    outcome = project.run("check", *FAMILIES[family], *types, "--profile", "quick", *STRICTLY)
    assert outcome.status == 0, outcome.out


@pytest.mark.parametrize(
    "arguments",
    [
        ["--backend=numba", "--profile=quick"],
        ["--backend=numba", "--dtype=float32"],
        ["--backend=reference", "--profile=quick", "--dtype=bfloat16"],
    ],
    ids=["every type", "threaded", "reference"],
)
def test_the_core_operators_pass(project, arguments):
    outcome = project.run("check", "--tag", "core", *arguments, *STRICTLY)
    assert outcome.status == 0, outcome.out


@pytest.mark.parametrize(
    ("name", "failures"), [("my_backend.py", []), ("wrong_backend.py", [("where", "inplace over x")])]
)
def test_the_example_backends(project, name, failures):
    outcome = project.run(
        "check", "where", "div_scalar", "--backend", ROOT / "examples" / name, "--seed", 0, "--jobs", 1
    )
    assert [(one["op"], one["request"]) for one in outcome.results()["failures"]] == failures, outcome.out
    assert outcome.status == int(bool(failures))


@pytest.mark.parametrize(
    "page", ["docs/api.md", "docs/backends.md", "docs/candidates.md", "docs/libraries.md"]
)
@pytest.mark.slow
def test_the_python_in_the_docs_runs(tmp_path, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


def test_list_and_show(project):
    listed = project.run("list").out
    assert all(op in listed for op in catalog().specs)
    assert re.search(r"numba +available", listed)
    shown = project.run("show", "take").out
    assert re.search(r"csr, dense +csr +axis == 0", shown)
    assert 'def take_backward(out_grad, a, indices, *, axis, mode, wrt, out=None, req="write")' in shown


def test_the_docs_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                f"{page.name}: {file}#{anchor}"
            )


def test_the_interface_page_lists_every_public_name_and_command():
    page = (ROOT / "docs/api.md").read_text()
    assert [
        name for name in [*opconform.__all__, *main.commands] if not re.search(f"`{name}[`(]", page)
    ] == []


def test_a_wrong_worked_example_stops_a_check(project):
    project.run("new", "op", "affine")
    spec = project.directory / "operators" / "affine.yaml"
    spec.write_text(spec.read_text().replace("8.5", "8.6"))
    outcome = project.run("check", "affine", "--specs", "operators", "--backend", "reference")
    assert (outcome.status, "example 1 of affine: it says that output is" in outcome.err) == (2, True)


def test_a_kernel_with_the_wrong_parameters_is_told_the_right_ones(project):
    source = "backend.kernel('relu', 'dense', dtypes=['bfloat16'])(lambda: None)"
    outcome = project.check(source, "relu", "--profile", "quick")
    assert "Write def relu(data, *" in outcome.out
    (snippet,) = (project.directory / "reports" / "failures").glob("*.py")
    done = subprocess.run([sys.executable, snippet], cwd=project.directory, capture_output=True, text=True)
    assert (done.stdout.startswith("reference"), "takes 0 positional" in done.stderr) == (True, True)
