"""What a run was asked to check and did not. The exit status and every kind of report go by this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from opconform.results.model import FAILING, Benchmark, Check, Results

Row = Check | Benchmark


def unchecked(results: Results) -> list[str]:
    """A sentence for each thing that was not checked.

    Incomplete results name no idle backend or operator, since its checks may be those that did not run.
    """
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in results.rows():
        rows[row.backend].append(row)
    absent = {entry.name: entry.reason for entry in results.backends if not entry.available}
    absent |= {row.backend: row.reason for row in results.rows() if row.status == "unavailable"}
    absent = {name: absent[name] for name in absent if all(row.status == "unavailable" for row in rows[name])}
    found = [f"{name} is unavailable" + (f": {why}" if why else ".") for name, why in absent.items()]
    found += [
        f"Nothing was checked of {check.op} in {check.dtype} on {check.backend}: {check.reason}."
        for check in results.checks
        if check.blind
    ]
    found += [
        f"{check.op} on {check.backend}: {check.reason}."
        for check in results.checks
        if (check.status, check.served, check.dtype) == ("unsupported", "native", "")
    ]
    found += dict.fromkeys(sentence for run in results.runs for sentence in run.left_out)
    for name, ops in _named(results).items() if results.complete else ():
        if name not in absent:
            found += _idle(name, ops, rows[name])
    return found


def _named(results: Results) -> dict[str, list[str]]:
    """By backend, the operators that a command asked for."""
    named: dict[str, list[str]] = {check.backend: [] for check in results.checks}
    for run in results.runs:
        for backend, ops in run.named.items():
            named[backend] = list(dict.fromkeys([*named.get(backend, []), *ops]))
    return named


def _idle(backend: str, ops: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
    if cause := _why_idle(rows):
        yield f"Nothing ran on {backend}: {cause}."
    else:
        for op in ops:
            if cause := _why_idle([row for row in rows if _is_named(row.op, op)]):
                yield f"Nothing of {op} ran on {backend}: {cause}."


def _is_named(op: str, pattern: str) -> bool:
    return fnmatchcase(op, pattern) or fnmatchcase(op, f"{pattern}.backward")


def _why_idle(rows: Sequence[Row]) -> str | None:
    """Why nothing ran among these rows. A timing does not stand in for a check that was asked for."""
    checks = [row for row in rows if isinstance(row, Check)]
    if any(map(_ran, checks or rows)):
        return None
    if not rows:
        return "the selection matches none of its calls"
    if any(check.status == "known" and check.served == "native" for check in checks):
        return "beside its known failures, no case passed that has something to compute"
    if any(check.served == "fallback" and check.status != "unsupported" for check in checks):
        return "only the dense fallback ran, so no sparse kernel was checked"
    reasons = (row.reason for row in rows if row.reason and row.reason != "no kernel")
    return next(reasons, "it has no kernel for the selection").rstrip(".")


def _ran(row: Row) -> bool:
    if row.status in FAILING:
        return True
    if isinstance(row, Benchmark):
        return row.median_s is not None
    return row.served == "native" and (row.status == "pass" or (row.status == "known" and row.nontrivial > 0))
