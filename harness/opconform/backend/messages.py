"""What the harness and a worker tell each other."""

from dataclasses import dataclass, field
from typing import Any, Literal

from opconform.backend.conventions import Convention
from opconform.backend.plugin import Claim
from opconform.tensors.containers import Tensor

COMPILING = "compiling"
"""Sent now and then by a worker that is busy in a compiler, so that it is not taken to hang."""


@dataclass(frozen=True)
class Description:
    """A backend that has loaded."""

    name: str
    claims: tuple[Claim, ...]
    device: str
    on_host: bool
    negative_strides: bool
    emulated: bool
    flush_to_zero: bool
    ulps: dict[str, float]
    known_failures: str | None
    conventions: tuple[Convention, ...]
    versions: dict[str, str]
    converts: bool
    """Whether it has `wrap` and `unwrap`."""
    has_bfloat16: bool
    """Another interpreter may lack ml_dtypes."""


@dataclass(frozen=True)
class LoadFailure:
    status: Literal["unavailable", "usage", "fail", "crash", "timeout"]
    reason: str


@dataclass(frozen=True)
class Invocation:
    """A kernel and its arguments."""

    claim: Claim
    inputs: tuple[Tensor, ...]
    attrs: dict[str, Any]
    requests: tuple[str, ...]
    returns_tuple: bool


@dataclass(frozen=True)
class Twin:
    """One input is another one's memory."""

    name: str
    of: str
    transposed: bool


@dataclass(frozen=True)
class Tiling:
    """These inputs are repeated along their first axis, and so must the outputs be."""

    names: tuple[str, ...]
    times: int


@dataclass(frozen=True)
class Trial:
    """One case, as a worker runs it."""

    call: Invocation
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    outs: tuple[Tensor | int | None, ...]
    """For each output: the old content of `out`, the position of the input that it overwrites, or None."""
    layouts: dict[str, str]
    primer: Invocation | None
    """A call made first, on the same memory."""
    repeats: int
    result_bytes: tuple[int, ...]
    """Sizes that the kernel is likely to allocate."""
    frugal: bool
    """The shapes are huge, so an allocation in proportion to them should fail at once."""
    twin: Twin | None = None
    tiling: Tiling | None = None


@dataclass
class Observation:
    """What a kernel did."""

    results: list[tuple[Tensor | None, ...]] = field(default_factory=list)
    """The outputs of the first call, and of any repeat that differed."""
    raised: Literal["refusal", "unsupported", "memory", "exception"] | None = None
    message: str = ""
    faults: list[tuple[str, str]] = field(default_factory=list)
    """Side effects, as (kind, message)."""
    device_is_dead: bool = False
    disagreement: str = "Repeats of the same call gave different results"
    """What it means if there are several results."""

    @property
    def is_damaging(self) -> bool:
        """A stray write may have gone past the guard band too."""
        return self.device_is_dead or any(kind == "memory" for kind, _ in self.faults)
