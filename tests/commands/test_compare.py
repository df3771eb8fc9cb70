"""`opconform compare`, and the statistics behind it. The timings here are made up, and seeded."""

import json

import numpy as np
import pytest
from scipy import stats

from opconform.results.changes import compare, pair_backends
from opconform.results.model import Benchmark, Check, Coverage, Failure, Results
from opconform.results.ratios import independent_ratio, paired_ratio


def timings(rng, count, factor=1.0):
    """With a long tail, as real ones have."""
    return list(
        factor * 0.01 * np.exp(rng.normal(0, 0.04, count) + (rng.random(count) < 0.1) * rng.random(count))
    )


@pytest.mark.parametrize("count", [6, 12, 40, 80])
@pytest.mark.parametrize(
    ("ratio", "test"), [(paired_ratio, stats.wilcoxon), (independent_ratio, stats.mannwhitneyu)]
)
def test_an_interval_ends_where_scipys_test_changes_its_mind(ratio, test, count):
    rng = np.random.default_rng(count)
    above, below = timings(rng, count, 1.3), timings(rng, count)
    low, high = ratio(above, below).interval
    method = {"method": "exact"} if count <= 60 else {}

    def rejects(factor):
        return test(np.log(above) - np.log(factor), np.log(below), **method).pvalue <= 0.05

    nudge = 1 + (1e-9 if count <= 60 else 2e-3)
    assert [rejects(one) for one in (low / nudge, low * nudge, high / nudge, high * nudge)] == [
        True,
        False,
        False,
        True,
    ]


def test_verdicts():
    rng = np.random.default_rng(0)
    same, slowed = (
        [paired_ratio(timings(rng, 30), timings(rng, 30, f)).pace for _ in range(200)] for f in (1, 1.2)
    )
    assert same.count("faster") + same.count("slower") <= 10 and same.count("same") > 100
    assert slowed.count("slower") >= 180
    assert paired_ratio(timings(rng, 5), timings(rng, 5, 9)).pace == "inconclusive"


def check(status="pass", **fields):
    usual = {"served": "native", "cases": 100, "coverage": Coverage(requests={"write": 90, "add": 10})}
    return Check(
        backend="mine", op="where", storage=["dense"], dtype="float32", status=status, **usual | fields
    )


def checked(*checks, kind="value"):
    return Results(
        checks=checks,
        failures=[Failure(id="1", backend="mine", op="where", status="fail", kind=kind, message="")],
    )


def kinds(old, new):
    return [change.kind for change in compare(old, new, pair_backends(old, new), 0.1).changes]


FAILED = check("fail", failure="1")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (checked(check()), checked(check()), []),
        (checked(check()), checked(FAILED), ["new failure"]),
        (checked(), checked(FAILED), ["new failure"]),
        (checked(check("known")), checked(FAILED), ["new failure"]),
        (checked(check()), checked(check("known")), ["new failure"]),
        (checked(FAILED), checked(FAILED), []),
        (checked(FAILED), checked(FAILED, kind="memory"), ["different failure"]),
        (checked(FAILED), checked(check("crash")), ["different failure"]),
        (checked(FAILED), checked(check()), ["fixed"]),
        (checked(FAILED), checked(check("unsupported")), ["lost coverage"]),
        (checked(check()), checked(), ["lost coverage"]),
        (checked(check()), checked(check(served="fallback")), ["lost coverage"]),
        (checked(check()), checked(check(emulated=True)), ["lost coverage"]),
        (checked(check()), checked(check(claim="contiguous")), ["lost coverage"]),
        (checked(check()), checked(check(declined=3)), ["lost coverage"]),
        (checked(check()), checked(check(conventions=["It rounds up."])), ["lost coverage"]),
        (checked(check()), checked(check(coverage=Coverage(requests={"write": 90}))), ["lost coverage"]),
        (checked(check(claim="contiguous")), checked(check()), []),
        (checked(check("unsupported")), checked(check()), ["new coverage"]),
    ],
)
def test_a_change_of_verdict(old, new, expected):
    assert kinds(old, new) == expected


def timed(rng, factors, machine=1.0, host="a"):
    rows = []
    for number, factor in enumerate(factors):
        for backend, own in (("reference", 3), ("mine", factor)):
            samples = timings(rng, 20, own * machine)
            names = {
                "backend": backend,
                "baseline": "reference",
                "op": "take",
                "workload": str(number),
                "host": host,
            }
            rows.append(Benchmark(**names, median_s=np.median(samples), samples_s=samples))
    return Results(benchmarks=rows)


def test_one_slowdown_stands_out_among_many_workloads():
    rng = np.random.default_rng(1)
    found = kinds(timed(rng, [1] * 200), timed(rng, [1.5, 1.05, 0.5] + [1] * 197))
    assert [kind for kind in found if kind != "unsettled"] == ["slowdown", "speed-up"]


def test_a_slower_machine_is_no_slowdown_of_the_kernel():
    rng = np.random.default_rng(2)
    assert set(kinds(timed(rng, [1] * 5), timed(rng, [1] * 5, machine=1.5))) == {"unsettled"}


def test_timings_from_different_hosts_are_not_compared():
    rng = np.random.default_rng(3)
    comparison = compare(timed(rng, [1]), timed(rng, [9], host="b"), {"mine": "mine"}, 0.1)
    assert (comparison.changes, comparison.timings, "different hosts" in comparison.warnings[0]) == (
        [],
        0,
        True,
    )


def test_files_with_only_the_contracts_fields_are_compared(project):
    for name, seconds in (("old", 1.0), ("new", 2.0)):
        row = {"backend": "mine", "op": "take", "workload": "rows", "median_s": seconds}
        (project.directory / f"{name}.json").write_text(json.dumps({"format": 1, "benchmarks": [row]}))
    slower = project.run("compare", "old.json", "new.json")
    assert (slower.status, "SLOWDOWN  mine · take · rows" in slower.out) == (1, True)
    assert project.run("compare", "old.json", "new.json", "--threshold", 150).status == 0
    assert project.run("compare", "old.json", "new.json", "where").status == 3
    assert project.run("compare", "old.json", "numba").status == 2


def test_two_backends_are_compared_in_one_run(project):
    source = """
        @backend.kernel("mul_scalar", "dense", dtypes={})
        def mul_scalar(data, *, scalar):
            return {}
    """
    old = project.backend(source.format(["float32", "float64"], "data * scalar"), "old.py")
    new = project.backend(source.format(["float32"], "np.nan_to_num(data * scalar)"), "new.py")
    options = "mul_scalar", "--direction", "forward", "--storage", "dense", "--profile", "quick", "--seed", 1
    outcome = project.run("compare", old, new, *options, "--scale", 0.001, "--threshold", 10_000)
    assert outcome.status == 1
    assert "NEW FAILURE  mine (new.py) · mul_scalar(dense) · float32" in outcome.out
    assert "LOST COVERAGE  mine (new.py) · mul_scalar(dense) · float64" in outcome.out
    assert project.run("compare", old, old, *options, "--only", "check").status == 0


def test_timings_that_cannot_be_compared_are_no_success(project):
    check = {"backend": "mine", "op": "take", "dtype": "int8", "status": "pass", "cases": 9}
    for host in ("old", "new"):
        row = {"backend": "mine", "op": "take", "workload": "rows", "median_s": 1, "host": host}
        results = {"format": 1, "checks": [check], "benchmarks": [row]}
        (project.directory / f"{host}.json").write_text(json.dumps(results))
    assert project.run("compare", "old.json", "new.json").status == 3
    assert project.run("compare", "old.json", "new.json", "--only=check").status == 0
