"""A case: one concrete call, with its write requests and the way its tensors lie in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from opconform.backend.staging import STRIDED
from opconform.spec.evaluation import forward_outputs
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer, info_of
from opconform.tensors.containers import Tensor

PRIMERS = ("values", "one value", "attributes")


@dataclass(frozen=True)
class Destination:
    """Where one output goes."""

    request: str = "write"
    old: Tensor | None = None
    """What `out` holds before the call."""
    over: int | None = None
    """For `inplace`: the position of the kernel's input that is also `out`."""

    @property
    def is_plain(self) -> bool:
        return self.old is None and self.over is None


@dataclass(frozen=True, eq=False)
class Case:
    operator: Operator
    given: tuple[Tensor, ...]
    """The forward inputs, then any output gradients."""
    attrs: dict[str, Any]
    wrt: tuple[int, ...] | None = None
    destinations: dict[int, Destination] = field(default_factory=dict)
    """By output. One that is missing is a plain write."""
    layouts: dict[str, str] = field(default_factory=dict)
    """By the name of a kernel's input or output. One that is missing is contiguous."""
    primer: str | None = None
    """What differs in a call that is made first, on the same memory."""
    repeats: int = 1

    @cached_property
    def plan(self) -> Plan:
        return infer(self.operator, [info_of(tensor) for tensor in self.given], self.attrs, self.wrt)

    @cached_property
    def inputs(self) -> tuple[Tensor, ...]:
        """What the kernel gets. A forward output among them comes from the reference."""
        operator = self.operator
        tensors = dict(zip(operator.given, self.given, strict=True))
        if self.plan.forward and any(name not in tensors for name in operator.inputs):
            outputs = forward_outputs(self.plan.forward, self.given[: len(operator.spec.inputs)])
            tensors |= zip(operator.spec.outputs, outputs, strict=True)
        return tuple(tensors[name] for name in operator.inputs)

    @cached_property
    def outputs(self) -> tuple[Destination, ...]:
        return tuple(
            self.destinations.get(at, Destination()) if info else Destination("null")
            for at, info in enumerate(self.plan.outputs)
        )

    @property
    def requests(self) -> tuple[str, ...]:
        """The requests of the outputs that are asked for."""
        return tuple(to.request for to, info in zip(self.outputs, self.plan.outputs, strict=True) if info)

    @property
    def is_strided(self) -> bool:
        return any(layout in STRIDED for layout in self.layouts.values())

    def request_text(self) -> str:
        """Empty for plain writes."""
        parts = []
        for at, to in sorted(self.destinations.items()):
            prefix = f"{self.operator.outputs[at]}: " if len(self.requests) > 1 else ""
            target = " into out" if to.over is None else f" over {self.operator.inputs[to.over]}"
            parts.append(prefix + to.request + target * (to.request != "null"))
        return ", ".join(parts)
