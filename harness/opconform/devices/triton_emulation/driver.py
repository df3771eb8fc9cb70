"""What stands in for Triton's GPU driver.

All before the launch stays Triton's own: binding and specializing the arguments, heuristics, hooks, and the
compiler's front end. So a kernel that the interpreter would run, but that does not compile, fails here too.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, ClassVar

import torch
import triton
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.runtime.autotuner import Autotuner

from opconform.devices.triton_emulation import state
from opconform.devices.triton_emulation.launching import launch
from opconform.devices.triton_emulation.state import CARD

_TARGET = GPUTarget("cuda", 10 * CARD.major + CARD.minor, CARD.warp_size)
_PROPERTIES = {
    "multiprocessor_count": CARD.multi_processor_count,
    "max_num_regs": CARD.regs_per_multiprocessor,
    "max_shared_mem": CARD.shared_memory_per_block_optin,
    "warpSize": CARD.warp_size,
}


def take_over() -> Any:
    triton.compiler.compile = InterpretedKernel
    _tune_by_variant()
    return SimpleNamespace(
        get_current_target=lambda: _TARGET,
        get_current_device=lambda: 0,
        set_current_device=lambda device: None,
        get_current_stream=lambda device=None: 0,
        get_active_torch_device=lambda: torch.device("cuda", 0),
        get_device_interface=lambda: torch.cuda,
        utils=SimpleNamespace(get_device_properties=lambda device: dict(_PROPERTIES)),
    )


class InterpretedKernel:
    """It has what callers use of Triton's `CompiledKernel`."""

    is_muted: ClassVar[bool] = False
    """Whether launches do nothing."""
    function = packed_metadata = None
    # Callers divide by these to find how many programs fit on a card.
    n_regs, n_spills = 32, 0
    _SHARED_BYTES = 1024

    def __init__(self, source: Any, target: Any, options: dict[str, Any], **_: Any) -> None:
        backend = triton.compiler.make_backend(target)
        parsed, context = backend.parse_options(options | source.parse_options()), ir.context()
        ir.load_dialects(context)
        backend.load_dialects(context)
        functions, modules = backend.get_codegen_implementation(parsed), backend.get_module_map()
        self.asm = {"ttir": str(source.make_ir(target, parsed, functions, modules, context))}
        self.src, self.name = source, source.name
        self.metadata = SimpleNamespace(**vars(parsed), shared=self._SHARED_BYTES, name=source.name)

    def _init_handles(self) -> None:
        """There is nothing to load."""

    def launch_metadata(self, *_: Any) -> None:
        return None

    def run(self, x: int, y: int, z: int, *rest: Any) -> None:
        """The arguments follow a stream, a function, two records and two hooks."""
        self[x, y, z](*rest[6:])

    def __getitem__(self, grid: Sequence[int]) -> Callable[..., None]:
        def run(*arguments: Any, stream: object = None) -> None:
            if not self.is_muted:
                launch(self.src, self.asm["ttir"], grid, arguments)

        return run


@contextmanager
def _muted(is_muted: bool) -> Iterator[None]:
    InterpretedKernel.is_muted = is_muted
    try:
        yield
    finally:
        InterpretedKernel.is_muted = False


def _tune_by_variant() -> None:
    """Any configuration may be the fastest on some card. Each variant of a case makes another one win."""
    run, prune, bench = Autotuner.run, Autotuner.prune_configs, Autotuner._bench

    def run_untuned(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        tuner.cache.clear()
        tuner.cache_results, tuner.do_bench, tuner.has_winner = False, _try_once, False
        return run(tuner, *arguments, **keywords)

    def in_turn(tuner: Any, keywords: dict[str, Any]) -> list[Any]:
        configs, emulation = list(prune(tuner, keywords)), state.current()
        emulation.configs = max(emulation.configs, len(configs))
        first = (emulation.seed + emulation.variant) % len(configs)
        return configs[first:] + configs[:first]

    def first_that_compiles(tuner: Any, *arguments: Any, config: Any, **keywords: Any) -> list[float]:
        if tuner.has_winner:
            return [math.inf]
        times: list[float] = bench(tuner, *arguments, config=config, **keywords)
        if math.isfinite(times[0]):
            tuner.has_winner = True
            settings = " ".join(f"{name}={value}" for name, value in config.kwargs.items())
            state.current().choices[f"with the configuration {settings or config}"] = None
        return times

    Autotuner.run, Autotuner.prune_configs, Autotuner._bench = run_untuned, in_turn, first_that_compiles


def _try_once(call: Callable[[], object], **_: Any) -> list[float]:
    """Tuning runs the kernel on the caller's tensors. That only shows if it reads what it writes."""
    emulation = state.current()
    matters = emulation.programs_meet and emulation.variant == 1
    if matters:
        emulation.choices["after a trial run of the autotuner (see its reset_to_zero and restore_value)"] = (
            None
        )
    with _muted(not matters):
        call()
    return [1.0]
