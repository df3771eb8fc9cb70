"""What the judge says about one case."""

from dataclasses import dataclass, field
from typing import Literal

from opconform.errors import family_of
from opconform.tensors.containers import Tensor

Status = Literal["pass", "declined", "fail", "crash", "timeout"]


@dataclass
class ErrorSummary:
    """The worst error seen, over the elements that had a bound."""

    ulps: float = 0.0
    share_of_bound: float = 0.0
    elements: int = 0
    freed: int = 0
    """The elements for which any value would have passed, or any up to the size of the output."""
    share_of_typical: float | None = None
    """The largest fraction of a limit on typical error that was used, if that test applied."""

    def include(self, other: "ErrorSummary") -> None:
        self.ulps = max(self.ulps, other.ulps)
        self.share_of_bound = max(self.share_of_bound, other.share_of_bound)
        self.elements += other.elements
        self.freed += other.freed
        if other.share_of_typical is not None:
            self.share_of_typical = max(self.share_of_typical or 0, other.share_of_typical)


@dataclass(frozen=True)
class Verdict:
    status: Status
    kind: str = ""
    """Of a failure: value, non-finite, pattern, structure, storage, request, aliasing, memory, state, error,
    exception, crash or timeout."""
    message: str = ""
    accuracy: ErrorSummary = field(default_factory=ErrorSummary)
    trivial: bool = False
    """Whether a kernel that returns zeros would have passed."""
    expected: Tensor | None = None
    observed: Tensor | None = None
    wrong: Tensor | None = None
    """Marks the wrong elements with 1. The one that the message names has 2, or else it is the first."""
    excess: float | None = None
    """If it is the test of typical error that failed: how many times its limit the error is."""
    conventions: tuple[str, ...] = ()
    """The reasons of the conventions that the result needed."""
    emulation: str = ""
    """How Triton's interpreter ran the kernel, if it did."""

    @property
    def failed(self) -> bool:
        return self.status in ("fail", "crash", "timeout")

    @property
    def family(self) -> str:
        return family_of(self.kind)


class Fault(Exception):
    """Raised inside the judge at the first thing that is wrong."""

    def __init__(
        self, kind: str, message: str, wrong: Tensor | None = None, excess: float | None = None
    ) -> None:
        super().__init__(message)
        self.kind, self.wrong, self.excess = kind, wrong, excess
