"""Wording and numbers that the terminal and the HTML report share."""

import re

from opconform.results.model import BackendEntry, Failure, Manual, OperatorEntry, Table

# Control characters could move the cursor, and direction marks could reorder a line.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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


def failure_title(failure: Failure) -> str:
    call = f"{failure.op}({', '.join(failure.storage)})" if failure.op else ""
    return " · ".join(filter(None, [failure.backend, call, *failure.dtypes[:1], failure.request]))


def failure_notes(failure: Failure) -> list[str]:
    notes = list(failure.clues)
    if len(failure.dtypes) > 1:
        notes.append(f"Also fails in {', '.join(failure.dtypes[1:])}.")
    if failure.other_storage:
        notes.append(
            f"Also fails on {', '.join('(' + ', '.join(storage) + ')' for storage in failure.other_storage)}."
        )
    return notes


def declarations(backend: BackendEntry) -> list[str]:
    """What a pass on this backend does not say."""
    notes = ["emulated on the CPU, not run on its device"] if backend.emulated else []
    notes += ["flushes subnormals to zero"] if backend.flush_to_zero else []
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
