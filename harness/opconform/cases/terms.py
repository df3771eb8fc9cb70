"""What the cases for one kernel must keep to, and the seeds that they are drawn with."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from opconform.backend.plugin import REQUESTS
from opconform.backend.staging import LAYOUTS
from opconform.spec.plan import Plan


@dataclass(frozen=True)
class Terms:
    admits: Callable[[Plan], bool] = lambda plan: True
    requests: tuple[str, ...] = REQUESTS
    takes_out: bool = True
    layouts: tuple[str, ...] = LAYOUTS
    hints: tuple[float, ...] = ()
    """The numbers in the kernel's condition, which show where to look for calls that it admits."""


def stable_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())
