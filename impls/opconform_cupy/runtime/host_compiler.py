"""Compiling CUDA C++ for the emulator, with g++."""

import ctypes
import shutil
import struct
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from opconform import Unavailable
from opconform_cupy.runtime.builds import CompileError, cached_build
from opconform_cupy.runtime.cuda_kernel import Instance
from opconform_cupy.runtime.source import texts_of

_EMULATOR = Path(__file__).parents[1] / "emulator"
_COMMON = ("-std=c++17", "-shared", "-fPIC", "-pipe", "-fno-exceptions", "-fno-rtti", "-nodefaultlibs")
# The fortified longjmp refuses to change stacks.
_SCHEDULER_FLAGS = ("-O2", "-U_FORTIFY_SOURCE", "-fcf-protection=none", "-fno-semantic-interposition")
_KERNEL_FLAGS = (
    "-O1",
    "-nostdinc",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    # Otherwise libraries built from two versions of one kernel would use the same shared memory.
    "-fno-gnu-unique",
    # A misaligned access is a fault on a GPU.
    "-fsanitize=alignment",
    "-fsanitize-undefined-trap-on-error",
)


def compiler() -> Path:
    if sys.platform != "linux":
        raise Unavailable("the CUDA emulator runs only on Linux")
    found = shutil.which("g++")
    if found is None:
        raise Unavailable("g++, which builds the kernels for the CPU, is not on PATH: apt install g++")
    return Path(found).resolve()


@cache
def scheduler() -> Any:
    """The function that runs a grid. Kernels' libraries find the scheduler's symbols once this is loaded."""
    library = _build(_EMULATOR / "scheduler.cpp", "", _SCHEDULER_FLAGS)
    run_grid = ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL).opconform_run_grid
    run_grid.argtypes, run_grid.restype = [ctypes.c_void_p] * 4, ctypes.c_char_p
    return run_grid


def load_batch(batch: Sequence[Instance]) -> ctypes.CDLL:
    """A library with `entry_0`, `entry_1`, ... and `shared_anchor`, which points into its shared memory."""
    scheduler()
    anchor = 'extern "C" void* shared_anchor() { __shared__ char anchor; return &anchor; }'
    entries = "\n".join([anchor, *(_entry(at, instance) for at, instance in enumerate(batch))])
    library = ctypes.CDLL(str(_build(batch[0].kernel.path, entries, _KERNEL_FLAGS, "builtins.h")))
    library.shared_anchor.restype = ctypes.c_void_p
    return library


def _entry(number: int, instance: Instance) -> str:
    """The cast compiles only if the signature that launches are checked against is the kernel's own."""
    types = ", ".join(parameter.c_type for parameter in instance.parameters)
    arguments = ", ".join(
        f"emulator::parameter<{parameter.c_type}, {struct.calcsize('=' + parameter.layout)}>(packed[{at}])"
        for at, parameter in enumerate(instance.parameters)
    )
    call = f"static_cast<void (*)({types})>({instance.expression})({arguments});"
    return f'extern "C" void entry_{number}(void** packed) {{ {call} }}'


def _build(source: Path, appended: str, flags: Sequence[str], *preludes: str) -> Path:
    program, headers = compiler(), _EMULATOR / "include"

    def build(target: Path) -> None:
        files = [*(headers / name for name in preludes), source]
        included = [argument for file in files for argument in ("-include", str(file))]
        command = [str(program), *_COMMON, *flags, f"-I{headers}", *included, "-xc++", "-", "-o", str(target)]
        done = subprocess.run([*command, "-lm", "-lc", "-lgcc"], input=appended.encode(), capture_output=True)
        if done.returncode:
            raise CompileError(f"g++ cannot compile {source.name}:\n{done.stderr.decode(errors='replace')}")

    version = f"{program} {program.stat().st_mtime_ns}"
    shim = [text for header in sorted(headers.glob("*.h")) for text in texts_of(header)]
    return cached_build([version, *_COMMON, *flags, appended, *shim, *texts_of(source)], ".so", build)
