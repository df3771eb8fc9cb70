"""The directory of saved failures."""

import shlex
from collections.abc import Callable
from itertools import count
from pathlib import Path

from opconform.cases.case import Case
from opconform.cases.case_file import case_line, read_cases
from opconform.errors import InputError
from opconform.files import safe_name, write_atomically
from opconform.results.model import Failure
from opconform.spec.catalog import catalog
from opconform.spec.operator import Operator
from opconform.spec.sources import as_options

_MOST_CHARACTERS_IN_RESULTS = 50_000


def save(failure: Failure, directory: Path, backend_argument: str) -> None:
    """Write the case and its snippet, and tell the failure where they are. No earlier file is replaced."""
    if failure.case is None:
        return
    line = case_line(failure.case)
    paths = (
        directory / f"{safe_name(failure.backend)}-{safe_name(failure.op)}-{number}.jsonl"
        for number in count(1)
    )
    path = next(path for path in paths if not path.exists() or path.read_bytes() == line.encode())
    write_atomically(path, line)
    if failure.snippet:
        write_atomically(path.with_suffix(".py"), failure.snippet)
    failure.file = str(path)
    precision = [] if failure.precision == "strict" else ["--precision", failure.precision]
    failure.replay = shlex.join(
        ["opconform", "replay", str(path), "--backend", backend_argument, *as_options(), *precision]
    )
    if len(line) > _MOST_CHARACTERS_IN_RESULTS:
        failure.case = None


def saved_cases(
    directory: Path, backend: str, operator: Operator, leave_out: Callable[[str], None]
) -> list[Case]:
    cases = []
    for path in sorted(directory.glob(f"{safe_name(backend)}-{safe_name(operator.name)}-*.jsonl")):
        try:
            cases += read_cases(path, catalog())
        except InputError as error:
            leave_out(f"A saved failure did not run; mend or delete it: {error}")
    return cases
