"""What the shell offers for operators and backends."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from opconform.errors import InputError


def _completer(
    names: Callable[[str], Iterable[str]],
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
        try:
            return sorted({name for name in names(typed) if name.startswith(typed)})
        except (InputError, OSError):  # The command itself will say what is wrong.
            return []

    return complete


@_completer
def operators(_: str) -> Iterable[str]:
    from opconform.spec.catalog import catalog

    return catalog().names


@_completer
def tags(_: str) -> Iterable[str]:
    from opconform.spec.catalog import catalog

    for operator in catalog().select(["*"]):
        yield from operator.spec.tags
        yield from (tag for workload in operator.direction.workloads.values() for tag in workload.tags)


@_completer
def backends(typed: str) -> Iterable[str]:
    """Names, and Python files in the directory that has been typed. None is imported."""
    from opconform.backend.locating import named_backends

    directory = typed[: typed.rfind("/") + 1]
    return [*named_backends(), *(directory + path.name for path in Path(directory).glob("*.py"))]
