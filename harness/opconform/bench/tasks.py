"""Which workloads a benchmark times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from opconform.errors import InputError, suggestion
from opconform.runs.selection import Selection
from opconform.spec.schema import Pattern
from opconform.workloads.choosing import spec_tasks
from opconform.workloads.task import Task
from opconform.workloads.varying import scaled, swept, with_pattern


@dataclass(frozen=True)
class Variation:
    """What the options do to the workloads."""

    names: tuple[str, ...] = ()
    scale: float = 1.0
    patterns: tuple[Pattern, ...] = ()
    sweeps: tuple[Literal["size", "density"], ...] = ()


def select_tasks(selection: Selection, variation: Variation, own: Sequence[Task] = ()) -> list[Task]:
    """A user's `own` tasks take the place of the specs'."""
    tasks = list(own) or spec_tasks(selection.operators())
    known = sorted({name for task in tasks for name in _names(task)})
    for name in variation.names:
        if name not in known:
            hint = " A file keeps only the workloads that fit its shape and storage type." * any(
                task.data for task in own
            )
            raise InputError(f"unknown workload '{name}'.{hint}{suggestion(name, known)}")
    tasks = [
        scaled(task, variation.scale)
        for task in tasks
        if _names(task).intersection(variation.names or known) and selection.has_task(task)
    ]
    if variation.patterns:
        varied = (with_pattern(task, pattern) for task in tasks for pattern in variation.patterns)
        tasks = list({task.title: task for task in varied}.values())
    if variation.sweeps:
        return [point for task in tasks for over in variation.sweeps for point in swept(task, over)]
    return tasks


def _names(task: Task) -> set[str]:
    """A workload that was fitted to a file keeps answering to its own name."""
    return {task.name, task.name.partition(":")[0] if task.data else task.name}
