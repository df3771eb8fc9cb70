"""The command `judge`."""

import json
from pathlib import Path
from typing import Any

import click

from opconform.cli import options
from opconform.errors import InputError


@click.command()
@click.argument("op")
@click.argument("candidates", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@options.kind_of_call
@options.own_workloads
@options.profile
@options.precision
@options.seed
@options.baseline
@click.option("--no-timing", is_flag=True, help="Only check.")
@options.scale
@options.limits
def judge(
    op: str,
    candidates: tuple[Path, ...],
    baseline: str,
    no_timing: bool,
    workload_files: tuple[Path, ...],
    **given: Any,
) -> int:
    """Judge backend files for one operator, and print one line of JSON for each.

    A directory stands for the .py files in it.
    """
    from opconform.candidates.judge import CandidateJudge
    from opconform.results.model import FAILING

    files = [file for path in candidates for file in (sorted(path.glob("*.py")) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"{candidates[0]}: holds no .py file")
    verdicts = set()
    with CandidateJudge(
        op, baseline=None if no_timing else baseline, workloads=workload_files, **given
    ) as bench:
        for file in files:
            line = bench.judge(file)
            verdicts.add(line["verdict"])
            click.echo(json.dumps(line))
    return 1 if verdicts & set(FAILING) else 0 if verdicts == {"pass"} else 3
