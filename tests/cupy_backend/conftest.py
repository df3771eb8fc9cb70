import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from opconform import Unavailable
from opconform_cupy import CudaKernel
from opconform_cupy.runtime.emulated import EmulatedGpu


@pytest.fixture
def gpu() -> EmulatedGpu:
    emulator = EmulatedGpu()
    try:
        emulator.probe()
    except Unavailable as reason:
        pytest.skip(str(reason))
    return emulator


@pytest.fixture
def sample() -> Callable[..., CudaKernel]:
    return lambda name, *choices: CudaKernel(Path(__file__).with_name("semantics.cu"), name, *choices)


@pytest.fixture
def check(gpu: EmulatedGpu, tmp_path: Path) -> Callable[..., tuple[int, Any]]:
    """Runs `opconform check` with `tmp_path` first on the path. Gives the exit status and the results."""

    def run(*arguments: str) -> tuple[int, Any]:
        out = tmp_path / "results.json"
        options = ["--seed", "0", "--jobs", "1", "--fail-fast", "--out", str(out)]
        command = [sys.executable, "-m", "opconform", "check", *arguments, *options]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=False)
        return done.returncode, json.loads(out.read_text())

    return run
