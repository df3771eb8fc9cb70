"""What the cells of the report's tables say. Only a whole native pass is green."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from opconform.report.text import counted
from opconform.results.model import FAILING, Check, Unit


@dataclass(frozen=True)
class Tone:
    sign: str
    """It tells the tones apart without colour."""
    word: str
    meaning: str


TONES = {
    "pass": Tone("✓", "pass", "native kernels passed every case"),
    "partial": Tone("◐", "narrowed pass", "passed, but its kernels leave some calls out"),
    "convention": Tone("§", "by convention", "passed, given a difference that the backend declares"),
    "emulated": Tone("≈", "emulated", "passed, but not on its device"),
    "fallback": Tone("↘", "fallback", "the dense kernel stood in"),
    "known": Tone("!", "known", "a listed failure"),
    "fail": Tone("✕", "failing", "a wrong result, a crash or a timeout"),
    "none": Tone("–", "not run", "no kernel, no such device, or a run that stopped"),
}


@dataclass(frozen=True)
class Cell:
    tone: str
    label: str
    note: str = ""

    @property
    def sign(self) -> str:
        return TONES[self.tone].sign


NOT_RUN = Cell("none", "not run")


def is_ruled(unit: Unit) -> bool:
    """Whether it counts for or against a backend. A call that the spec lets fall back does not, if right."""
    # A file from another tool may not say which calls those are.
    if unit.rule is not None or "rule" not in unit.model_fields_set:
        return True
    return isinstance(unit, Check) and (unit.served == "native" or unit.status not in ("pass", "unsupported"))


def check_cell(unit: Unit) -> Cell:
    if not isinstance(unit, Check):
        return NOT_RUN
    if unit.status != "pass":
        tone = "fail" if unit.status in FAILING else "known" if unit.status == "known" else "none"
        return Cell(tone, unit.status)
    if unit.served != "native":
        return Cell("fallback", "fallback")
    if unit.emulated:
        return Cell("emulated", "emulated")
    if unit.conventions:
        return Cell("convention", "convention")
    return Cell("partial", "narrowed") if unit.declined or unit.claim else Cell("pass", "pass")


def operator_cell(units: Sequence[Unit]) -> Cell:
    """One backend on one operator."""
    checks = [unit for unit in units if isinstance(unit, Check)]
    statuses = Counter[str](check.status for check in checks)
    if failing := [check for check in checks if check.status in FAILING]:
        label = ", ".join(f"{statuses[status]} {status}" for status in FAILING if statuses[status])
        return Cell("fail", label, failing[0].reason or "")
    if not checks:
        return NOT_RUN
    if missing := len(units) - len(checks):
        return Cell("none", "incomplete", f"{counted(missing, 'check')} did not run")
    for tone, status in (("none", "unavailable"), ("known", "known")):
        if statuses[status]:
            reason = next(check.reason for check in checks if check.status == status)
            return Cell(tone, f"{statuses[status]} known" if tone == "known" else status, reason or "")
    return _passing_cell(checks)


def _passing_cell(checks: Sequence[Check]) -> Cell:
    tones = Counter(check_cell(check).tone for check in checks if is_ruled(check))
    native = tones.total() - tones["fallback"] - tones["none"]
    if not native:
        ran = any(check.status == "pass" for check in checks)
        return Cell("fallback", "fallback only") if ran else Cell("none", "unsupported")
    tone = next((tone for tone in ("emulated", "convention", "partial") if tones[tone]), "pass")
    if native < tones.total():
        label = f"{native} of {tones.total()}" + " emulated" * (tone == "emulated")
        return Cell("partial" if tone == "pass" else tone, label, "The rest has no native kernel.")
    return Cell(tone, TONES[tone].word)
