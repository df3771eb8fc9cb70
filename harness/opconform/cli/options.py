"""Options that several commands share."""

import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from opconform.cli import completion
from opconform.tensors.dtypes import DTYPES

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

REPORTS = Path("reports")
FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.FloatRange(0, 1e9, min_open=True)


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _named_files(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for name, _equals, path in (value.partition("=") for value in values):
        if not (name.isidentifier() and path):
            raise click.BadParameter("give the input's name and its file, as in lhs=A.mtx")
        if name in files:
            raise click.BadParameter(f"{name} is given twice; list several files in a --workloads file")
        files[name] = Path(path).expanduser()
    return files


def _shard(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    found = re.fullmatch(r"(\d{1,5})/(\d{1,5})", value.strip())
    if not (found and 1 <= int(found[1]) <= int(found[2]) <= 10_000):
        raise click.BadParameter("give I/N, with I from 1 to N and N at most 10,000, as in 2/4")
    return int(found[1]), int(found[2])


def _add_specs(_: click.Context, __: click.Parameter, directories: tuple[Path, ...]) -> None:
    if directories:
        from opconform.spec.sources import add_specs

        add_specs(*directories)


specs = click.option(
    "--specs",
    "spec_directories",
    multiple=True,
    type=click.Path(path_type=Path),
    callback=_add_specs,
    expose_value=False,
    metavar="DIR",
    help="A directory of your own operators. May be repeated.",
)
shard = click.option("--shard", metavar="I/N", callback=_shard, help="Do the I-th of N parts of the work.")
resume = click.option(
    "--resume", is_flag=True, help="Finish the run whose results file is there, and keep what it has found."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster.")

backends = click.option(
    "--backend",
    "-b",
    "backends",
    multiple=True,
    default=["numba"],
    show_default=True,
    metavar="B",
    shell_complete=completion.backends,
    help="A name from the settings, an installed name, a path.py or a module:attr. May be repeated.",
)

limits = _together(
    click.option(
        "--timeout",
        type=POSITIVE,
        default=10.0,
        show_default=True,
        metavar="SECONDS",
        help="For one small call. First calls and large ones get more, and compiling does not count.",
    ),
    click.option(
        "--memory-limit",
        type=click.IntRange(min=64),
        default=None,
        metavar="MIB",
        help="For one backend's process.  [default: 3072 for check; half the machine's memory for bench]",
    ),
)

kind_of_call = _together(
    specs,
    click.option(
        "--dtype", "dtypes", multiple=True, type=click.Choice(list(DTYPES)), help="Only this value type."
    ),
    click.option(
        "--storage",
        multiple=True,
        help="Only calls with an input of this sparse type, all-`dense` ones, or just `csr,dense`.",
    ),
    click.option("--direction", "directions", multiple=True, type=click.Choice(["forward", "backward"])),
)

seed = click.option(
    "--seed",
    type=int,
    default=lambda: secrets.randbelow(1_000_000),
    help="The same seed gives the same cases.  [default: random]",
)

own_workloads = _together(
    click.option(
        "--workloads",
        "workload_files",
        multiple=True,
        type=FILE,
        help="A YAML file of your own shapes, types and attributes.",
    ),
    click.option(
        "--input",
        "inputs",
        multiple=True,
        metavar="NAME=FILE",
        callback=_named_files,
        help="An input from a Matrix Market, .npy, .npz, .safetensors or .pt file; FILE:TENSOR picks one of "
        "several. The others are generated to fit.",
    ),
)

profile = click.option(
    "--profile", type=click.Choice(["quick", "default", "thorough"]), default="default", show_default=True
)

precision = click.option(
    "--precision",
    default="strict",
    show_default=True,
    metavar="POLICY",
    help="Where a kernel may round: strict, stepwise, tf32 or narrow-sums. Join several with +.",
)

scale = click.option(
    "--scale",
    type=click.FloatRange(0.001, 64),
    default=1.0,
    help="Make the workloads about this many times larger.",
)

choice_of_cases = _together(
    click.argument("ops", nargs=-1, metavar="[OP]...", shell_complete=completion.operators),
    click.option(
        "--tag",
        "tags",
        multiple=True,
        shell_complete=completion.tags,
        help="Only operators or workloads with this tag.",
    ),
    kind_of_call,
)

selection = _together(
    choice_of_cases,
    seed,
    own_workloads,
    precision,
    limits,
)

checking = _together(
    profile,
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 1024),
        help="Processes that check at once.  [default: all cores; on a GPU, what fits, up to 8]",
    ),
    click.option(
        "--time-budget",
        type=POSITIVE,
        metavar="SECONDS",
        help="Stop checking after this long. The run is then incomplete.",
    ),
    click.option("--fail-fast", is_flag=True, help="Stop at the first failure."),
    click.option(
        "--strict/--no-strict",
        help="Exit 1 on anything known, unsupported, declined or down to a convention, "
        "and on fallback for a native rule.",
    ),
    click.option(
        "--known",
        type=FILE,
        help="A known-failure file, in place of the backend's own.",
    ),
    click.option("--no-known", is_flag=True, help="Ignore known failures."),
    click.option(
        "--failures",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where failing cases are saved, and run from first.  [default: failures/ beside the results]",
    ),
)

baseline = click.option(
    "--baseline",
    default="reference",
    show_default=True,
    metavar="B",
    shell_complete=completion.backends,
    help="The backend that speed-ups are against: as for --backend, or the name of one of those.",
)

timing = _together(
    click.option("--workload", "workloads", multiple=True, help="Only workloads of this name."),
    click.option(
        "--rounds",
        type=click.IntRange(2, 10_000),
        help="Samples for each backend and workload.  [default: 12 to 60, more while a verdict is unclear]",
    ),
    click.option("--threads", type=click.IntRange(1), help="For every backend.  [default: all cores]"),
    click.option(
        "--pattern",
        "patterns",
        multiple=True,
        type=click.Choice(["uniform", "power-law", "banded"]),
        help="Where sparse inputs store their entries.",
    ),
    click.option(
        "--sweep",
        "sweeps",
        multiple=True,
        type=click.Choice(["size", "density"]),
        help="Time each workload along this, as sparse and as dense.",
    ),
    scale,
)

summaries = _together(
    click.option("--junit", type=FILE, help="Also write the verdicts to this file, as JUnit XML."),
    click.option("--markdown", type=FILE, help="Also write a summary to this file, in Markdown."),
)


def out_file(default: str) -> Decorator:
    return click.option(
        "--out", type=FILE, default=REPORTS / default, show_default=True, help="The results file."
    )


out_directory = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=REPORTS,
    show_default=True,
    help="The report's directory.",
)
