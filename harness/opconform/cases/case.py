"""A case: one concrete call, with its write requests and the way its tensors lie in memory."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from opconform.errors import OperatorError
from opconform.spec.evaluation import forward_outputs, with_true_shapes
from opconform.spec.openness import made_valid, open_input
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer, info_of
from opconform.spec.storing import broken_guarantee
from opconform.tensors.containers import Tensor, values_of, with_values
from opconform.tensors.memory import STRIDED, Tiling, Twin

PRIMERS = ("values", "one value", "attributes")
SHUFFLED = "order"
"""A primer with the same values in another order, which a checksum does not tell apart."""


@dataclass(frozen=True)
class Destination:
    """Where one output goes."""

    request: str = "write"
    old: Tensor | None = None
    """What `out` holds before the call."""
    over: int | None = None
    """For `inplace`: the position of the kernel's input that is also `out`."""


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
    twin: Twin | None = None
    refused: bool = False
    """Whether it is meant to break what the spec requires, so that the kernel must raise."""
    tiling: Tiling | None = None

    def __post_init__(self) -> None:
        """Tensors that share memory have the same values, whatever edit this case came from."""
        if not self.twin and "broadcast" not in self.layouts.values():
            return
        tensors = dict(zip(self.operator.given, self.given, strict=True))
        for name in (name for name in tensors if self.layouts.get(name) == "broadcast"):
            values = values_of(tensors[name])
            tensors[name] = with_values(
                tensors[name], np.repeat(values[:1], len(values), 0) if values.ndim else values
            )
        if self.twin and self._twin_fits(tensors):
            original = tensors[self.twin.of]
            tensors[self.twin.name] = original.T.copy() if self.twin.transposed else original
        object.__setattr__(self, "given", tuple(tensors.values()))

    def _twin_fits(self, tensors: dict[str, Tensor]) -> bool:
        assert self.twin is not None
        own, original = info_of(tensors[self.twin.name]), info_of(tensors[self.twin.of])
        if self.twin.transposed:
            return (own.stype, own.ndim) == ("dense", 2) and own == replace(
                original, shape=original.shape[::-1]
            )
        return own == original

    def flaw(self) -> str | None:
        """Say why no kernel can be given this case, or return None.

        Raises OperatorError if the spec refuses it.
        """
        plan, operator = self.plan, self.operator
        broadcast = {name for name, layout in self.layouts.items() if layout == "broadcast"}
        shared = broadcast | ({self.twin.name, self.twin.of} if self.twin else set())
        if not shared <= set(operator.given) & set(operator.inputs):
            return "only inputs can be twins or broadcast"
        if self.twin and not self._twin_fits(dict(zip(operator.given, self.given, strict=True))):
            return f"{self.twin.name} cannot be {self.twin.of}"
        if self.refused != bool(self.refusal):
            return self.refusal or "it is marked as refused, but the spec takes it"
        if self.refused and operator.is_backward:
            return "only a forward call can be marked as refused"
        if not self.refused and (name := open_input(plan, self.given)):
            return f"the spec leaves the result open for these values of {name}"
        for at, to in self.destinations.items():
            if plan.outputs[at] is None or to.request not in plan.requests(at):
                return f"{operator.outputs[at]} does not take the request '{to.request}'"
            if to.over is None and info_of(to.old) != plan.outputs[at]:
                return f"`out` does not have the storage, type and shape of {operator.outputs[at]}"
            if to.over is not None and (
                to.over not in plan.inplace_targets(at) or operator.inputs[to.over] in shared
            ):
                return f"{operator.outputs[at]} cannot overwrite {operator.inputs[to.over]}"
        return None

    @cached_property
    def plan(self) -> Plan:
        if not self.refused:
            return self._inferred(self.operator)
        try:
            return self._inferred(_tolerant(self.operator))
        except Exception as error:  # A spec's expressions and helpers may count on what it requires.
            raise OperatorError(str(error)) from None

    def _inferred(self, operator: Operator) -> Plan:
        plan = infer(operator, [info_of(tensor) for tensor in self.given], self.attrs, self.wrt)
        return with_true_shapes(plan, self.given)

    def made_valid(self) -> "Case":
        """The case with values for which the spec defines the result. May raise OperatorError."""
        if self.operator.spec.valid_inputs is None or self.refused:
            return self
        plan = infer(self.operator, [info_of(tensor) for tensor in self.given], self.attrs, self.wrt)
        return replace(self, given=made_valid(plan, self.given))

    @cached_property
    def refusal(self) -> str | None:
        """Why the spec refuses the call, although it has a plan."""
        try:
            plan = self._inferred(self.operator) if self.refused else self.plan
        except OperatorError as error:
            return str(error)
        return broken_guarantee(plan, dict(zip(self.operator.given, self.given, strict=True)))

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
        return bool(self.twin and self.twin.transposed) or any(
            one in STRIDED for one in self.layouts.values()
        )

    def request_text(self) -> str:
        """The write requests in words. The text is empty if all are plain writes."""
        parts = []
        for at, to in sorted(self.destinations.items()):
            prefix = f"{self.operator.outputs[at]}: " if len(self.requests) > 1 else ""
            target = " into out" if to.over is None else f" over {self.operator.inputs[to.over]}"
            parts.append(prefix + to.request + target * (to.request != "null"))
        return ", ".join(parts)


@cache
def _tolerant(operator: Operator) -> Operator:
    return replace(operator, spec=operator.spec.model_copy(update={"requires": ()}))
