"""What `show` prints: an operator's manual, as its page in a report has it."""

from rich.console import Console

from opconform.describing.manual import describe
from opconform.report.terminal import new_console, print_table, say
from opconform.report.text import call_terms, kernel_terms, rule_table
from opconform.results.model import ExampleEntry, Manual, OperatorEntry, Table
from opconform.spec.catalog import catalog


def show(name: str) -> None:
    console = new_console()
    entries = [describe(operator) for operator in catalog().select([name])]
    manual = entries[0].manual
    assert manual is not None
    say(console, (manual.name, "bold"), f": {manual.summary}")
    if manual.description:
        say(console, manual.description)
    if manual.aliases:
        say(console, f"Also called {', '.join(manual.aliases)}.")
    _arguments(console, manual)
    for entry in entries:
        _direction(console, entry, "" if entry.name == manual.name else entry.description)
    for example in manual.examples:
        _example(console, example)


def _table(console: Console, table: Table) -> None:
    if table.rows:
        console.print()
        print_table(console, table.headings, table.rows)


def _arguments(console: Console, manual: Manual) -> None:
    _table(console, manual.tensors)
    for variable, dtypes in manual.dtypes.items():
        say(console, f"{variable} is one of {', '.join(dtypes)}.")
    _table(console, manual.shapes)
    _table(console, manual.attributes)
    for sentence in call_terms(manual):
        say(console, sentence)


def _direction(console: Console, entry: OperatorEntry, description: str) -> None:
    say(console, "\n", (entry.name, "bold"), description and f": {description}")
    say(console, (entry.signature, "cyan"))
    rules = rule_table(entry)
    print_table(console, rules.headings, rules.rows)
    for sentence in kernel_terms(entry):
        say(console, sentence)


def _example(console: Console, example: ExampleEntry) -> None:
    say(console, "\n", ("Example", "bold"), example.doc and f": {example.doc}")
    width = max((len(name) for name, _ in example.tensors), default=0)
    for name, text in example.tensors:
        say(console, f"  {name:<{width}}  {text}")
