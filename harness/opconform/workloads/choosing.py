"""The tasks of a run: the specs' workloads, or else a user's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from opconform.errors import InputError, OperatorError, suggestion
from opconform.spec.operator import Operator
from opconform.workloads.data_file import DataFile, read_data
from opconform.workloads.task import Task
from opconform.workloads.user_data import around_files, own_dtype
from opconform.workloads.workload_file import input_names, read_workloads


@dataclass(frozen=True)
class UserWorkloads:
    """What `--workloads` and `--input` name."""

    files: tuple[Path, ...] = ()
    inputs: Mapping[str, Path] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.files or self.inputs)

    def tasks(self, operators: Sequence[Operator], dtypes: Sequence[str]) -> list[Task]:
        """Without a workload file, the inputs go to `operators`, in `dtypes` if there are any."""
        if not self.files:
            self._require_inputs_of(operators)
        data = {name: read_data(path) for name, path in self.inputs.items()}
        if not self.files:
            return _around(data, operators, dtypes)
        tasks = [task for path in self.files for task in read_workloads(path, data)]
        self._require_inputs_of([task.plan.operator for task in tasks])
        return tasks

    def _require_inputs_of(self, operators: Sequence[Operator]) -> None:
        known = list(dict.fromkeys(name for operator in operators for name in input_names(operator)))
        for name in self.inputs:
            if name not in known:
                raise InputError(f"no selected operator has an input '{name}'.{suggestion(name, known)}")


def spec_tasks(operators: Sequence[Operator]) -> list[Task]:
    return [
        Task(operator, name, workload)
        for operator in operators
        for name, workload in operator.direction.workloads.items()
    ]


def _around(data: Mapping[str, DataFile], operators: Sequence[Operator], dtypes: Sequence[str]) -> list[Task]:
    tasks = []
    for operator in operators:
        files = {name: file for name, file in data.items() if name in input_names(operator)}
        for dtype in (dtypes or [own_dtype(operator, files)]) if files else ():
            try:
                found = around_files(operator, files, dtype)
            except OperatorError as error:
                if operator.is_backward and operator.forward.name in (one.name for one in operators):
                    continue  # A forward pass may take what its backward pass does not.
                raise InputError(f"{', '.join(str(file.path) for file in files.values())}: {error}") from None
            tasks += [replace(task, name=task.name + f"/{dtype}" * (len(dtypes) > 1)) for task in found]
    return tasks
