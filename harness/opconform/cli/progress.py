"""A progress bar on a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from opconform.report.terminal import new_console, say
from opconform.report.text import printable
from opconform.runs.check_run import Listener

_LOG_EVERY_S = 10


@contextmanager
def progress(verb: str) -> Iterator[Listener]:
    console = new_console(stderr=True)

    def warn(message: str) -> None:
        say(console, ("Warning", "yellow"), f": {message}")

    if not sys.stderr.isatty():
        logged = [time.monotonic()]

        def log(done: int, total: int, label: str) -> None:
            if time.monotonic() > logged[0] + _LOG_EVERY_S:
                logged[0] = time.monotonic()
                say(console, f"{verb} {done}/{total}  {label}")

        yield Listener(log, warn)
        return
    columns = (
        TextColumn(verb),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    # No refresh thread: runners are forked meanwhile, and a benchmark wants the cores to itself.
    with Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=None)
        yield Listener(
            lambda done, total, label: bar.update(
                task, completed=done, total=total, description=printable(label), refresh=True
            ),
            warn,
        )
