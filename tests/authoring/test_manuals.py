"""A page works when a reader follows it: saving the blocks that it names as files, and running the others."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"(?:`([\w./]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["operators.md", "testing.md", "settings.md"])
def test_the_page_works(tmp_path, page):
    (tmp_path / "pyproject.toml").write_text("[tool.opconform]\nprofile = 'quick'\nseed = 0\njobs = 1\n")
    commands, program = [], ""
    for name, language, text in BLOCK.findall((DOCS / page).read_text()):
        if name:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        elif language == "sh":
            commands += [["-m", *shlex.split(line)] for line in text.splitlines()]
        else:
            program += text
    assert commands
    environment = os.environ | {"PYTEST_ADDOPTS": "-p pytest_opconform"}
    for arguments in [*commands, ["-c", program]]:
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, check=True)


def run_python(directory, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=directory, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def rounded(text):
    """The last digits of a kernel's result depend on the CPU."""
    return re.sub(r"(\.\d{4})\d+", r"\1", text)


def test_the_readmes_torch_kernel_fails_as_shown(tmp_path):
    pytest.importorskip("torch")
    blocks = {language: text for _, language, text in BLOCK.findall((DOCS.parent / "README.md").read_text())}
    status, printed = run_python(tmp_path, "-c", blocks["python"])
    assert status == 1 and rounded(blocks["text"]) in rounded(printed), printed


def test_the_tutorial_goes_from_a_failure_to_a_report(tmp_path):
    shown, outcomes = [], []
    for name, language, text in BLOCK.findall((DOCS / "tutorial.md").read_text()):
        if name:
            (tmp_path / name).write_text(text)
        elif language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            (tmp_path / "norm.py").write_text((tmp_path / "norm.py").read_text().replace(old, new))
        elif language == "sh":
            command, *arguments = shlex.split(text)
            outcomes.append(
                run_python(tmp_path, *([] if command == "python" else ["-m", command]), *arguments)
            )
        elif language == "text":
            shown.append(text)
    statuses, (failure, evidence, timing, report) = zip(*outcomes, strict=True)
    assert statuses == (1, 0, 0, 0), outcomes
    assert rounded(shown[0]) in rounded(failure)
    assert evidence.splitlines()[0] == shown[1].splitlines()[0]
    assert timing.splitlines()[0].split() == shown[2].splitlines()[0].split()
    assert report.startswith("Every kernel that was checked passed."), report
