"""Options that several commands share."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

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


backends = click.option(
    "--backend",
    "-b",
    "backends",
    multiple=True,
    default=["numba"],
    show_default=True,
    metavar="B",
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

selection = _together(
    click.argument("ops", nargs=-1, metavar="[OP]..."),
    backends,
    click.option("--tag", "tags", multiple=True, help="Only operators or workloads with this tag."),
    click.option("--dtype", "dtypes", multiple=True, type=click.Choice(DTYPES), help="Only this value type."),
    click.option(
        "--storage",
        multiple=True,
        help="Only calls with an input of this sparse type, all-`dense` ones, or just `csr,dense`.",
    ),
    click.option("--direction", "directions", multiple=True, type=click.Choice(["forward", "backward"])),
    click.option(
        "--seed",
        type=int,
        default=lambda: secrets.randbelow(1_000_000),
        help="The same seed gives the same cases.  [default: random]",
    ),
    limits,
)

checking = _together(
    click.option(
        "--profile", type=click.Choice(["quick", "default", "thorough"]), default="default", show_default=True
    ),
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 1024),
        help="Processes that check at once.  [default: all cores]",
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

timing = _together(
    click.option("--workload", "workloads", multiple=True, help="Only workloads of this name."),
    click.option(
        "--baseline",
        default="reference",
        show_default=True,
        metavar="B",
        help="The backend that speed-ups are against.",
    ),
    click.option(
        "--rounds",
        type=click.IntRange(2, 10_000),
        default=5,
        show_default=True,
        help="Timed calls for each backend and workload.",
    ),
    click.option(
        "--scale",
        type=click.FloatRange(0.001, 64),
        default=1.0,
        help="Make the workloads about this many times larger.",
    ),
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
