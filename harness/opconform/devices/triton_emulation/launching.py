"""Running the grid of one launch in Triton's interpreter."""

import itertools
import math
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter

from opconform.devices.triton_emulation import state
from opconform.devices.triton_emulation.language import interpreted_language
from opconform.devices.triton_emulation.memory import LaunchMemory
from opconform.devices.triton_emulation.numbers import numpy_dtype
from opconform.devices.triton_emulation.rewriting import interpreted
from opconform.errors import Unsupported

_LARGEST_GRID = (2**31 - 1, 65_535, 65_535)
_SYNCHRONIZING = re.compile(r"tt\.atomic|isVolatile = true")


def launch(source: Any, ttir: str, grid: Sequence[int], arguments: Sequence[Any]) -> None:
    """`source` is the kernel with the types of its arguments, and `ttir` is what the compiler made of it."""
    emulation, grid = state.current(), tuple(map(operator.index, grid))
    if emulation.is_timed:
        raise Unsupported(state.NEVER_TIMED)
    emulation.launches += 1
    if not all(0 <= length <= most for length, most in zip(grid, _LARGEST_GRID, strict=True)):
        raise state.KernelFault(f"CUDA refuses the grid {grid}: the largest is {_LARGEST_GRID}")
    # Programs that wait for each other may count on the earlier ones having started.
    is_free = math.prod(grid) > 1 and not _SYNCHRONIZING.search(ttir)
    schedule = emulation.variant % len(state.SCHEDULES) if is_free and emulation.programs_meet else 0
    if schedule:
        emulation.choices[f"with the programs {state.SCHEDULES[schedule]}"] = None
    memory = LaunchMemory(arguments, is_bounded="tt.int_to_ptr" not in ttir, is_deferred=schedule == 2)
    try:
        with interpreted_language(memory), np.errstate(all="ignore"):
            types = source.signature.values()
            values = [_argument(*pair) for pair in zip(types, _completed(source, arguments), strict=True)]
            _run_grid(source.fn, values, grid, memory, is_reversed=schedule == 1)
    except (state.KernelFault, Unsupported, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise Unsupported(f"{state.CANNOT_RUN} {source.name}, which needs a GPU ({cause})") from error
    emulation.programs_meet |= memory.finish()


def _completed(source: Any, arguments: Sequence[Any]) -> Iterator[Any]:
    """The launch of a kernel that was compiled beforehand may leave out its last constants."""
    yield from arguments
    yield from (source.constants[(at,)] for at in range(len(arguments), len(source.signature)))


def _argument(kind: Any, value: Any) -> Any:
    """The interpreter would leave a float to Python. On a GPU it is a float32, and widens what it meets."""
    if isinstance(kind, tuple):
        parts = [_argument(*pair) for pair in zip(kind, value, strict=True)]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if kind == "constexpr":
        return value
    if not isinstance(value, int | float):
        return interpreter._implicit_cvt(value)
    dtype = tl.str_to_ty(kind, None)
    return tl.tensor(interpreter.TensorHandle(np.array([value]).astype(numpy_dtype(dtype)), dtype), dtype)


def _run_grid(
    kernel: Any, values: list[Any], grid: Sequence[int], memory: LaunchMemory, is_reversed: bool
) -> None:
    emulation, builder, function = state.current(), interpreter.interpreter_builder, interpreted(kernel)
    names = [parameter.name for parameter in kernel.params]
    keywords, before, programs = dict(zip(names, values, strict=True)), emulation.steps, math.prod(grid)
    emulation.require_time_for(programs)
    builder.set_grid_dim(*grid)
    axes = [range(length)[:: -1 if is_reversed else 1] for length in grid[::-1]]
    for done, (z, y, x) in enumerate(itertools.product(*axes), 1):
        builder.set_grid_idx(x, y, z)
        function(**keywords)
        memory.end_program()
        emulation.require_time_for((emulation.steps - before) * programs // done)
