"""The command `report`, and the summaries that other commands write too."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from opconform.cli import options
from opconform.errors import InputError
from opconform.files import require_output, write_atomically

if TYPE_CHECKING:
    from opconform.report.history import Changes
    from opconform.results.model import Results


@dataclass(frozen=True)
class Summaries:
    junit: Path | None
    markdown: Path | None

    def require_room(self, *others: Path) -> None:
        """Before the work. `others` are the command's other files, which must not be written over."""
        taken = [path.resolve() for path in others]
        for path, suffix in ((self.junit, ".xml"), (self.markdown, ".md")):
            if path is None:
                continue
            if path.resolve() in taken and (path.is_file() or not path.exists()):
                raise InputError(f"{path}: this command uses that file for something else")
            require_output(path, suffix)
            taken.append(path.resolve())

    def write(self, results: "Results", changes: "Changes | None" = None, strict: bool = False) -> None:
        """`changes` are given for files that were read, and not for the run that has just ended."""
        if self.junit:
            from opconform.report.junit import junit_xml

            write_atomically(self.junit, junit_xml(results, strict, is_one_run=changes is None))
        if self.markdown:
            from opconform.report.history import NO_CHANGES
            from opconform.report.markdown import markdown_summary

            write_atomically(self.markdown, markdown_summary(results, changes or NO_CHANGES, strict))


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE, metavar="FILE...")
@options.out_directory
@click.option("--merged", type=options.FILE, help="Also write the merged results to this file.")
@options.summaries
def report(
    files: tuple[Path, ...], out: Path, merged: Path | None, junit: Path | None, markdown: Path | None
) -> int:
    """Write results files as pages of HTML, from DIR/index.html. Several files also show what changed.

    It exits 3 if the results are incomplete or leave something unchecked, and otherwise 0, whatever failed.
    """
    from opconform.report.history import combine
    from opconform.report.html import write_report
    from opconform.report.summary import gaps, verdict
    from opconform.report.text import printable
    from opconform.results.storage import read_results, write_results

    summaries = Summaries(junit, markdown)
    summaries.require_room(*files, out / "index.html", *filter(None, [merged]))
    if merged:
        require_output(merged, ".json")
    results, changes = combine([read_results(path) for path in files])
    if merged:
        write_results(results, merged)
    summaries.write(results, changes)
    page = write_report(results, out, changes)
    for line in (f"{verdict(results).label}.", *gaps(results), f"Report: {page.resolve()}"):
        click.echo(printable(line))
    return 3 if gaps(results) else 0
