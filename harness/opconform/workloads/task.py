"""A task: one workload of one operator, ready to be built."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from opconform.cases.drawing.tensors import cell_size, grid_of
from opconform.errors import InputError, OperatorError
from opconform.results.model import SweepPoint
from opconform.spec.expression import TensorInfo
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer
from opconform.spec.schema import Workload, WorkloadTensor
from opconform.tensors.containers import Tensor
from opconform.tensors.text import shape_text

DEFAULT_DENSITY = 0.01
LONG_AXIS = 1000
"""A shorter axis, such as a table's width, stays as it is when a workload is resized."""


@dataclass(frozen=True, eq=False)
class Task:
    operator: Operator
    name: str
    workload: Workload
    data: Mapping[str, Tensor] = field(default_factory=dict)
    """The inputs that come from files. The others are generated."""
    sweep: SweepPoint | None = None

    @property
    def title(self) -> str:
        return f"{self.operator.name} · {self.name}"

    @cached_property
    def plan(self) -> Plan:
        try:
            return plan_of(self.operator, self.workload)
        except OperatorError as error:
            raise InputError(f"the workload '{self.name}' is not a valid call: {error}") from None

    def wanted(self, name: str) -> WorkloadTensor:
        return self.workload.inputs.get(name, WorkloadTensor())

    def cells(self, name: str) -> int:
        """The stored cells of a tensor, or rows for row_sparse. Of a dense one, those that are not zero."""
        info, wanted = self.plan.names[name], self.wanted(name)
        places = places_of(info)
        if wanted.stored is not None:
            return min(wanted.stored, places)
        if wanted.density is None and info.stype == "dense":
            return places
        return math.ceil(places * (DEFAULT_DENSITY if wanted.density is None else wanted.density))

    def values(self, name: str) -> int:
        info: TensorInfo = self.plan.names[name]
        return info.size if info.stype == "dense" else self.cells(name) * cell_size(info)

    def describe(self) -> str:
        """Two tasks with one name and one description are the same work."""
        parts = []
        for name, info in zip(self.plan.operator.inputs, self.plan.inputs, strict=True):
            pattern = self.wanted(name).pattern
            notes = [f"{self.cells(name):,} stored"] * (
                info.stype != "dense" and name in self.plan.operator.given
            )
            notes += [pattern] * (pattern != "uniform")
            parts.append(
                f"{name} {info.stype} {shape_text(info.shape)}" + f" ({', '.join(notes)})" * bool(notes)
            )
        return ", ".join([*parts, *(f"{name}={value}" for name, value in self.workload.attributes.items())])


def places_of(info: TensorInfo) -> int:
    return info.size if info.stype == "dense" else math.prod(grid_of(info))


def plan_of(operator: Operator, workload: Workload) -> Plan:
    """Raises `OperatorError` if the spec refuses the call."""

    def info(tensor: WorkloadTensor) -> TensorInfo:
        return TensorInfo(tensor.storage, tensor.dtype or workload.dtype, tensor.shape or ())

    operator = operator.with_inputs(sum(not key.endswith("_grad") for key in workload.inputs))
    given = [info(workload.inputs[name]) for name in operator.spec.inputs]
    outputs = infer(operator.forward, given, workload.attributes).outputs
    for name, output in zip(operator.out_grads, outputs, strict=False):
        wanted = workload.inputs.get(name, WorkloadTensor())
        assert output is not None
        given.append(TensorInfo(wanted.storage, output.dtype, wanted.shape or output.shape))
    return infer(operator, given, workload.attributes)
