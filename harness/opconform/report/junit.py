"""Results as JUnit XML: a suite for each backend, and a test for each check and workload."""

from collections import defaultdict
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from opconform.report.summary import gaps
from opconform.report.text import failure_lines, printable
from opconform.results.model import FAILING, Benchmark, Check, Failure, Results, Unit
from opconform.results.outcome import shortfall
from opconform.results.shards import did_its_share
from opconform.results.unchecked import unchecked

_OUTCOMES = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(results: Results, strict: bool = False, is_one_run: bool = False) -> str:
    """With `strict`, what makes the command exit 1 is a failure here too."""
    failures = {failure.id: failure for failure in results.failures}
    suites: dict[str, list[Element]] = defaultdict(list)
    for check in results.checks:
        suites[check.backend].append(_check(check, failures, strict))
    for row in results.benchmarks:
        suites[row.backend].append(_workload(row))
    # A shard's file leaves the other shards' tests to theirs.
    if not (results.complete or (is_one_run and did_its_share(results))):
        for unit in results.not_run:
            suites[unit.backend].append(_with(_test(unit, _name(unit)), "skipped", "not run", "did not run"))
        whole = Element("testcase", classname="opconform", name="the run is complete")
        suites["opconform"].append(_with(whole, "error", "incomplete", gaps(results)[0]))
    if sentences := unchecked(results):
        whole = Element("testcase", classname="opconform", name="all that was asked for is checked")
        suites["opconform"].append(_with(whole, "error", "unchecked", sentences[0], "\n".join(sentences)))
    root = Element("testsuites", name="opconform", time=f"{sum(run.seconds for run in results.runs):.2f}")
    for backend, tests in suites.items():
        SubElement(root, "testsuite", _counts(tests), name=printable(backend)).extend(tests)
    root.attrib |= _counts([test for tests in suites.values() for test in tests])
    indent(root, " ")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _counts(tests: list[Element]) -> dict[str, str]:
    found = {name: sum(test.find(tag) is not None for test in tests) for name, tag in _OUTCOMES.items()}
    return {name: str(count) for name, count in {"tests": len(tests), **found}.items()}


def _name(unit: Unit) -> str:
    storage = f"({', '.join(unit.storage)})" if unit.storage else ""
    rule = f"rule {unit.rule}" if unit.rule is not None else ""
    arity = f"{unit.arity} inputs" if unit.arity is not None else ""
    return " ".join(filter(None, [unit.op + storage, unit.dtype, rule, arity, unit.variant]))


def _test(row: Unit | Benchmark, name: str) -> Element:
    return Element("testcase", classname=printable(f"{row.backend}.{row.op}"), name=printable(name))


def _with(test: Element, outcome: str, kind: str, message: str, details: str = "") -> Element:
    child = SubElement(test, outcome, type=printable(kind), message=printable(message))
    child.text = printable(details) or None
    return test


def _check(check: Check, failures: Mapping[str, Failure], strict: bool) -> Element:
    # A viewer shows a name and a tick, so the name says when the tick is not for a native kernel.
    marks = [" [dense fallback]"] * (check.served == "fallback") + [" [emulated]"] * check.emulated
    test = _test(check, _name(check) + "".join(marks))
    reason = check.reason or "; ".join(check.conventions)
    if check.status in FAILING:
        failure = failures.get(check.failure or "")
        details = "\n".join(failure_lines(failure)) if failure else reason
        outcome = "failure" if check.status == "fail" else "error"
        return _with(test, outcome, check.status, reason or check.status, details)
    if strict and shortfall(check):
        return _with(test, "failure", "strict", f"--strict: {reason or 'no native kernel'}")
    if check.status != "pass":
        return _with(test, "skipped", check.status, f"{check.status}: {reason}" if reason else check.status)
    return test


def _workload(row: Benchmark) -> Element:
    test = _test(row, f"{row.op} workload {row.workload}")
    if row.status == "pass" and row.median_s is not None:
        test.set("time", f"{row.median_s:.6f}")
        return test
    outcome = "failure" if row.status == "fail" else "error" if row.status in FAILING else "skipped"
    return _with(test, outcome, row.status, row.reason or row.status)
