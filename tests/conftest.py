import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

from opconform.backend.discovery import Source
from opconform.worker.conditions import CHECKING
from opconform.worker.process import Limits, Worker

TESTS = Path(__file__).parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="Leave out the slow tests, and those that start the command."
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = [
            item
            for item in items
            if not item.get_closest_marker("slow") and not {"project", "zoo_worker"} & set(item.fixturenames)
        ]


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

    def __init__(self, directory, warm):
        self.directory = directory
        self._warm = warm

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
        """With options for its process, the command starts from nothing."""
        if options:
            with self.start(*arguments, **options) as process:
                out, err = process.communicate(timeout=900)
            status = process.returncode
        else:
            status, out, err = self._warm(arguments, self.directory)
        assert "Traceback" not in err, err
        return Outcome(status, out, err, self.directory)

    def check(self, source, *arguments):
        return self.run("check", "--backend", self.backend(source), "--seed", 1, "--jobs", 1, *arguments)


@pytest.fixture(scope="session")
def warm_command(tmp_path_factory):
    home = tmp_path_factory.mktemp("warm")
    outputs, pipes = [home / "out", home / "err"], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, TESTS / "warm_command.py"], cwd=home, text=True, **pipes
    ) as server:

        def run(arguments, directory):
            request = {"arguments": list(map(str, arguments)), "directory": directory, "outputs": outputs}
            print(
                json.dumps(request | {"environment": dict(os.environ)}, default=str),
                file=server.stdin,
                flush=True,
            )
            return int(server.stdout.readline()), *(path.read_text() for path in outputs)

        yield run


@pytest.fixture
def project(tmp_path, warm_command):
    return Project(tmp_path, warm_command)


@pytest.fixture(scope="module")
def zoo_worker():
    """One process for many kernels, since starting one takes longer than most of their checks."""
    search_path = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    with patch.dict(os.environ, PYTHONPATH=search_path), Worker(Source("", ""), Limits(), CHECKING) as worker:
        yield worker


@pytest.fixture
def without_ceilings(monkeypatch):
    """Measuring them takes seconds."""
    monkeypatch.setattr("opconform.bench.run._ceilings", lambda *_: [])
