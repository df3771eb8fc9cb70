"""Results as lines for a terminal or a log."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from opconform.report.summary import incompleteness, strict_failure
from opconform.report.text import counted, declarations, failure_notes, failure_title, printable
from opconform.results.model import FAILING, BackendEntry, Check, Failure, Results
from opconform.results.outcome import lacks_native_kernel
from opconform.results.shards import did_its_share
from opconform.results.unchecked import unchecked

_STYLES = {"pass": "green", "known": "yellow", "unsupported": "dim", "unavailable": "yellow"} | dict.fromkeys(
    FAILING, "bold red"
)


def new_console(stderr: bool = False) -> Console:
    """It never reads markup, and never breaks a line, so that commands can be copied."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 160
    return console


def say(console: Console, *parts: str | tuple[str, str]) -> None:
    """Each part is text, or text and a style."""
    pieces = [(part, "") if isinstance(part, str) else part for part in parts]
    console.print(Text.assemble(*((printable(text), style) for text, style in pieces)))


def print_table(
    console: Console, headings: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = ()
) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for at, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="right" if at in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell), _STYLES.get(cell, "")) for cell in row))
    for line in console.render_lines(table, pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text)


def print_failure(console: Console, failure: Failure) -> None:
    say(console, (failure.status.upper(), "bold red"), "  ", (failure_title(failure), "bold"))
    say(console, "  " + failure.message.replace("\n", "\n  "))
    width = max((len(name) for name, _ in failure.tensors), default=0)
    for name, text in failure.tensors:
        say(console, f"    {name:<{width}}  {text}")
    for note in failure_notes(failure):
        say(console, f"  {note}")
    if failure.replay:
        say(console, "  ", (failure.replay, "cyan"))
    console.print()


def print_checks(console: Console, results: Results) -> None:
    for failure in results.failures:
        print_failure(console, failure)
    for known in results.known_failures:
        if not known.still_fails:
            say(
                console,
                ("FIXED", "bold green"),
                f"  {known.backend} · {known.op}: this known failure now passes: {known.reason}",
            )
            say(console, f"  Remove it from {known.place}\n")
    for backend in results.backends:
        if checks := [check for check in results.checks if check.backend == backend.name]:
            _print_backend(console, backend, checks)


def _print_backend(console: Console, backend: BackendEntry, checks: Sequence[Check]) -> None:
    name = (backend.name, "bold")
    if not backend.available:
        say(
            console,
            name,
            f": unavailable: {backend.reason}" if checks[0].status == "unavailable" else ": does not load",
        )
        return
    statuses = Counter[str](
        check.status for check in checks if check.status != "pass" or check.served != "fallback"
    )
    fallbacks = sum(check.status == "pass" and check.served == "fallback" for check in checks)
    parts: list[str | tuple[str, str]] = [
        name,
        ": ",
        (f"{statuses['pass']} pass", "green" if statuses["pass"] else ""),
    ]
    if fallbacks:
        missing = sum(check.status == "pass" and lacks_native_kernel(check) for check in checks)
        parts.append(
            f", {fallbacks} pass by dense fallback"
            + f" ({missing} for lack of a native kernel)" * bool(missing)
        )
    for status in (*FAILING, "known", "unsupported"):
        if statuses[status] or status in ("known", "unsupported"):
            parts += [", ", (f"{statuses[status]} {status}", _STYLES[status] if statuses[status] else "")]
    cases, nontrivial = sum(check.cases for check in checks), sum(check.nontrivial for check in checks)
    say(console, *parts, f" · {counted(cases, 'case')}, {nontrivial:,} not trivial")
    if excused := sum(check.failed_as_known for check in checks):
        say(console, f"  {counted(excused, 'case')} failed as the known failures say.")
    if skipped := sum(check.skipped for check in checks):
        say(console, f"  {counted(skipped, 'case')} inside known crashes did not run.")
    if hopeless := [check for check in checks if check.status == "known" and not check.nontrivial]:
        first = f"{hopeless[0].op}({', '.join(hopeless[0].storage)})"
        say(console, f"  No case passed in {counted(len(hopeless), 'known check')}, such as {first}.")
    if declined := [check for check in checks if check.declined]:
        count = counted(sum(check.declined for check in declined), "case")
        causes = (f"; {one.op} {one.reason}" for one in declined if one.status in ("pass", "unsupported"))
        say(console, f"  {count} declined, which do not count as passed{next(causes, '')}")
    if narrowed := [check for check in checks if check.status == "pass" and check.claim]:
        first = f"{narrowed[0].op}({', '.join(narrowed[0].storage)}): {narrowed[0].claim}"
        say(console, f"  {len(narrowed):,} of the passes are narrowed to a claim, such as {first}.")
    if weak := [check for check in checks if check.status == "pass" and check.survivors]:
        first = f"{weak[0].op} in {weak[0].dtype}, {weak[0].survivors[0]}"
        _warn(console, f"a wrong result would have passed in {counted(len(weak), 'check')}, such as {first}.")
    if relying := [check for check in checks if check.conventions]:
        used = counted(
            len({reason for check in relying for reason in check.conventions}), "declared convention"
        )
        left_out = counted(sum(check.excused for check in checks), "case")
        say(console, f"  {counted(len(relying), 'check')} relied on {used}, which left out {left_out}.")
    for note in declarations(backend):
        say(console, f"  {note[0].upper()}{note[1:]}.")


def _warn(console: Console, sentence: str) -> None:
    say(console, "  ", ("Warning", "yellow"), f": {sentence}")


def print_shortfalls(console: Console, results: Results, strict: bool) -> None:
    """Why a run without failures is still no success."""
    if not results.complete and did_its_share(results):
        say(console, "This is one shard. `opconform report FILE… --merged FILE` joins them all.")
    elif not results.complete:
        say(console, ("Incomplete", "bold yellow"), f": {incompleteness(results)}")
    if strict and (sentence := strict_failure(results)):
        say(console, (f"{sentence}.", "bold red"))
    for sentence in unchecked(results):
        say(console, (sentence, "bold yellow"))
