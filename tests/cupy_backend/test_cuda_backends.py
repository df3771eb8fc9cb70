"""The backends as the checker sees them: right as they are, wrong with a planted fault, or unavailable."""

import ctypes
import importlib.util
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import pytest

import opconform_cupy
from opconform import Unavailable
from opconform.backend.plugin import probe

pytestmark = pytest.mark.slow

Check: TypeAlias = Callable[..., tuple[int, Any]]
ROOT = Path(__file__).parents[2]
WHERE = ("where", "--storage", "csr", "--dtype", "float32", "--direction", "forward", "--profile", "quick")


def test_the_unchanged_source_passes(check: Check) -> None:
    status, results = check(*WHERE, "--backend", "cupy-emulated")
    assert status == 0
    native = [entry for entry in results["checks"] if entry["rule"] is not None]
    assert {(entry["status"], entry["served"], entry["emulated"]) for entry in native} == {
        ("pass", "native", True)
    }


def test_the_onnx_kernels_meet_their_specs(check: Check) -> None:
    ops = {"onnx:Softmax", "onnx:LayerNormalization", "onnx:RMSNormalization"}
    status, results = check(*sorted(ops), "--dtype", "bfloat16", "--profile", "quick", "-b", "cupy-emulated")
    assert status == 0
    assert {(entry["op"], entry["status"]) for entry in results["checks"]} == {(op, "pass") for op in ops}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("entry < last; entry += BLOCK)\n", "entry < last - 1; entry += BLOCK)\n"),
        ("__syncthreads();  // The tile is filled.", ""),
    ],
    ids=["off by one", "missing barrier"],
)
def test_a_planted_fault_fails(check: Check, tmp_path: Path, right: str, wrong: str) -> None:
    copy = shutil.copytree(Path(opconform_cupy.__file__).parent, tmp_path / "opconform_cupy")
    source = copy / "cuda/tiles.cuh"
    assert source.read_text().count(right) == 1
    source.write_text(source.read_text().replace(right, wrong))
    status, results = check(*WHERE, "--backend", "cupy-emulated")
    assert status == 1
    assert results["failures"][0]["message"].startswith("out")


def test_the_example_passes_under_emulation(check: Check) -> None:
    example = f"{ROOT / 'examples/cuda/row_sums.py'}:emulated"
    status, results = check("sum", "--storage", "csr", "--profile", "quick", "--backend", example)
    assert status == 0
    assert {entry["dtype"] for entry in results["checks"] if entry["status"] == "pass"} == {
        "float32",
        "float64",
    }


@pytest.mark.parametrize(
    ("has_cupy", "reason"), [(False, "CuPy is not installed"), (True, "no NVIDIA driver")]
)
def test_cupy_says_what_is_missing(monkeypatch: pytest.MonkeyPatch, has_cupy: bool, reason: str) -> None:
    def no_library(name: str) -> None:
        raise OSError(name)

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match=reason) as raised:
        patch.setattr(importlib.util, "find_spec", lambda name: has_cupy or None)
        patch.setattr(ctypes, "CDLL", no_library)
        probe(opconform_cupy.KernelSet().backend("mine"))
    assert "pip install cupy-cuda13x" in str(raised.value)


@pytest.mark.skipif(sys.platform != "linux", reason="the emulator runs only on Linux")
def test_the_emulator_says_that_it_needs_a_compiler(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Unavailable, match=r"g\+\+.* is not on PATH"):
        probe(opconform_cupy.KernelSet().backend("mine", emulated=True))
