"""The disk cache, across processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import sys

import numpy as np
from numba.core import event

from formulas import first, second
from opconform_numba.loops.elementwise import apply
from opconform_numba.requests import FRESH

with event.install_recorder("numba:compile") as compilations:
    results = [int(apply(formula, np.ones(1, sys.argv[1]), to=FRESH)[0]) for formula in (first, second)]
print("compiled" if compilations.buffer else "cached", *results)
"""


def write_formulas(folder: Path, step: int) -> None:
    (folder / "steps.py").write_text(f"def step(x):\n    return x + {step}\n")
    (folder / "formulas.py").write_text(
        "from steps import step\nfirst, second = lambda x: step(x) + 1, lambda x: step(x) + 2\n"
    )


def run_at_once(folder: Path, *dtypes: str) -> set[str]:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    processes = [
        subprocess.Popen(
            [sys.executable, "-B", "-c", SCRIPT, dtype], cwd=folder, env=environment, stdout=subprocess.PIPE
        )
        for dtype in dtypes
    ]
    return {process.communicate()[0].decode().strip() for process in processes}


def test_later_processes_compile_nothing_until_a_called_function_is_edited(tmp_path: Path) -> None:
    write_formulas(tmp_path, step=10)
    assert run_at_once(tmp_path, "float16", "int32") == {"compiled 12 13"}
    assert run_at_once(tmp_path, "float16", "int32") == {"cached 12 13"}
    write_formulas(tmp_path, step=20)
    assert run_at_once(tmp_path, "int32") == {"compiled 22 23"}
