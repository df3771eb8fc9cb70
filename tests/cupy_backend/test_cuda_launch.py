"""A launch is checked against the kernel's signature, and builds are cached."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from opconform_cupy import CudaKernel, Gpu
from opconform_cupy.runtime.builds import CompileError, cached_build
from opconform_cupy.runtime.parameters import parameter


def test_scalars_arrive_in_the_declared_types(gpu: Gpu, sample: Callable[..., CudaKernel]) -> None:
    out = gpu.empty(5, np.float64)
    gpu.launch(sample("echo"), 1, 1, out, -3, 1e300, True, 2**40, 0.5)
    assert gpu.download(out).tolist() == [-3, np.inf, 1, 2**40, 0.5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda out, values: (out, values), r"takes 3 arguments \(out, values, size\), not 2"),
        (lambda out, values: (values, values, 4), r"`float\* out`: the array is int32, not float32"),
        (lambda out, values: (out, values[::2], 2), "strided"),
        (lambda out, values: (out, np.zeros(4, np.int32), 4), "not an array on the device"),
        (lambda out, values: (out, values, 4.0), "`unsigned size`: 'float' object"),
        (lambda out, values: (out, values, values), "`unsigned size`"),
        (lambda out, values: (out, values, 2**32), "out of range"),
        (lambda out, values: (out, values, -1), "out of range"),
    ],
)
def test_a_wrong_argument_is_refused(
    gpu: Gpu, sample: Callable[..., CudaKernel], arguments: Callable[..., Any], message: str
) -> None:
    kernel = sample("convert", ["float32"], ["int32"])["float32", "int32"]
    with pytest.raises((TypeError, ValueError), match=message):
        gpu.launch(kernel, 1, 32, *arguments(gpu.empty(4, np.float32), gpu.zeros(4, np.int32)))


def test_only_declared_instantiations_exist(sample: Callable[..., CudaKernel]) -> None:
    with pytest.raises(TypeError, match="not among its declared"):
        sample("convert", ["float32"], ["int32"])["float64", "int32"]


@pytest.mark.parametrize(("grid", "block"), [(1, 0), (1, (64, 32)), ((1, 65536), 1), (-1, 1)])
def test_the_gpus_limits_hold(gpu: Gpu, sample: Callable[..., CudaKernel], grid: Any, block: Any) -> None:
    with pytest.raises(ValueError, match=r"a (grid|block) "):
        gpu.launch(sample("write_at"), grid, block, gpu.empty(1, np.int32), 0)


def test_an_empty_grid_runs_nothing(gpu: Gpu, sample: Callable[..., CudaKernel]) -> None:
    out = gpu.zeros(1, np.int32)
    gpu.launch(sample("write_at"), 0, 1, out, 0)
    assert gpu.last(out) == 0


def test_a_misread_signature_does_not_compile(gpu: Gpu, tmp_path: Path) -> None:
    source = tmp_path / "alias.cu"
    source.write_text("#define Size int\n__global__ void narrow(Size count) {}\n")
    with pytest.raises(CompileError, match="packs this parameter with another size"):
        gpu.launch(CudaKernel(source, "narrow"), 1, 1, 5)


def test_a_divisors_reciprocal_is_exact_below_2_to_the_31() -> None:
    random, divisor = np.random.default_rng(0), parameter("Divisor", "length", {})
    for length in (1, 2, 3, 7, 641, 2**16 + 1, 2**30, 2**31 - 1, *random.integers(1, 2**31, 50).tolist()):
        _, magic, shift = map(int, divisor.fields(id, length))
        top = (2**31 - 1) // length * length
        for n in (0, length - 1, length, top - 1, top, 2**31 - 1):
            assert ((n * magic >> 32) + n) % 2**32 >> shift == n // length


def test_a_build_is_kept_only_if_it_finishes(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def broken(target: Path) -> None:
        target.write_text("half")
        raise CompileError("stopped")

    monkeypatch.setenv("OPCONFORM_CUDA_CACHE", str(tmp_path))
    with pytest.raises(CompileError):
        cached_build(["source"], ".so", broken)
    assert list(tmp_path.iterdir()) == []
    built = cached_build(["source"], ".so", lambda target: target.write_text("whole"))
    assert cached_build(["source"], ".so", broken) == built
    assert cached_build(["edited"], ".so", lambda target: target.write_text("new")) != built
