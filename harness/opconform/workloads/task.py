"""A task: one workload of one operator, ready to be built."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from opconform.errors import InputError, OperatorError
from opconform.results.model import SweepPoint
from opconform.spec.arguments import with_parts
from opconform.spec.expression import TensorInfo
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan, infer
from opconform.spec.schema import Workload, WorkloadTensor
from opconform.tensors.containers import Shape, Tensor, block_for, shape_defect
from opconform.tensors.text import block_text, shape_text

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
    fixed: frozenset[str] = frozenset()
    """The inputs in `data` that are the same in every call, such as a model's parameters."""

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
        """How many cells, rows or blocks it stores. In a dense tensor, the cells that are not zero."""
        info, wanted = self.plan.names[name], self.wanted(name)
        places = places_of(info)
        if wanted.stored is not None:
            return min(wanted.stored, places)
        if wanted.density is None and info.stype == "dense":
            return places
        return math.ceil(places * (DEFAULT_DENSITY if wanted.density is None else wanted.density))

    def values(self, name: str) -> int:
        info: TensorInfo = self.plan.names[name]
        return info.size if info.stype == "dense" else self.cells(name) * info.entry_size

    def describe(self) -> str:
        """The call in words. Two tasks with the same name and description are the same work."""
        parts = []
        for name, info in zip(self.plan.operator.inputs, self.plan.inputs, strict=True):
            pattern = self.wanted(name).pattern
            notes = [f"{self.cells(name):,} stored"] * (
                info.stype != "dense" and name in self.plan.operator.given
            )
            notes += [pattern] * (pattern != "uniform")
            notes += map(str, self.wanted(name).values or ())
            parts.append(
                f"{name} {info.stype} {shape_text(info.shape)}{block_text(info.block)}"
                + f" ({', '.join(notes)})" * bool(notes)
            )
        return ", ".join([*parts, *(f"{name}={value}" for name, value in self.workload.attributes.items())])


def places_of(info: TensorInfo) -> int:
    return math.prod(info.grid)


def _usual_dtype(operator: Operator, name: str, values: str) -> str:
    """The values' type if the input may have it."""
    variable = operator.spec.inputs[name].dtype
    return values if values in operator.spec.dtypes.get(variable, ()) else dtype_for(operator, name, values)


def dtype_for(operator: Operator, name: str, values: str) -> str:
    """The type of an input that has none of its own, in a call whose values have this type."""
    described = operator.spec.inputs.get(name)
    if described is None or described.dtype == "T":
        return values
    allowed = operator.spec.dtypes.get(described.dtype, (described.dtype,))
    preferred = "int64" if described.index_into else values
    return preferred if preferred in allowed else allowed[0]


def plan_of(operator: Operator, workload: Workload) -> Plan:
    """Raises `OperatorError` if the spec refuses the call."""

    def info(tensor: WorkloadTensor, dtype: str, shape: Shape) -> TensorInfo:
        shape = tensor.shape or shape
        if tensor.block and not block_for(tensor.storage):
            raise OperatorError(f"a {tensor.storage} tensor has no blocks")
        if problem := shape_defect(tensor.storage, shape, tensor.block):
            raise OperatorError(problem)
        return TensorInfo(tensor.storage, dtype, shape, block=block_for(tensor.storage, tensor.block))

    operator = operator.taking([key for key in workload.inputs if not key.endswith("_grad")])
    operator = with_parts(operator, workload.attributes)
    given = [
        info(one := workload.inputs[name], one.dtype or _usual_dtype(operator, name, workload.dtype), ())
        for name in operator.spec.inputs
    ]
    outputs = infer(operator.forward, given, workload.attributes).outputs
    for name, output in zip(operator.out_grads, outputs, strict=False):
        wanted = workload.inputs.get(name, WorkloadTensor())
        assert output is not None
        given.append(info(wanted, output.dtype, output.shape))
    return infer(operator, given, workload.attributes)
