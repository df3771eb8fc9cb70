"""What ships passes its own check, and what the docs show works."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from opconform.results.model import Check
from opconform.results.outcome import is_shortfall
from opconform.spec.catalog import catalog

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("backend", ["numba", "reference"])
@pytest.mark.parametrize("op", catalog().specs)
def test_every_rule_has_a_native_kernel_that_passes(project, op, backend):
    outcome = project.run("check", op, "--backend", backend, "--profile", "quick", "--seed", 0, "--jobs", 1)
    assert outcome.status == 0, outcome.out
    assert [row for row in outcome.results()["checks"] if is_shortfall(Check(**row))] == []


def test_the_numba_backends_threaded_paths_pass(project):
    outcome = project.run("check", "--dtype", "float32", "--seed", 0, "--jobs", 1, "--strict")
    assert outcome.status == 0, outcome.out


@pytest.mark.parametrize(("name", "status"), [("my_backend.py", 0), ("wrong_backend.py", 1)])
def test_the_example_backends(project, name, status):
    outcome = project.run(
        "check", "where", "div_scalar", "--backend", ROOT / "examples" / name, "--seed", 0, "--jobs", 1
    )
    assert outcome.status == status, outcome.out


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/backends.md"])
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
