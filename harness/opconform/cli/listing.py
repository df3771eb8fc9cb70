"""What `list` prints."""

from opconform.backend.description import LoadFailure
from opconform.backend.discovery import Source
from opconform.worker.process import Limits, Worker


def list_everything() -> None:
    with Worker(Source("", ""), Limits()) as worker:
        # The worker starts up while this process imports the spec libraries and reads the specs.
        worker.start()
        from opconform.backend.locating import named_backends
        from opconform.report.terminal import new_console, print_table
        from opconform.spec.catalog import catalog

        specs = catalog().specs.values()
        failures = {name: _probe(source, worker) for name, source in named_backends().items()}
    console = new_console()
    rows = (
        [spec.name, "yes" if spec.backward else "no", ", ".join(spec.tags), spec.summary] for spec in specs
    )
    print_table(console, ["operator", "backward", "tags", "summary"], rows)
    console.print()
    states = (
        [name, "unavailable" if failure else "available", failure.reason if failure else ""]
        for name, failure in failures.items()
    )
    print_table(console, ["backend", "status", ""], states)


def _probe(source: Source, shared: Worker) -> LoadFailure | None:
    if not (source.python or source.environment):
        return shared.probe(source)
    with Worker(source, Limits()) as own:
        return own.probe(source)
