"""Reading, writing and merging results files."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from opconform.errors import InputError
from opconform.files import read_limited, require_format, write_atomically
from opconform.results.model import FAILING, FORMAT, Benchmark, Check, Results, Unit
from opconform.results.shards import did_its_share, missing_shards

LIMIT_MIB = 512

Item = TypeVar("Item")


def write_results(results: Results, path: Path) -> None:
    """One line for each check or benchmark, so that the file can be searched and compared by line."""
    fields = []
    for name, value in results.model_dump().items():
        rows = ",\n  ".join(map(json.dumps, value)) if isinstance(value, list) else ""
        fields.append(f' "{name}": ' + (f"[\n  {rows}\n ]" if rows else json.dumps(value)))
    write_atomically(path, "{\n" + ",\n".join(fields) + "\n}\n")


def read_results(path: Path) -> Results:
    content = read_limited(path, LIMIT_MIB)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a results file, or a damaged one: {error}") from None
    if not isinstance(data, dict) or "format" not in data or not {"checks", "benchmarks"} & set(data):
        raise InputError(f"{path}: not a results file: it needs `format`, and `checks` or `benchmarks`")
    try:
        require_format(data["format"], FORMAT)
        return Results.model_validate(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path}: damaged at {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        ) from None


def unit_key(unit: Unit) -> Hashable:
    return unit.backend, unit.op, tuple(unit.storage), unit.dtype, unit.rule, unit.arity, unit.variant


def merge(parts: Sequence[Results]) -> Results:
    """Where two files speak of one thing the later one wins, except that a pass never hides a failure."""
    checks: dict[Hashable, Check] = {}
    failures = []
    for number, part in enumerate(parts):
        prefix = f"{number + 1}." if sum(bool(other.failures) for other in parts) > 1 else ""
        failures += [failure.model_copy(update={"id": prefix + failure.id}) for failure in part.failures]
        for check in part.checks:
            earlier = checks.get(unit_key(check))
            if earlier is None or earlier.status not in FAILING:
                checks[unit_key(check)] = check.model_copy(
                    update={"failure": check.failure and prefix + check.failure}
                )
    runs = [run for part in parts for run in part.runs]
    missing = missing_shards(runs)
    covered = {(check.backend, check.op) for check in checks.values()}
    # Another shard's operator is listed whole, with no dtype.
    not_run = [
        unit
        for part in parts
        for unit in part.not_run
        if unit_key(unit) not in checks
        and (unit.dtype or (missing and (unit.backend, unit.op) not in covered))
    ]
    # A check that stopped early is made good by one that ran all that it missed.
    is_made_good = [bool(part.not_run) and not not_run and _stopped(part) == {"check"} for part in parts]
    return Results(
        complete=not missing
        and all(
            made_good or did_its_share(part) for part, made_good in zip(parts, is_made_good, strict=True)
        ),
        runs=runs,
        backends=_latest((entry for part in parts for entry in part.backends), lambda entry: entry.name),
        operators=_latest((entry for part in parts for entry in part.operators), lambda entry: entry.name),
        checks=list(checks.values()),
        not_run=_latest(not_run, unit_key),
        failures=failures,
        known_failures=_latest(
            (k for part in parts for k in part.known_failures), lambda k: (k.backend, k.place)
        ),
        benchmarks=_standing(row for part in parts for row in part.benchmarks),
        ceilings=_latest((c for part in parts for c in part.ceilings), lambda c: (c.host, c.device)),
    )


def _standing(benchmarks: Iterable[Benchmark]) -> list[Benchmark]:
    """The latest of each. A failure gives way only to a run on such inputs as it failed on."""
    rows: dict[Hashable, Benchmark] = {}
    for row in benchmarks:
        earlier = rows.get(key := (row.backend, row.op, row.workload, row.host))
        if earlier is None or earlier.status not in FAILING or row.repeats(earlier):
            rows[key] = row
    return list(rows.values())


def _stopped(results: Results) -> set[str]:
    return {run.command for run in results.runs if run.stopped}


def _latest(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[Item]:
    return list({key(item): item for item in items}.values())
