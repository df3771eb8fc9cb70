"""Wording and numbers that the terminal and the HTML report share."""

import math
import re
from collections.abc import Sequence

from opconform.results.model import BackendEntry, Check, Failure, Manual, OperatorEntry, Run, Table

# Control characters could move the cursor, and direction marks could reorder a line. XML has no
# place for the rest.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    value, unit = (
        (seconds, "s")
        if seconds >= 1
        else (seconds * 1e3, "ms")
        if seconds >= 1e-3
        else (seconds * 1e6, "µs")
    )
    return (
        f"{value:.0f} {unit}"
        if value >= 99.95
        else f"{value:.1f} {unit}"
        if value >= 9.995
        else f"{value:.2f} {unit}"
    )


def times(ratio: float) -> str:
    return (
        f"{ratio:,.0f}×"
        if ratio >= 99.95
        else f"{ratio:.1f}×"
        if ratio >= 9.995
        else f"{ratio:.2f}×"
        if ratio >= 0.0995
        else f"{ratio:.2g}×"
    )


def ratio_text(estimate: float, interval: tuple[float, float] | None) -> str:
    ends = "–".join(times(end).removesuffix("×") for end in interval or ())
    return times(estimate) + (ends and f" ({ends})")


def scaled(amount: float, unit: str = "") -> str:
    """The amount to three digits, with an SI prefix."""
    steps = min(max(math.floor(math.log10(abs(amount) * 1.0005) / 3), 0), 5) if amount else 0
    return f"{amount / 1000**steps:.3g} {['', *'kMGTP'][steps]}{unit}".strip()


def run_dates(runs: Sequence[Run]) -> str:
    """When they started: to the minute for one run, and as a span of days for several."""
    starts = sorted(run.started for run in runs)
    if len(starts) < 2:
        return "".join(start[:16].replace("T", " ") for start in starts)
    return f"{counted(len(starts), 'run')}, " + " to ".join(dict.fromkeys([starts[0][:10], starts[-1][:10]]))


def failure_title(failure: Failure) -> str:
    call = f"{failure.op}({', '.join(failure.storage)})" if failure.op else ""
    precision = f"precision {failure.precision}" * (failure.precision != "strict")
    return " · ".join(filter(None, [failure.backend, call, *failure.dtypes[:1], failure.request, precision]))


def failure_notes(failure: Failure) -> list[str]:
    notes = list(failure.clues)
    if len(failure.dtypes) > 1:
        notes.append(f"Also fails in {', '.join(failure.dtypes[1:])}.")
    if failure.other_storage:
        notes.append(
            f"Also fails on {', '.join('(' + ', '.join(storage) + ')' for storage in failure.other_storage)}."
        )
    return notes


def failure_lines(failure: Failure) -> list[str]:
    """The lines that follow its title."""
    width = max((len(name) for name, _ in failure.tensors), default=0)
    tensors = [f"  {name:<{width}}  {text}" for name, text in failure.tensors]
    return [failure.message, *tensors, *failure_notes(failure), *filter(None, [failure.replay])]


def evidence_lines(check: Check, with_figures: bool = True) -> list[str]:
    """What a passed check has shown, and what it has not. A table may hold the figures instead."""
    lines = []
    if check.largest_shapes:
        shapes = (f"{name} {'×'.join(map(str, one)) or '()'}" for name, one in check.largest_shapes.items())
        longest = ", ".join(f"{name.rstrip('_')} = {n:,}" for name, n in check.longest.items())
        lines.append(
            f"The largest had {', '.join(shapes)}." + f" Lengths went up to {longest}." * bool(longest)
        )
    judged = f"{math.floor(1000 * (1 - (check.share_freed or 0))) / 10:g}% of the elements were judged."
    caught = f" A result scaled by 1 + {check.smallest_error or 0:g} would have failed."
    lines += [judged + caught * bool(check.smallest_error)] * with_figures
    if check.survivors:
        lines.append(f"These wrong results would have passed too: {', '.join(check.survivors)}.")
    if check.equivalents:
        lines.append(f"These never differed from the reference: {', '.join(check.equivalents)}.")
    left_out = [f"{check.unmade:,} that no shapes fit"] * bool(check.unmade)
    left_out += [f"{check.over_budget:,} past the budget"] * bool(check.over_budget)
    return lines + [f"Cases left out: {', '.join(left_out)}."] * bool(left_out)


def declarations(backend: BackendEntry) -> list[str]:
    """The ways in which a pass on this backend is weaker than usual."""
    notes = ["emulated on the CPU, not run on its device"] if backend.emulated else []
    notes += ["flushes subnormals to zero"] if backend.flush_to_zero else []
    notes += [f"judged with precision {backend.precision}"] if backend.precision != "strict" else []
    return notes + [f"allowed {budget:g} ulps for {function}" for function, budget in backend.ulps.items()]


def rule_table(operator: OperatorEntry) -> Table:
    inputs, outputs = ", ".join(operator.inputs) or "inputs", ", ".join(operator.outputs) or "outputs"
    return Table(
        headings=["rule", inputs, outputs, "when", "stores", "requests"],
        rows=[
            [
                str(rule.number or ""),
                ", ".join(rule.inputs),
                ", ".join(rule.outputs),
                rule.when,
                rule.stores,
                ", ".join(rule.requests),
            ]
            for rule in operator.rules
        ],
    )


def call_terms(manual: Manual) -> list[str]:
    refusals = [f"Refused before any kernel runs: {refusal}." for refusal in manual.refusals]
    return refusals + [f"The caller guarantees: {assumption}" for assumption in manual.assumptions]


def kernel_terms(operator: OperatorEntry) -> list[str]:
    terms = [f"The kernel raises OperatorError: {error}" for error in operator.errors]
    terms += [f"Accuracy: {operator.accuracy}"] if operator.accuracy else []
    return terms + ([f"Workloads: {', '.join(operator.workloads)}"] if operator.workloads else [])
