"""The command `judge`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from opconform.cli import options
from opconform.errors import InputError
from opconform.files import require_output, write_atomically


@click.command()
@click.argument("op", metavar="OP|PROBLEM.py")
@click.argument("candidates", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@options.kind_of_call
@options.own_workloads
@options.profile
@options.precision
@click.option("--atol", default=0.0, help="An absolute error that is allowed on top of the derived one.")
@click.option("--rtol", default=0.0, help="The same, as a share of each expected value.")
@options.seed
@options.baseline
@click.option("--no-timing", is_flag=True, help="Only check.")
@options.scale
@click.option(
    "--max-elements",
    type=click.IntRange(1),
    metavar="N",
    help="Lower the sizes at the top of a problem's file, until its inputs and parameters together, and each "
    "tensor that it computes, have at most N elements.",
)
@click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    help="Where a problem's tensors lie.  [default: a GPU if there is one]",
)
@options.limits
@click.option("--html", type=options.FILE, help="Also write a page that ranks the candidates.")
def judge(
    op: str,
    candidates: tuple[Path, ...],
    baseline: str,
    no_timing: bool,
    workload_files: tuple[Path, ...],
    html: Path | None,
    **given: Any,
) -> int:
    """Judge candidates for one operator or one problem, and print one line of JSON for each.

    An operator's candidate is a backend file. A problem is a file in KernelBench's form, with `Model` and
    `get_inputs`, and its candidate defines `ModelNew`. A plain function is a candidate for either.
    A directory stands for the .py files in it.
    """
    from opconform.candidates.judge import CandidateJudge
    from opconform.results.model import FAILING

    def files_in(directory: Path) -> list[Path]:
        return [file for file in sorted(directory.glob("*.py")) if file.resolve() != Path(op).resolve()]

    files = [file for path in candidates for file in (files_in(path) if path.is_dir() else [path])]
    # A problem's own default follows its model.
    if click.get_current_context().get_parameter_source("precision") == click.core.ParameterSource.DEFAULT:
        given["precision"] = None
    if not files:
        raise InputError(f"{candidates[0]}: holds no .py file")
    if html:
        require_output(html, ".html")
    lines, stdout = [], sys.stdout
    # A problem's code runs in this process, and what it prints must not come between the lines.
    with (
        redirect_stdout(sys.stderr),
        CandidateJudge(
            op, baseline=None if no_timing else baseline, workloads=workload_files, **given
        ) as bench,
    ):
        for file in files:
            lines.append(bench.judge(file))
            click.echo(json.dumps(lines[-1]), stdout)
    if html:
        from opconform.report.candidates import candidates_page

        write_atomically(html, candidates_page(op, lines, None if no_timing else baseline))
    verdicts = {line["verdict"] for line in lines}
    return 1 if verdicts & set(FAILING) else 0 if verdicts == {"pass"} else 3
