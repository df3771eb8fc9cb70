"""The commands. Each imports what it needs when it runs, so that the light ones start fast."""

import io
import signal
import sys
from pathlib import Path
from typing import Any

import click

from opconform.cli import authoring, capturing, completion, judging, options, reporting
from opconform.errors import InputError, suggestion


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        # These end a run as Ctrl-C does, unless they are ignored, as under nohup.
        previous = {
            number: signal.signal(number, signal.default_int_handler)
            for number in (signal.SIGTERM, signal.SIGHUP)
            if signal.getsignal(number) != signal.SIG_IGN
        }
        try:
            context.exit(super().invoke(context) or 0)
        except InputError as error:
            from opconform.report.text import printable

            click.echo(f"Error: {printable(error)}", err=True)
            context.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            context.exit(3)
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="opconform")
@click.pass_context
def main(context: click.Context) -> None:
    """Is a tensor kernel right, and how fast is it?

    Exit status: 2 for bad usage or input; 1 for any fail, crash or timeout; 3 if a named backend is
    unavailable, a named backend or operator had nothing checked, or the run is incomplete; else 0.
    """
    command = main.commands[str(context.invoked_subcommand)]
    if any(parameter.name in ("backends", "timeout") for parameter in command.params):
        from opconform.spec.settings import settings

        context.default_map = {str(command.name): settings().option_defaults()}


@main.command()
@options.backends
@options.selection
@options.checking
@options.shard
@options.scheduler
@options.out_file("check.json")
@options.resume
@options.summaries
def check(out: Path, **given: Any) -> int:
    """Check backends against the specs. An operator includes its backward pass."""
    from opconform.cli.running import Command

    command = Command(given, out)
    command.check()
    return command.finish()


@main.command()
@options.backends
@options.selection
@options.baseline
@options.timing
@options.shard
@options.out_file("bench.json")
@options.resume
@options.summaries
def bench(out: Path, **given: Any) -> int:
    """Time the specs' workloads, and judge what the timed calls return."""
    from opconform.cli.running import Command

    command = Command(given, out)
    command.bench(command.tasks(must_match=True))
    return command.finish()


@main.command()
@options.backends
@options.selection
@options.checking
@options.baseline
@options.timing
@options.out_directory
@options.resume
@options.summaries
def run(out: Path, **given: Any) -> int:
    """Check, time and report. With no operator or tag, it covers the tag `core`."""
    from opconform.cli.running import Command

    if not (given["ops"] or given["tags"] or given["workload_files"]):
        given["tags"] = ("core",)
    command = Command(given, out / "results.json")
    tasks = command.tasks(must_match=False)
    command.check(is_last=False)
    if command.results.complete:
        command.bench(tasks)
    status = command.finish()
    from opconform.report.html import write_report

    click.echo(f"Report: {write_report(command.results, out).resolve()}")
    return status


@main.command()
@click.argument("old")
@click.argument("new")
@options.selection
@click.option(
    "--threshold",
    type=click.FloatRange(0, 10_000),
    default=10,
    show_default=True,
    metavar="PERCENT",
    help="A smaller slowdown is no regression.",
)
@click.option("--only", type=click.Choice(["check", "bench"]), help="Compare only verdicts, or only speed.")
@options.checking
@options.timing
@options.out_file("compare.json")
def compare(old: str, new: str, threshold: float, only: str | None, out: Path, **given: Any) -> int:
    """What did a change break or slow? OLD and NEW are two results files, or two backends to run now.

    It exits 1 on a new failure, a different failure, lost coverage or a slowdown.
    """
    from opconform.cli.comparing import run_comparison

    return run_comparison(old, new, threshold / 100, only, out, given)


main.add_command(judging.judge)
main.add_command(capturing.capture)
main.add_command(reporting.report)
main.add_command(authoring.new)
main.add_command(authoring.schema)
main.add_command(authoring.export)


@main.command("list")
@click.argument("ops", nargs=-1, metavar="[PATTERN]...", shell_complete=completion.operators)
@click.option(
    "--tag", "tags", multiple=True, shell_complete=completion.tags, help="Only operators with this tag."
)
@options.specs
def list_(ops: tuple[str, ...], tags: tuple[str, ...]) -> None:
    """List the operators and the installed backends, or the operators that match, such as 'onnx:Reduce*'."""
    from opconform.cli.listing import list_everything, list_matching

    if ops or tags:
        list_matching(ops, tags)
    else:
        list_everything()


@main.command()
@click.argument("op", shell_complete=completion.operators)
@options.specs
def show(op: str) -> None:
    """Show an operator's rules, and the signature of its kernels."""
    from opconform.cli import showing

    showing.show(op)


@main.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE, metavar="FILE...")
@options.backends
@options.precision
@options.limits
@options.specs
def replay(
    files: tuple[Path, ...],
    backends: tuple[str, ...],
    precision: str,
    timeout: float,
    memory_limit: int | None,
) -> int:
    """Run saved cases again."""
    from opconform.cli.replaying import replay_files
    from opconform.worker.process import Limits

    return replay_files(files, backends, Limits(timeout, memory_limit or Limits.memory_mib), precision)


@main.command()
@click.argument("results_file", type=options.FILE, metavar="RESULTS")
@click.option("--backend", "-b", metavar="NAME", help="Whose failures, if several backends failed.")
@click.option(
    "--out",
    type=options.FILE,
    help="The file to add to.  [default: the backend's own]",
)
@options.specs
def known(results_file: Path, backend: str | None, out: Path | None) -> None:
    """Draft known failures from a results file. Entries that are already there stay."""
    from opconform.backend.locating import known_failures_of
    from opconform.known.drafting import draft_known
    from opconform.results.storage import read_results

    results = read_results(results_file)
    sources = {entry.name: entry.source for entry in results.backends}
    failing = sorted({failure.backend for failure in results.failures if failure.op})
    if backend is None and len(failing) != 1:
        raise InputError(
            f"choose a --backend from {', '.join(failing)}" if failing else f"{results_file}: no case failed"
        )
    name = next((name for name, source in sources.items() if backend == source), backend or failing[0])
    if name not in failing:
        raise InputError(f"{results_file}: no case failed on '{name}'.{suggestion(name, failing)}")
    if (out := out or known_failures_of(sources.get(name, name))) is None:
        raise InputError(f"give --out: {name} is not a backend file, so there is no place beside it")
    added = draft_known([failure for failure in results.failures if failure.backend == name], out)
    click.echo(
        f"Added {len(added)} to {out}. Give each its reason, and keep its `when` as narrow as the fault."
    )
    for op in dict.fromkeys(entry["op"] for entry in added if "when" not in entry):
        click.echo(f"Warning: {op} has no `when`, so its entry excuses every failure of its kind.")
