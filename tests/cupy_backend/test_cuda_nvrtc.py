"""Everything that the host code can launch compiles for an H100. A launch refuses all else."""

from pathlib import Path

import pytest

from opconform import Unavailable
from opconform_cupy import CudaKernel, operators
from opconform_cupy.primitives.declarations import declared
from opconform_cupy.runtime.builds import CompileError
from opconform_cupy.runtime.nvrtc import compile_cubin, toolkit

SOURCES = sorted(Path(operators.__file__).parents[1].glob("cuda/*.cu"))


@pytest.fixture(autouse=True)
def require_nvrtc() -> None:
    try:
        toolkit()
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_every_instantiation_compiles(source: Path) -> None:
    kernels = [kernel for kernel in declared if kernel.path == source.resolve()]
    instances = [instance for kernel in kernels for instance in kernel.instances.values()]
    # A file also declares the kernels of those that it includes.
    own = [kernel.name for kernel in kernels if f" {kernel.name}(" in source.read_text()]
    assert len(set(own)) == source.read_text().count("__global__")
    assert all(instance.parameters for instance in instances)
    cubin = compile_cubin(instances, "sm_90")
    assert cubin.image.startswith(b"\x7fELF")
    assert len(set(cubin.symbols)) == len(instances)
    assert all(symbol.encode() in cubin.image for symbol in cubin.symbols)


def test_the_example_compiles() -> None:
    source = Path(__file__).parents[2] / "examples/cuda/row_sums.cu"
    (batch,) = CudaKernel(source, "row_sums", ["float32", "float64"], ["int32", "int64"]).batches
    assert len(compile_cubin(batch, "sm_90").symbols) == 4


def test_an_error_comes_with_the_compilers_log(tmp_path: Path) -> None:
    source = tmp_path / "broken.cu"
    source.write_text("__global__ void broken(long long* sum) { atomicAdd(sum, 1ll); }")
    with pytest.raises(CompileError, match=r"broken\.cu\(1\): error"):
        compile_cubin(CudaKernel(source, "broken").batches[0], "sm_90")
