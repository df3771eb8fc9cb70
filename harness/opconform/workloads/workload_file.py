"""A user's file of workloads."""

from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from opconform.errors import InputError, OperatorError, suggestion
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator
from opconform.spec.schema import Dtypes, Workload, WorkloadTensor
from opconform.spec.validation import Section, validated
from opconform.spec.yaml_file import Document, Key, read_yaml
from opconform.tensors.containers import shape_defect
from opconform.workloads.data_file import DataFile, read_data
from opconform.workloads.task import Task, places_of
from opconform.workloads.user_data import own_dtype, with_files

FORMAT = 1
LIMIT_MIB = 1


class _Tensor(WorkloadTensor):
    file: str | None = None


class _Entry(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    op: str
    name: str | None = None
    tags: tuple[str, ...] = ()
    dtype: Dtypes | None = None
    inputs: dict[str, _Tensor] = Field(default_factory=dict)
    attributes: dict[str, Any] = Field(default_factory=dict)


class _File(Section):
    format: int = FORMAT
    workloads: tuple[_Entry, ...] = Field(min_length=1)


def read_workloads(path: Path, files: dict[str, DataFile]) -> list[Task]:
    """`files` replace the inputs of their names."""
    document = read_yaml(path, LIMIT_MIB)
    tasks: dict[tuple[str, str], Task] = {}
    for number, entry in enumerate(validated(_File, document, FORMAT).workloads):
        key = "workloads", number
        for task in _tasks(
            entry, entry.name or f"{path.stem}-{number + 1}", path.parent, files, document, key
        ):
            if tasks.setdefault((task.operator.name, task.name), task) is not task:
                raise document.error(
                    (*key, "name"), f"{task.operator.name} has another workload called '{task.name}'"
                )
    return list(tasks.values())


def _tasks(
    entry: _Entry, name: str, directory: Path, given: dict[str, DataFile], document: Document, key: Key
) -> list[Task]:
    place: Key = ("op",)
    try:
        operator = catalog().operator(entry.op)
        names = input_names(operator.taking(set(entry.inputs) - set(operator.out_grads)))
        files = {one: file for one, file in given.items() if one in names}
        for one, tensor in entry.inputs.items():
            place = "inputs", one
            if one not in names:
                raise InputError(f"{operator.name} has no input '{one}'.{suggestion(one, names)}")
            if tensor.stored is not None and tensor.density is not None:
                raise InputError("give `stored` or `density`, not both")
            if tensor.values and tensor.file:
                raise InputError("give `values` or `file`, not both")
            if tensor.shape is not None and (
                problem := shape_defect(tensor.storage, tensor.shape, tensor.block)
            ):
                raise InputError(problem)
            if tensor.file and one not in files:
                files[one] = read_data(directory / Path(tensor.file).expanduser())
        place = ()
        dtypes = entry.dtype or (own_dtype(operator, files),)
        return [
            _task(entry, operator, name + f"/{dtype}" * (len(dtypes) > 1), dtype, files) for dtype in dtypes
        ]
    except (InputError, OperatorError) as error:
        raise document.error((*key, *place), str(error)) from None


def _task(entry: _Entry, operator: Operator, name: str, dtype: str, files: dict[str, DataFile]) -> Task:
    inputs: dict[str, WorkloadTensor] = dict(entry.inputs)
    stated = Workload(tags=entry.tags, dtype=dtype, inputs=inputs, attributes=entry.attributes)
    task = with_files(operator, name, stated, files)
    if all(task.wanted(one).values for one in task.plan.operator.given):
        raise InputError("leave one input without `values`, so that each timed call has another result")
    for one, tensor in entry.inputs.items():
        if (tensor.stored or 0) > (places := places_of(task.plan.names[one])):
            raise InputError(f"{one} cannot store {tensor.stored:,}: it has {places:,} places")
    return task


def input_names(operator: Operator) -> list[str]:
    return list(dict.fromkeys(name for one in (operator, *operator.checked_variants()) for name in one.given))
