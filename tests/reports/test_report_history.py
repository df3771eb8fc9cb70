"""What is fastest, and what several files come to."""

from collections import Counter

import pytest

from opconform.report.charts import ceiling_plots
from opconform.report.history import combine
from opconform.report.speed import timing_groups
from opconform.results.changes import compare
from opconform.results.model import BackendEntry, Ceiling, Coverage, KnownFailureEntry, Results
from opconform.results.storage import merge, read_results, write_results
from samples import check, failure, run, timed_together, timing

SAVED = Coverage(classes={"saved": 1})


def failed(day=1):
    checks = [check(status="fail", failure="1", dtype=dtype) for dtype in ("float32", "int8")]
    return Results(runs=[run(day)], checks=checks, failures=[failure()])


def passed(coverage=None, **fields):
    return Results(runs=[run(2, **fields)], checks=[check(coverage=coverage), check(dtype="int8")])


def outcome(*parts):
    results, changes = combine(parts)
    turns = Counter(change.kind for change in Counter(changes.statuses).elements())
    return {row.status for row in results.checks}, len(results.failures), turns


@pytest.mark.parametrize("later", [passed(SAVED), passed(seed=1)], ids=["replayed", "same seed"])
def test_a_later_pass_of_the_same_case_is_a_fix(later):
    assert outcome(failed(), later) == outcome(later, failed()) == ({"pass"}, 0, {"fixed": 2})


@pytest.mark.parametrize(
    "later",
    [passed(), passed(SAVED, cpu="other"), passed(seed=1, profile="quick"), Results(checks=passed().checks)],
    ids=["other cases", "other machine", "fewer cases", "nothing known"],
)
def test_any_other_later_pass_leaves_the_failure_standing(later):
    assert outcome(failed(), later) == ({"fail"}, 1, {"unproven": 2})


def test_a_failure_is_not_cleared_by_dropping_the_kernel():
    later = passed(SAVED, seed=1)
    later.checks = [check(served="fallback"), check(dtype="int8", status="unsupported", served="none")]
    assert outcome(failed(), later) == ({"fail"}, 1, {"lost": 2})


def test_a_new_failure_is_a_change_and_a_lasting_one_is_told_once():
    assert outcome(passed(), failed(3)) == ({"fail"}, 1, {"broke": 2})
    assert outcome(failed(), failed(3)) == ({"fail"}, 1, {})


def test_a_file_given_twice_changes_nothing():
    first, second = (failed().model_copy(update={"benchmarks": [timing("mine", 1)]}) for _ in range(2))
    results, changes = combine([first, second])
    assert (len(results.checks), len(results.failures), bool(changes)) == (2, 1, False)


@pytest.mark.parametrize("day", [1, 3])
def test_a_backend_that_ran_on_one_machine_is_not_unavailable(day):
    absent = Results(
        runs=[run(day)],
        backends=[BackendEntry(name="mine", available=False)],
        checks=[check(storage=[], dtype="", rule=None, status="unavailable")],
    )
    present = passed().model_copy(update={"backends": [BackendEntry(name="mine")]})
    assert outcome(absent, present) == ({"pass"}, 0, {})
    assert combine([absent, present])[0].backends[0].available


def test_a_backend_that_imports_again_is_fixed():
    broken = failed().model_copy(
        update={"checks": [check(storage=[], dtype="", rule=None, status="fail", failure="1")]}
    )
    assert outcome(broken, passed()) == ({"pass"}, 0, {"fixed": 1})


def test_a_known_failure_that_a_later_run_no_longer_lists_is_gone():
    entry = KnownFailureEntry(backend="mine", op="take", reason="stale", place="x:1", still_fails=True)
    listed = Results(runs=[run(1)], checks=[check(status="known")], known_failures=[entry])
    assert combine([listed])[0].known_failures == [entry]
    assert combine([listed, passed()])[0].known_failures == []


def timed(day, seconds, threads=2, **fields):
    return Results(runs=[run(day, "bench", threads=threads)], benchmarks=[timing("mine", seconds, **fields)])


@pytest.mark.parametrize(("seconds", "word"), [(2, "slowdown"), (0.5, "speed-up"), (1.02, "no clear change")])
def test_timings_are_compared_with_the_run_before(seconds, word):
    (change,) = combine([timed(1, 7), timed(3, seconds), timed(2, 1)])[1].timings
    low, high = change.speedup.interval
    assert (change.verdict, low < 1 / seconds < high) == (word, True)


@pytest.mark.parametrize("other", [{"host": "b"}, {"inputs": "larger"}, {"threads": 8}, {"device": "gpu"}])
def test_unlike_timings_are_not(other):
    assert not combine([timed(1, 1), timed(2, 2, **other)])[1]


