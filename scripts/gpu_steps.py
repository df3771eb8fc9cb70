"""The steps of scripts/gpu.py, as commands. Importing this needs only the standard library."""

import argparse
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent
SOURCE_ROOTS = ("harness", "reference", "impls")

FIRST_STEPS = ("smoke", "core-check", "core-bench")
"""They end within `FIRST_STEPS_S`."""
FIRST_STEPS_S = 180
STEP_NAMES = (*FIRST_STEPS, "examples", "check", "bench", "memcheck", "racecheck")

_OPCONFORM = (sys.executable, "-m", "opconform")
_PEERS = (SCRIPTS / "gpu_peer_cupy.py", "opconform_libraries.torch:cuda_backend")
_REFERENCE = "opconform.backend.reference:backend"
# CUDA's libraries are large, and slow to load on a machine that has just started.
_LIMITS = ("--timeout", 30, "--memory-limit", 6144)
_STORAGE = ("--storage", "dense", "--storage", "csr", "--storage", "row_sparse")
_WITH_SHARED_MEMORY = ("where", "elemwise_add", "onnx:Softmax", "onnx:LayerNormalization")
_REHEARSAL_SCALE = 0.002


@dataclass(frozen=True)
class Command:
    name: str
    arguments: Sequence[object]
    kind: Literal["check", "bench", "sanitizer", "script"]
    """All but a script are given a results file, and go on from what it holds."""


@dataclass(frozen=True)
class Step:
    name: str
    weight: float
    """The steps that are still to run share the time that is left in this proportion."""
    commands: Sequence[Command]
    """They run side by side."""
    obstacle: str | None = None
    """Why it cannot run on this machine."""


def plan(options: argparse.Namespace, served: Sequence[str]) -> list[Step]:
    """`served` names the operators that the backend has kernels for."""
    own = f"opconform_cupy:{'emulated_backend' if options.emulate else 'backend'}"
    core, everything = options.ops or ("--tag", "core"), options.ops or served
    quick = ("--profile", "quick")
    sharing = [op for op in _WITH_SHARED_MEMORY if op in everything] or everything

    def check(name: str, weight: float, *arguments: object) -> Step:
        command = _check(options, *arguments, "--backend", own, "--strict")
        return Step(name, weight, [Command(name, command, "check")])

    return [
        # Nothing runs after a smoke test that is cut short, so it may take most of the time.
        check("smoke", 20, "mul_scalar", "--dtype", "float32", "--direction", "forward", *quick),
        check("core-check", 2, *core, *quick),
        _bench("core-bench", 3, options, own, core, min(options.scale, 1), min(options.rounds, 4)),
        _examples(options),
        check("check", 4, *everything, "--profile", options.profile),
        _bench("bench", 5, options, own, everything, options.scale, options.rounds),
        _sanitizer("memcheck", 3, options, *everything),
        _sanitizer("racecheck", 2, options, *sharing, "--dtype", "float32"),
    ]


def _check(options: argparse.Namespace, *arguments: object) -> tuple[object, ...]:
    return *_OPCONFORM, "check", "--seed", options.seed, "--jobs", options.jobs, *_LIMITS, *arguments


def _bench(
    name: str,
    weight: float,
    options: argparse.Namespace,
    own: str,
    selection: Sequence[str],
    scale: float,
    rounds: int,
) -> Step:
    """Shards make and judge their tensors at once, which is the slow part, and take turns to time.

    An emulated backend is never timed, so a rehearsal times the reference on tiny workloads.
    """
    backends = [_REFERENCE] if options.emulate else [*_PEERS, own]
    command = (*_OPCONFORM, "bench", *selection, *_STORAGE, "--baseline", backends[0], "--seed", options.seed)
    command += tuple(word for backend in backends for word in ("--backend", backend))
    command += ("--scale", _REHEARSAL_SCALE if options.emulate else scale, "--rounds", rounds)
    count = max(options.jobs // 2, 1)
    shards = [
        Command(f"{name}-{at}", (*command, "--timeout", 30, "--shard", f"{at}/{count}"), "bench")
        for at in range(1, count + 1)
    ]
    return Step(name, weight, shards)


def _examples(options: argparse.Namespace) -> Step:
    script, row_sums = SCRIPTS / "gpu_examples.py", ROOT / "examples/cuda/row_sums.py"
    place, emulated = ("cpu", ":emulated") if options.emulate else ("cuda", "")
    torch_backend = (
        ROOT / "examples/torch_backend.py" if options.emulate else SCRIPTS / "gpu_torch_example.py"
    )
    few = ("--profile", "quick", "--jobs", 1, "--backend")
    commands = [
        Command("example-triton", (sys.executable, script, "triton", place), "script"),
        Command("example-attention", (sys.executable, script, "attention", place), "script"),
        Command("example-torch", _check(options, "where", "div_scalar", *few, torch_backend), "check"),
        Command(
            "example-cuda", _check(options, "sum", "--storage", "csr", *few, f"{row_sums}{emulated}"), "check"
        ),
        *(
            Command(f"example-{path.stem}", (sys.executable, path), "script")
            for path in sorted(ROOT.glob("examples/kernels/torch_*.py"))
        ),
    ]
    absent = next((name for name in ("torch", "triton") if not find_spec(name)), None)
    return Step("examples", 4, commands, absent and f"{absent} is not installed")


def _sanitizer(tool: str, weight: float, options: argparse.Namespace, *selection: str) -> Step:
    program = shutil.which("compute-sanitizer")
    if options.emulate or not program:
        return Step(tool, weight, [], "it needs a GPU, and compute-sanitizer on PATH")
    under: tuple[object, ...] = (program, "--tool", tool, "--target-processes", "all")
    # CuPy lists a device's attributes by trying them all, and some of those calls fail.
    # Padding keeps an overrun from landing in the next allocation.
    under += ("--report-api-errors", "no", "--padding", 256) if tool == "memcheck" else ()
    backend = ("--backend", SCRIPTS / "gpu_unpooled.py", "--profile", "quick", "--timeout", 60)
    return Step(tool, weight, [Command(tool, (*under, *_check(options, *selection, *backend)), "sanitizer")])
