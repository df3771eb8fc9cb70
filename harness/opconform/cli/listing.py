"""What `list` prints."""

from typing import TYPE_CHECKING

from opconform.backend.description import LoadFailure
from opconform.backend.discovery import Source
from opconform.errors import InputError
from opconform.worker.process import Limits, Worker

if TYPE_CHECKING:
    from opconform.spec.schema import Spec

_HEADINGS = ["operator", "backward", "tags", "summary"]


def list_everything() -> None:
    with Worker(Source("", ""), Limits()) as worker:
        # The worker starts up while this process imports the spec libraries and reads the specs.
        worker.start()
        from opconform.backend.locating import named_backends
        from opconform.report.terminal import new_console, print_table, say
        from opconform.spec.catalog import catalog

        specs = catalog().specs.values()
        failures = {name: _probe(source, worker) for name, source in named_backends().items()}
    console = new_console()
    print_table(console, _HEADINGS, map(_row, specs))
    console.print()
    families: dict[str, list[str]] = {}
    for name in catalog().namespaced:
        families.setdefault(catalog().family_of(name), []).append(name)
    if families:
        print_table(
            console, ["family", "operators"], ([tag, " ".join(families[tag])] for tag in sorted(families))
        )
        say(console, f"`opconform list --tag {min(families)}` describes a family.")
        console.print()
    states = (
        [name, "unavailable" if failure else "available", failure.reason if failure else ""]
        for name, failure in failures.items()
    )
    print_table(console, ["backend", "status", ""], states)


def list_matching(patterns: tuple[str, ...], tags: tuple[str, ...]) -> None:
    from opconform.report.terminal import new_console, print_table
    from opconform.runs.selection import Selection, tags_of

    selection = Selection(patterns or ("*",), tags)
    specs = {op.spec.name: op.spec for op in selection.operators() if selection.has_tag(tags_of([op]))}
    if not specs:
        raise InputError("no operator has both such a name and such a tag")
    print_table(new_console(), _HEADINGS, map(_row, specs.values()))


def _row(spec: "Spec") -> list[str]:
    return [spec.name, "yes" if spec.backward else "no", ", ".join(spec.tags), spec.summary]


def _probe(source: Source, shared: Worker) -> LoadFailure | None:
    if not (source.python or source.environment):
        return shared.probe(source)
    with Worker(source, Limits()) as own:
        return own.probe(source)
