import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

TESTS = Path(__file__).parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

BACKEND_HEADER = """\
import ctypes, os, sys, time
import numpy as np
from opconform import Backend, Csr, OperatorError, RowSparse, Unavailable, Unsupported

backend = Backend("mine")
"""


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    directory: Path

    def results(self, name="check.json"):
        return json.loads((self.directory / "reports" / name).read_text())

    def statuses(self, **where):
        """The statuses of the checks that a kernel of the backend's own served."""
        rows = [row for row in self.results()["checks"] if all(row[key] == where[key] for key in where)]
        return {row["status"] for row in rows if row["served"] == "native"}


class Project:
    """A user's directory, in which the real command runs."""

    def __init__(self, directory):
        self.directory = directory

    def backend(self, source, name="mine.py"):
        (self.directory / name).write_text(BACKEND_HEADER + textwrap.dedent(source))
        return name

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "opconform", *map(str, arguments)],
            cwd=self.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def run(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            out, err = process.communicate(timeout=900)
        assert "Traceback" not in err, err
        return Outcome(process.returncode, out, err, self.directory)

    def check(self, source, *arguments):
        return self.run("check", "--backend", self.backend(source), "--seed", 1, "--jobs", 1, *arguments)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def zoo_is_importable(monkeypatch):
    """In workers too."""
    monkeypatch.setenv("PYTHONPATH", str(TESTS), prepend=os.pathsep)
