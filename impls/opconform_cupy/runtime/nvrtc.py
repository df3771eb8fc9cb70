"""Compiling for a GPU with NVRTC, which needs no driver.

CuPy's own compilation is not used, because it always flushes subnormals.
"""

import importlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from opconform import Unavailable
from opconform_cupy.runtime.builds import CompileError, cached_build
from opconform_cupy.runtime.cuda_kernel import Instance
from opconform_cupy.runtime.source import texts_of

# A generic lambda is host code unless the default says otherwise. Line numbers are for compute-sanitizer.
_OPTIONS = ("--std=c++17", "--ftz=false", "--device-as-default-execution-space", "--generate-line-info")


@dataclass(frozen=True)
class Cubin:
    image: bytes
    symbols: list[str]
    """The linker's name for each instantiation."""


@cache
def toolkit() -> tuple[Any, str]:
    """NVRTC's bindings, and the directory of CUDA's headers."""
    install = "pip install 'cuda-bindings==13.*' 'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-runtime==13.0.*'"
    try:
        nvrtc = importlib.import_module("cuda.bindings.nvrtc")
        nvrtc.nvrtcVersion()
        headers = importlib.import_module("cuda.pathfinder").find_nvidia_header_directory("cudart")
    except (ImportError, RuntimeError) as error:
        raise Unavailable(f"NVRTC cannot be loaded ({error}): {install}") from None
    if headers is None:
        raise Unavailable(f"CUDA's headers are not installed: {install}")
    return nvrtc, headers


def compile_cubin(batch: Sequence[Instance], architecture: str) -> Cubin:
    """Machine code for some instantiations of one kernel, for an architecture such as `sm_90`."""
    nvrtc, _ = toolkit()
    source, expressions = batch[0].kernel.path, [instance.expression for instance in batch]
    options = [f"--gpu-architecture={architecture}", *_OPTIONS]

    def build(target: Path) -> None:
        cubin = _compile(source, expressions, options)
        target.write_bytes(json.dumps(cubin.symbols).encode() + b"\n" + cubin.image)

    ingredients = [str(nvrtc.nvrtcVersion()[1:]), *options, *expressions, *texts_of(source)]
    symbols, _, image = cached_build(ingredients, ".nvrtc", build).read_bytes().partition(b"\n")
    return Cubin(image, json.loads(symbols))


def _compile(source: Path, expressions: Sequence[str], options: Sequence[str]) -> Cubin:
    nvrtc, headers = toolkit()
    names = [expression.encode() for expression in expressions]
    flags = [flag.encode() for flag in (*options, f"-I{source.parent}", f"-I{headers}")]
    program = _checked(nvrtc.nvrtcCreateProgram(source.read_bytes(), bytes(source), 0, [], []))
    try:
        for name in names:
            _checked(nvrtc.nvrtcAddNameExpression(program, name))
        if nvrtc.nvrtcCompileProgram(program, len(flags), flags)[0]:
            log = bytes(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
            _checked(nvrtc.nvrtcGetProgramLog(program, log))
            raise CompileError(f"NVRTC cannot compile {source.name}:\n{log[:-1].decode(errors='replace')}")
        image = bytes(_checked(nvrtc.nvrtcGetCUBINSize(program)))
        _checked(nvrtc.nvrtcGetCUBIN(program, image))
        return Cubin(image, [_checked(nvrtc.nvrtcGetLoweredName(program, name)).decode() for name in names])
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _checked(returned: tuple[Any, ...]) -> Any:
    if returned[0]:
        raise CompileError(f"NVRTC failed with {returned[0]!r}")
    return returned[-1]
