"""What the cases for one kernel must keep to, and the seeds that they are drawn with."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opconform.backend.plugin import REQUESTS
from opconform.spec.plan import Plan
from opconform.tensors.containers import Array
from opconform.tensors.memory import LAYOUTS


def _admits_all(plan: Plan) -> bool:
    return True


@dataclass(frozen=True)
class Constraints:
    admits: Callable[[Plan], bool] = _admits_all
    requests: tuple[str, ...] = REQUESTS
    takes_out: bool = True
    layouts: tuple[str, ...] = LAYOUTS
    condition: str | None = None
    """The kernel's own. Lengths are solved for it."""
    is_budgeted: bool = False
    """Whether the budget of work holds even for an operator that is cheap to judge."""
    is_stepwise: bool = False
    case_work: float = math.inf
    """The most that one case may cost, where a budget holds."""
    scales: Mapping[str, float] = field(default_factory=dict)
    """The root mean square of each input of the caller's example."""
    fixed: Mapping[str, Array] = field(default_factory=dict)
    """Inputs that keep the example's values, such as sorted offsets."""
    accepts: Callable[[Sequence[Array], Mapping[str, Any]], bool] | None = None
    """Whether the reference takes these forward inputs and attributes, if it may refuse some values."""


def stable_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())
