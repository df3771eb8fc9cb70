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
