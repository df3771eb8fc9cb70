"""What `list` prints."""

from opconform.backend.discovery import installed
from opconform.backend.process import Limits, Worker


def list_everything() -> None:
    with Worker(Limits()) as worker:
        # The worker starts up while this process imports the spec libraries and reads the specs.
        worker.start()
        from opconform.report.terminal import new_console, print_table
        from opconform.spec.catalog import catalog

        specs = catalog().specs.values()
        failures = {name: worker.probe(source) for name, source in installed().items()}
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
