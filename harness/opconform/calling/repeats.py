"""A call like a recent one goes straight to its kernel. Routing it takes longer than a small kernel does."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from opconform.backend.plugin import Backend, claims_of, conversion_of, function_of
from opconform.calling.dispatch import Dispatcher
from opconform.calling.plans import is_literal
from opconform.devices.device import Device
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import depends_on_values
from opconform.spec.plan import Plan
from opconform.spec.storing import has_guarantees
from opconform.tensors.containers import CONTAINERS, Tensor, map_arrays
from opconform.tensors.invariants import defect

_KEPT = 512
_SPARSE = frozenset(CONTAINERS.values())


@dataclass(frozen=True, slots=True)
class Repeat:
    plan: Plan
    has_guarantees: bool
    kernel: Callable[..., Any]
    backend: Backend
    kernel_count: int
    """A kernel that is registered later may take the call over."""

    def __call__(self, inputs: Sequence[Tensor]) -> Tensor:
        return map_arrays(self.backend.device.download, self.kernel(*inputs))


_recent: dict[Hashable, Repeat] = {}


def likeness(op: str, backend: str | Backend, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> Hashable:
    """All that decides how a plain write is served. It is None unless the inputs are well-formed tensors."""
    if (
        type(op) is not str
        or not isinstance(backend, str | Backend)
        or not all(map(is_literal, attrs.values()))
    ):
        return None
    parts: list[Any] = [op, backend, catalog(), repr(attrs)]
    for tensor in inputs:
        if type(tensor) is np.ndarray:
            parts += tensor.dtype, tensor.shape
        elif type(tensor) in _SPARSE and not defect(tensor):
            tensor.shape = tuple(map(int, tensor.shape))
            parts += type(tensor), tensor.data.dtype, tensor.shape, tensor.data.shape[1:]
        else:
            return None
    return tuple(parts)


def recall(key: Hashable) -> Repeat | None:
    found = _recent.get(key)
    return found if found and len(claims_of(found.backend)) == found.kernel_count else None


def remember(key: Hashable, plan: Plan, served: Dispatcher) -> None:
    """Only a call with one output is kept, and only if nothing has to be done around its kernel."""
    backend, claim = served.backend, served.writing_claim(plan)
    if not backend or type(backend.device) is not Device or conversion_of(backend) or backend.conventions:
        return
    if not claim or claim.contiguous or claim.prepares or plan.operator.returns_tuple:
        return
    if claim.gaps or depends_on_values(plan.operator.spec):
        return
    if len(_recent) >= _KEPT:
        _recent.clear()
    request = {"out": None, "req": "write"} if claim.takes_out else {}
    kernel = partial(function_of(backend, claim.number), **plan.attrs, **request)
    _recent[key] = Repeat(plan, has_guarantees(plan), kernel, backend, len(claims_of(backend)))
