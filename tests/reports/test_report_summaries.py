"""JUnit XML and Markdown."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from opconform.report.history import combine
from opconform.report.junit import junit_xml
from opconform.report.markdown import markdown_summary
from opconform.results.model import Results, Shard, Unit
from samples import HOSTILE, check, failure, hostile_results, run, timing


def outcomes(results, **options):
    root = ElementTree.fromstring(junit_xml(results, **options).encode())
    tests = root.findall("testsuite/testcase")
    counts = [len(root.findall(f".//{tag}")) for tag in ("testcase", "failure", "error", "skipped")]
    assert [int(root.get(name)) for name in ("tests", "failures", "errors", "skipped")] == counts
    return {test.get("name"): test[0].tag if len(test) else "passed" for test in tests}


@pytest.mark.parametrize(
    ("fields", "usual", "strict"),
    [
        ({}, "passed", "passed"),
        ({"status": "fail"}, "failure", "failure"),
        ({"status": "crash"}, "error", "error"),
        ({"status": "timeout"}, "error", "error"),
        ({"status": "known"}, "skipped", "failure"),
        ({"status": "unsupported"}, "skipped", "failure"),
        ({"status": "unavailable"}, "skipped", "skipped"),
        ({"served": "fallback"}, "passed", "failure"),
    ],
    ids=str,
)
def test_a_status_as_junit(fields, usual, strict):
    results = Results(checks=[check(**fields), check(op="other")])
    assert list(outcomes(results).values()) == [usual, "passed"]
    assert list(outcomes(results, strict=True).values()) == [strict, "passed"]


def test_junit_names_say_what_was_not_native():
    checks = [check(), check(rule=2, emulated=True), check(rule=None, served="fallback")]
    assert outcomes(Results(checks=checks, benchmarks=[timing("mine", 1, status="fail")])) == {
        "take(dense) float32 rule 1": "passed",
        "take(dense) float32 rule 2 [emulated]": "passed",
        "take(dense) float32 [dense fallback]": "passed",
        "take workload rows": "failure",
    }


def test_an_incomplete_run_is_an_error_in_junit_but_a_shard_that_did_its_share_is_not():
    shard = Results(
        complete=False,
        runs=[run(1, shard=Shard(index=1, count=2, of="x"))],
        checks=[check()],
        not_run=[Unit(backend="mine", op="where")],
    )
    assert list(outcomes(shard, is_one_run=True).values()) == ["passed"]
    assert list(outcomes(shard).values()) == ["passed", "skipped", "error"]
    shard.runs[0].stopped = "interrupted"
    assert outcomes(shard, is_one_run=True)["the run is complete"] == "error"


def test_users_text_stays_text_in_junit():
    root = ElementTree.fromstring(junit_xml(hostile_results()).encode())
    assert {element.tag for element in root.iter()} == {
        "testsuites",
        "testsuite",
        "testcase",
        "failure",
        "error",
    }
    assert root.find(".//failure").get("message").startswith(HOSTILE[:90])


def test_users_text_stays_text_in_markdown():
    def parsed(results):
        blocks = MarkdownIt().enable("table").parse(markdown_summary(results))
        return [block.type for block in blocks], [part for block in blocks for part in block.children or ()]

    blocks, parts = parsed(hostile_results())
    assert blocks == parsed(hostile_results("a"))[0]
    assert {part.type for part in parts} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not any(sign in part.content for part in parts if part.type == "text" for sign in "@<[/")


def test_markdown_says_what_is_broken_fastest_and_changed():
    old = Results(runs=[run(1)], checks=[check()], benchmarks=[timing("mine", 0.01, op="dot")])
    new = Results(
        runs=[run(2)],
        checks=[check(status="fail", failure="1")],
        failures=[failure(replay="opconform replay x")],
        benchmarks=[timing("mine", 0.02, op="dot"), timing("reference", 0.1, op="dot")],
    )
    summary = markdown_summary(*combine([old, new]))
    for part in [
        "1 check failed",
        "opconform replay x",
        "broke: pass → fail",
        "slowdown | 0.50×",
        "1 of 1 | 5.00×",
    ]:
        assert part in summary


def test_markdown_fits_in_a_comment_however_much_failed():
    long = "x" * 10_000
    failures = [failure(id=str(number), backend=f"{number}{long}", message=long) for number in range(200)]
    checks = [check(backend=one.backend, status="fail", failure=one.id) for one in failures]
    summary = markdown_summary(Results(checks=checks, failures=failures))
    assert len(summary) < 65_536
    assert "The report has 190 more." in summary
