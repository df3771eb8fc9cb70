"""The command `report`."""

from pathlib import Path

import click

from opconform.cli import options


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE, metavar="FILE...")
@options.out_directory
@click.option("--merged", type=options.FILE, help="Also write the merged results to this file.")
def report(files: tuple[Path, ...], out: Path, merged: Path | None) -> None:
    """Write results files as one page of HTML, DIR/index.html."""
    from opconform.results.storage import merge, read_results, write_results

    results = merge([read_results(path) for path in files])
    if merged:
        write_results(results, merged)
    from opconform.report.html import write_report

    click.echo(f"Report: {write_report(results, out).resolve()}")
