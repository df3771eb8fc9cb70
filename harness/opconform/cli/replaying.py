"""What `replay` does."""

from collections.abc import Sequence
from pathlib import Path

from opconform.cases.case_file import read_cases
from opconform.check.backends import UnloadedBackend, load_backends
from opconform.report.terminal import new_console, print_failure, say
from opconform.runs.replay import replay
from opconform.spec.catalog import catalog
from opconform.worker.process import Limits


def replay_files(files: Sequence[Path], backends: Sequence[str], limits: Limits, precision: str) -> int:
    console, outcomes = new_console(), set()
    cases = [case for path in files for case in read_cases(path, catalog())]
    for backend in load_backends(backends, limits, precision=precision):
        if isinstance(backend, UnloadedBackend):
            say(
                console,
                (backend.failure.status.upper(), "bold red"),
                f"  {backend.name}: {backend.failure.reason}",
            )
            outcomes.add(3 if backend.failure.status == "unavailable" else 1)
            continue
        for case, verdict, failure in replay(backend, cases, limits):
            if failure:
                print_failure(console, failure)
            else:
                word = ("PASS", "green") if verdict.status == "pass" else ("NOT RUN", "yellow")
                note = "emulated" if backend.description.emulated else ""
                title = [
                    backend.name,
                    case.plan.signature,
                    case.plan.dtype,
                    case.request_text(),
                    verdict.message,
                    note,
                ]
                say(console, word, "  " + " · ".join(filter(None, title)))
            outcomes.add(1 if failure else 0 if verdict.status == "pass" else 3)
    return 1 if 1 in outcomes else max(outcomes)