def test_files_that_name_no_host_are_not_taken_to_share_one():
    results, changes = combine([timed(1, 1, host=""), timed(2, 2, host="")])
    assert (len(timing_groups(results)), bool(changes)) == (2, False)


def test_the_fastest_is_right_and_on_the_same_host():
    rows = [timing("reference", 0.1), timing("good", 0.02), timing("wrong", 0.001)]
    rows += [timing("elsewhere", 0.001, host="b"), timing("broken", 0.001, status="fail")]
    rows += [timing("withheld", 0.001, speedup=None, reason="this kernel failed its check")]
    here, there = timing_groups(Results(checks=[check(backend="wrong", status="fail")], benchmarks=rows))
    scores = [(one.backend, one.clear_wins, round(one.over_best_other, 3)) for one in here.scores]
    assert (scores, there.scores) == ([("good", 1, 5), ("reference", 0, 0.2)], [])


def two_runs():
    first = timed_together({"reference": 0.1, "numba": 0.01, "scipy": 0.05})
    second = timed_together({"reference": 0.004, "scipy": 0.001})
    return [Results(runs=[run(day, "bench")], benchmarks=rows) for day, rows in enumerate([first, second], 1)]


def rankings(results):
    groups = timing_groups(results)
    return sorted([row.backend for row in one.ranking] for group in groups for one in group.workloads)


def test_each_run_keeps_its_rivals_in_a_merged_file_too(tmp_path):
    merged = combine(two_runs())[0]
    write_results(merged, tmp_path / "merged.json")
    again = combine([read_results(tmp_path / "merged.json"), two_runs()[0]])[0]
    assert rankings(merged) == rankings(again) == [["numba", "scipy", "reference"], ["scipy", "reference"]]


def test_a_merged_file_without_labels_ranks_no_row_against_another_runs():
    assert rankings(merge(two_runs())) == [["numba"], ["scipy", "reference"]]


def test_runs_of_the_same_backends_share_a_table_and_a_repeated_workload_shows_once():
    parts = [
        Results(runs=[run(day, "bench")], benchmarks=timed_together({"reference": 1, "mine": day / 8}, op=op))
        for day, op in enumerate(["take", "dot", "take"], 1)
    ]
    (group,) = timing_groups(combine(parts)[0])
    assert [(one.workload.op, one.ranking[0].median_s) for one in group.workloads] == [
        ("dot", 2 / 8),
        ("take", 3 / 8),
    ]


def test_a_timing_outlives_a_later_run_in_which_its_backend_did_not_load():
    absent = timed(2, 1, status="unavailable")
    assert [row.status for row in combine([timed(1, 1), absent])[0].benchmarks] == ["pass"]


def test_a_lead_within_the_noise_is_not_clear():
    (host,) = timing_groups(Results(benchmarks=[timing("one", 0.1), timing("other", 0.101)]))
    assert [(score.wins, score.clear_wins) for score in host.scores] == [(1, 0), (0, 0)]


def test_the_roofline_bends_where_the_ceilings_meet():
    ceilings = [Ceiling(host=host, device="cpu", bytes_per_s=1e10, flops_per_s=5e10) for host in "ab"]
    (host,) = timing_groups(Results(benchmarks=[timing("mine", 0.01)], ceilings=ceilings))
    roofline, bandwidth = ceiling_plots(host)
    memory, peak = roofline.roofs
    assert (memory.end.x, memory.end.y) == (peak.start.x, peak.start.y) == (5, 5e10)
    points = [(point.x, point.y) for plot in (roofline, bandwidth) for point in plot.series[0].points]
    assert points == [(0.1, 1e8), (1e7, 1e9)]


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ({"inputs": "large"}, "pass"),
        ({"inputs": "small"}, "fail"),
        ({"inputs": "large", "status": "unsupported"}, "fail"),
    ],
)
def test_a_failure_on_a_workload_stands_until_the_same_workload_passes(later, status):
    old = Results(runs=[run(1, "bench")], benchmarks=[timing("mine", 1, inputs="large", status="fail")])
    new = Results(runs=[run(2, "bench")], benchmarks=[timing("mine", 1, **later)])
    assert [row.status for row in combine([old, new])[0].benchmarks] == [status]
    kinds = [change.kind for change in compare(old, new, {"mine": "mine"}, 0.1).changes]
    assert ("fixed" in kinds) == (status == "pass")


@pytest.mark.parametrize(("status", "speedup"), [("fail", None), ("timeout", 2)])
def test_a_wrong_result_on_one_workload_costs_the_speedup_on_another(status, speedup):
    rows = [timing("mine", 0.05), timing("mine", 1, workload="columns", status=status)]
    assert combine([Results(benchmarks=rows)])[0].benchmarks[0].speedup == speedup
