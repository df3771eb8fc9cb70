"""What the harness tells the interpreter about a call, and what it learns from it."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from opconform.errors import Unsupported
from opconform.tensors.containers import Tensor, values_of

INTERPRETER = "Triton's interpreter"
"""The name of the device."""
CARD = SimpleNamespace(
    name="NVIDIA H100 (emulated)",
    major=9,
    minor=0,
    multi_processor_count=132,
    max_threads_per_multi_processor=2048,
    regs_per_multiprocessor=65_536,
    shared_memory_per_block_optin=232_448,
    warp_size=32,
    total_memory=80 << 30,
    L2_cache_size=50 << 20,
)
"""The card that is pretended, with the names that torch gives to its properties."""
NOT_LAUNCHED = "launched no Triton kernel, so only its other code was checked"
CANNOT_RUN = "Triton's interpreter cannot run"
TOO_LONG = "Triton's interpreter would take too long"
NEVER_TIMED = "without a GPU, Triton's interpreter runs it, and an emulated kernel is never timed"
SCHEDULES = ("in order", "in reverse order", "all at once")
"""How the programs of a grid may run. A GPU promises none of them."""

# A step is a call or an assignment in a kernel, and takes about 0.1 ms.
_STEPS_FOR_A_LAUNCH = 12_000
_STEPS_IF_ASKED_FOR = 500_000
_ELEMENTS_FOR_A_STEP = 64
_STEPS_FOR_VARIANTS = 3_000
_SMALL = 256
"""A launch on so few elements is never cut short. If it takes long, that is the kernel's fault."""


class KernelFault(Exception):
    """The kernel did what a GPU refuses or leaves undefined. Any other error is the interpreter's own."""


@dataclass
class Emulation:
    """One case. Its variants are the choices that a GPU would make: a configuration and a schedule."""

    inputs: Sequence[Tensor] = ()
    is_asked_for: bool = False
    """Whether the user chose these shapes."""
    is_timed: bool = False
    progress: int = 0
    """It grows while a launch gets on within its budget, so that a slow launch is not taken to hang."""
    variant: int = 0
    launches: int = 0
    steps: int = 0
    configs: int = 1
    """The most that an autotuner had to choose from."""
    programs_meet: bool = False
    """Whether a launch read memory that it wrote, or wrote an address twice."""
    choices: dict[str, None] = field(default_factory=dict)
    """Those of this variant, in words."""

    @cached_property
    def seed(self) -> int:
        """A large case has time for few configurations. This gives other cases other ones."""
        return zlib.crc32(b"".join(np.asarray(values_of(one)).flat[:64].tobytes() for one in self.inputs))

    def require_time_for(self, steps: int) -> None:
        """`steps` is what the whole launch, or the whole loop, is expected to take."""
        if self._elements <= _SMALL:
            return
        allowed = _STEPS_IF_ASKED_FOR if self.is_asked_for else _STEPS_FOR_A_LAUNCH
        if steps > allowed + self._elements // _ELEMENTS_FOR_A_STEP:
            raise Unsupported(f"{TOO_LONG} on inputs of {self._elements:,} elements; use smaller ones")
        self.progress += 1

    @cached_property
    def _elements(self) -> int:
        return sum(values_of(tensor).size for tensor in self.inputs)

    def next_variant(self) -> bool:
        """Move on to it, if there is one that is worth its time."""
        wanted = max(
            len(SCHEDULES) if self.programs_meet else 1,
            self.configs if self.steps < _STEPS_FOR_VARIANTS else 1,
        )
        if self.variant + 1 >= wanted:
            return False
        self.variant, self.choices = self.variant + 1, {}
        return True

    @property
    def note(self) -> str:
        """How this variant ran. It is empty if the interpreter did not."""
        return ", ".join(["Emulated by Triton's interpreter", *self.choices]) if self.launches else ""


_stack = [Emulation()]


def current() -> Emulation:
    return _stack[-1]


@contextmanager
def emulating(emulation: Emulation) -> Iterator[Emulation]:
    _stack.append(emulation)
    try:
        yield emulation
    finally:
        _stack.pop()
