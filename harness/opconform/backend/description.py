"""What a backend says of itself when it loads, or why it did not load."""

from dataclasses import dataclass
from typing import Literal

from opconform.backend.conventions import Convention
from opconform.backend.plugin import Claim


@dataclass(frozen=True)
class Description:
    """What a backend says of itself once it has loaded."""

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
    code: str
    """A digest of the code that it loaded."""
    converts: bool
    """Whether it has `wrap` and `unwrap`."""
    lacking_dtypes: tuple[str, ...]
    """Another interpreter may lack the library that defines them."""
    immutable: bool = False
    """Whether its arrays cannot be written to. Then they have neither strides nor guard bands."""
    free_gpu_mib: int | None = None
    """On a CUDA card, the memory that was free when it had loaded."""


@dataclass(frozen=True)
class LoadFailure:
    status: Literal["unavailable", "usage", "fail", "crash", "timeout"]
    reason: str
