"""Which results of an unfinished run still hold, so that `--resume` need not find them again."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from opconform.check.backends import LoadedBackend, UnloadedBackend
from opconform.errors import InputError
from opconform.results.model import Results
from opconform.spec.operator import Operator
from opconform.spec.sources import spec_directories
from opconform.tensors.containers import arrays_of
from opconform.workloads.task import Task


def digests_of(
    options: Mapping[str, object],
    backends: Sequence[LoadedBackend | UnloadedBackend],
    known: Path | None,
    workloads: Sequence[Task],
    operators: Sequence[Operator],
) -> dict[str, str]:
    """A digest of each thing that verdicts depend on. `options` are keyed as a user knows them."""
    digests = {name: _digest([repr(value).encode()]) for name, value in options.items()}
    beside = [path.read_bytes() for folder in spec_directories() for path in sorted(folder.glob("*.py"))]
    specs = [(one.template or one.complete.spec).model_dump_json().encode() for one in operators]
    digests["--specs"] = _digest([*specs, *beside])
    digests["--workloads"] = _digest(part for task in workloads for part in _contents(task))
    for one in (one for one in backends if isinstance(one, LoadedBackend)):
        listed = [Path(path) for path in [known or one.description.known_failures] if path]
        code = f"{one.description.code} {one.description.versions} {one.source.environment}"
        digests[_key(one.name)] = _digest([code.encode(), *(p.read_bytes() for p in listed if p.is_file())])
    return digests


def _contents(task: Task) -> Iterable[bytes]:
    yield f"{task.title} {task.workload!r}".encode()
    yield from (array.tobytes() for tensor in task.data.values() for array in arrays_of(tensor))


def _digest(parts: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part)
    return whole.hexdigest()[:8]


def _key(backend: str) -> str:
    return f"backend {backend}"


def still_valid(
    earlier: Results, command: str, digests: Mapping[str, str], warn: Callable[[str], None]
) -> Results:
    """What one command of an earlier run found, less the rows of the backends that have changed since."""
    run = next((run for run in earlier.runs if run.command == command), None)
    if run is None:
        return Results()
    if not run.digests:
        raise InputError("--resume: the results file does not say which options and code it came from")
    options = [name for name in digests if not name.startswith(_key(""))]
    if other := [name for name in options if run.digests.get(name) != digests[name]]:
        raise InputError(
            f"--resume: the results file is from a run with another {' and '.join(other)}. "
            "Give the same options, or leave out --resume to start again"
        )
    names = list(dict.fromkeys(row.backend for row in earlier.rows()))
    changed = [name for name in names if run.digests.get(_key(name)) != digests.get(_key(name))]
    for name in changed:
        warn(f"{name} or its known failures have changed since the earlier run, so it starts again.")
    return Results(
        runs=[run],
        checks=[check for check in earlier.checks if check.dtype and check.backend not in changed],
        failures=earlier.failures,
        # The backends of a workload are timed in the same rounds, so none is kept without the others.
        benchmarks=[] if changed else earlier.benchmarks,
    )
