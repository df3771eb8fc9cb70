"""The commands `new`, `schema` and `export`."""

import shlex
from pathlib import Path
from typing import Any

import click

from opconform.cli import options
from opconform.errors import InputError


@click.group()
def new() -> None:
    """Write a backend or an operator to start from."""


@new.command("backend")
@click.argument("name")
@click.option("--op", "ops", multiple=True, required=True, metavar="OP", help="May be repeated.")
@options.specs
def new_backend(name: str, ops: tuple[str, ...]) -> None:
    """Write NAME.py, with a kernel for each storage rule of the operators."""
    from opconform.authoring.scaffolds import backend_files, write_new
    from opconform.spec.catalog import catalog
    from opconform.spec.sources import as_options

    path = Path(name.removesuffix(".py") + ".py")
    if path.name.startswith((".", "-")) or path.stem in ("opconform", "numpy"):
        raise InputError(f"a backend cannot be called '{name}'")
    command = shlex.join(["opconform", "run", *ops, "--backend", str(path), *as_options()])
    write_new(backend_files(path, catalog().select(ops), command))
    click.echo(f"Wrote {path}. Put your code in it, then run:\n  {command}")


@new.command("op")
@click.argument("name")
@click.option(
    "--specs",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where to write it.  [default: the first in the settings, or else operators]",
)
def new_operator(name: str, directory: Path | None) -> None:
    """Write the spec and the reference function of a small operator."""
    from opconform.authoring.scaffolds import operator_files, write_new
    from opconform.spec.catalog import load_catalog
    from opconform.spec.settings import settings
    from opconform.spec.sources import SHIPPED

    configured = [settings().path(text) for text in settings().specs]
    directory = directory or next(iter(configured), Path("operators"))
    files = operator_files(name, directory, load_catalog([SHIPPED]))
    write_new(files)
    specs = [] if directory in configured else ["--specs", str(directory)]
    command = shlex.join(["opconform", "new", "backend", f"{name}_kernels", "--op", name, *specs])
    click.echo(f"Wrote {', '.join(map(str, files))}. Describe your operator there, then run:\n  {command}")


@click.command()
def schema() -> None:
    """Print the JSON Schema of a spec file."""
    from opconform.spec.json_schema import schema_text

    click.echo(schema_text(), nl=False)


@click.command()
@options.choice_of_cases
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same cases.")
@click.option(
    "--profile", type=click.Choice(["quick", "default", "thorough"]), default="quick", show_default=True
)
@click.option(
    "--max-values",
    type=click.IntRange(1, 1 << 20),
    default=1000,
    show_default=True,
    help="Leave out cases with a longer array.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=options.REPORTS / "cases",
    show_default=True,
    help="The directory, which gets one OP.jsonl for each operator.",
)
def export(seed: int, profile: str, max_values: int, out: Path, **given: Any) -> None:
    """Write cases with their expected results and bounds, for an implementation in any language."""
    from opconform.authoring.exporting import Export
    from opconform.cases.profile import PROFILES
    from opconform.files import require_writable
    from opconform.report.text import counted
    from opconform.runs.selection import Selection

    selection = Selection(given["ops"], given["tags"], given["dtypes"], given["storage"], given["directions"])
    selection.paths()
    require_writable(out / "cases.jsonl")
    path = None
    for path, count in Export(selection, PROFILES[profile], seed, max_values).write(out):
        click.echo(f"{path}: {counted(count, 'case')}")
    if path is None:
        raise InputError("the selection has no case of a native rule; `opconform show OP` lists the rules")
