"""Tasks around tensors that come from a user's files."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from opconform.errors import InputError, OperatorError
from opconform.spec.operator import Operator
from opconform.spec.plan import Plan
from opconform.spec.schema import Workload, WorkloadTensor
from opconform.spec.storing import row_demands
from opconform.tensors.containers import (
    ANY,
    CONTAINERS,
    Tensor,
    block_for,
    is_sparse,
    shape_defect,
    storage_of,
    values_of,
    with_values,
)
from opconform.tensors.convert import from_dense, to_dense, with_storage
from opconform.tensors.dtypes import cast, is_float
from opconform.workloads.cost import require_memory
from opconform.workloads.data_file import DataFile
from opconform.workloads.fitting import completed, without_lengths
from opconform.workloads.task import Task, dtype_for, plan_of


def around_files(operator: Operator, files: Mapping[str, DataFile], dtype: str) -> list[Task]:
    """Fit the spec's workloads to these files. If none has such inputs, make one up."""
    label = "+".join(file.path.name for file in files.values())
    tasks: dict[str, Task] = {}
    for name, workload in operator.direction.workloads.items():
        like = plan_of(operator, workload)
        if all(
            key in like.operator.given and like.names[key].stype == storage_of(file.tensor)
            for key, file in files.items()
        ):
            with suppress(OperatorError):
                task = with_files(
                    operator, f"{name}:{label}", _without_sizes(operator, workload, dtype), files, like
                )
                if task.plan.rule and all(info.size for info in task.plan.outputs if info):
                    tasks.setdefault(task.describe(), task)
    return list(tasks.values()) or [with_files(operator, label, Workload(dtype=dtype, inputs={}), files)]


def _without_sizes(operator: Operator, workload: Workload, dtype: str) -> Workload:
    inputs = {key: WorkloadTensor(distinct=True) for key, one in workload.inputs.items() if one.distinct}
    inputs |= {
        key: WorkloadTensor(storage=workload.inputs[key].storage)
        for key in operator.out_grads
        if key in workload.inputs
    }
    return Workload(dtype=dtype, inputs=inputs, attributes=without_lengths(operator, workload.attributes))


def with_files(
    operator: Operator, name: str, stated: Workload, files: Mapping[str, DataFile], like: Plan | None = None
) -> Task:
    """A file keeps its own storage type, unless `stated` gives another or the operator would refuse it."""
    refusal = None
    for inputs in _readings(operator, stated, files, like):
        try:
            workload = completed(operator, stated.model_copy(update={"inputs": stated.inputs | inputs}), like)
        except OperatorError as error:
            refusal = refusal or error
            continue
        data = {key: _converted(file, workload.inputs[key]) for key, file in files.items()}
        stored = {
            key: workload.inputs[key].model_copy(update={"stored": len(tensor.data)})
            for key, tensor in data.items()
            if is_sparse(tensor)
        }
        task = Task(operator, name, workload.model_copy(update={"inputs": workload.inputs | stored}), data)
        if not (
            short := [key for key in row_demands(task.plan) if task.values(key) < task.plan.names[key].size]
        ):
            return task
        refusal = refusal or OperatorError(f"a row_sparse {short[0]} must store every row")
    assert refusal is not None
    raise refusal


def _readings(
    operator: Operator, stated: Workload, files: Mapping[str, DataFile], like: Plan | None
) -> Iterator[dict[str, WorkloadTensor]]:
    options = []
    for key, file in files.items():
        wanted, own, shape = (
            stated.inputs.get(key, WorkloadTensor()),
            storage_of(file.tensor),
            file.tensor.shape,
        )
        if wanted.shape not in (None, shape):
            raise InputError(
                f"{file.path}: its shape is {list(shape)}, but the workload says {list(wanted.shape or ())}"
            )
        if problem := shape_defect(wanted.storage, shape, wanted.block):
            raise InputError(f"{file.path}: {problem}")
        tried = () if like else dict.fromkeys([*ANY[::-1], *operator.storage_types])
        others = [stype for stype in tried if stype != own and not shape_defect(stype, shape)]
        stypes: list[Any] = [wanted.storage] if "storage" in wanted.model_fields_set else [own, *others]
        stored = len(file.tensor.data) if is_sparse(file.tensor) else None
        dtype = wanted.dtype or dtype_for(operator, key, stated.dtype)
        options.append(
            [
                WorkloadTensor(
                    shape=shape,
                    storage=stype,
                    block=wanted.block,
                    dtype=dtype,
                    stored=stored if stype == own else None,
                )
                for stype in stypes
            ]
        )
    return (dict(zip(files, choice, strict=True)) for choice in product(*options))


def _converted(file: DataFile, wanted: WorkloadTensor) -> Tensor:
    tensor = with_values(file.tensor, _cast(file, str(wanted.dtype)))
    if storage_of(tensor) == wanted.storage:
        return tensor
    block = block_for(wanted.storage, wanted.block)
    if is_sparse(tensor) and wanted.storage != "dense" and tensor.is_matrix:
        extent = CONTAINERS[wanted.storage].extent(tensor.shape, block)
        # At worst each value gets an entry of its own, and no more than the rows that hold one fill up.
        filled = len(np.unique(tensor.places()[0])) * extent[0] * tensor.shape[1]
        most = min(tensor.data.size * math.prod(extent), filled)
        require_memory(f"{file.path} as {wanted.storage}", 2 * most * tensor.data.itemsize)
        return with_storage(tensor, wanted.storage, block)
    require_memory(f"{file.path} as dense", 2 * math.prod(tensor.shape) * values_of(tensor).itemsize)
    return from_dense(to_dense(tensor), wanted.storage, block)


def _cast(file: DataFile, dtype: str) -> Tensor:
    """Convert a file's values. They may round, but may not overflow, or change on becoming integers."""
    values = values_of(file.tensor)
    converted = cast(values, dtype)
    lost = np.isfinite(values) & ~np.isfinite(converted) if is_float(dtype) else converted != values
    if lost.any():
        raise InputError(f"{file.path}: {dtype} cannot hold its value {values[lost][0]}")
    return converted


def own_dtype(operator: Operator, files: Mapping[str, DataFile]) -> str:
    """The dtype of a binary file's values. A text file has none, and gets the operator's first."""
    described = operator.spec.inputs
    for key, file in files.items():
        if (
            file.is_typed
            and (key not in described or described[key].dtype == "T")
            and file.tensor.dtype.name in operator.dtypes
        ):
            return str(file.tensor.dtype.name)
    return operator.dtypes[0]
