"""The pages: honest cells, users' text kept as text, links that lead somewhere, and nothing fetched."""

import re
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opconform import Csr, RowSparse
from opconform.describing.grid import grid_of
from opconform.describing.manual import describe
from opconform.report.badges import check_badge, operator_badge
from opconform.report.breakdown import rows_of
from opconform.report.history import combine
from opconform.report.html import write_report
from opconform.report.matrix import Matrix
from opconform.report.scale import LogScale
from opconform.report.summary import verdict
from opconform.results.model import Ceiling, Coverage, Results, Shard, Unit
from opconform.spec.catalog import catalog
from samples import check, failure, hostile_results, run, timing


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def pages_of(results, directory):
    write_report(results, directory)
    return {path.resolve(): Page(path) for path in sorted(directory.rglob("*.html"))}


@pytest.mark.parametrize(
    "fields",
    [
        {"served": "fallback"},
        {"emulated": True},
        {"declined": 1},
        {"claim": "write only"},
        {"conventions": ["unsorted"]},
        *({"status": word} for word in ("fail", "crash", "timeout", "known", "unsupported", "unavailable")),
    ],
    ids=str,
)
def test_only_a_whole_native_pass_is_green(fields):
    assert check_badge(check()).kind == operator_badge([check()]).kind == "pass"
    assert check_badge(check(**fields)).kind != "pass"
    assert operator_badge([check(), check(dtype="int8", **fields)]).kind != "pass"


def test_a_call_that_the_spec_lets_fall_back_counts_only_if_it_is_wrong():
    allowed = {"storage": ["csr"], "rule": None, "served": "fallback"}
    assert operator_badge([check(), check(**allowed)]).kind == "pass"
    assert operator_badge([check(), check(**allowed, status="fail")]).kind == "fail"
    assert operator_badge([check(**allowed)]).kind == "fallback"


@pytest.mark.parametrize(
    "fields",
    [
        {"checks": []},
        {"complete": False},
        {"not_run": [Unit(backend="mine", op="take", dtype="int8", rule=1)]},
        {"checks": [check(), check(backend="gpu", status="unavailable")]},
        {"checks": [check(), check(backend="idle", status="unsupported")]},
        {"checks": [check(served="fallback")]},
        {"benchmarks": [timing("mine", 1, op="dot")]},
        {"benchmarks": [timing("other", 1)]},
        {"checks": [check(emulated=True)]},
        {"benchmarks": [timing("mine", 1, status="fail")]},
    ],
)
def test_the_headline_is_green_only_if_all_ran_and_passed(fields):
    assert verdict(Results(checks=[check()])).kind == "pass"
    assert verdict(Results(**{"checks": [check()], **fields})).kind != "pass"


def test_a_missing_shard_is_named_on_the_first_screen(tmp_path):
    shard = Results(complete=False, runs=[run(1, shard=Shard(index=1, count=2, of="x"))], checks=[check()])
    page = Page(write_report(combine([shard])[0], tmp_path))
    assert "shard 2 of 2 is missing" in page.text


@pytest.mark.parametrize(
    ("other", "flags"),
    [
        ({}, []),
        ({"status": "unsupported"}, []),
        ({"status": "crash"}, ["failing", "differ"]),
        ({"status": "fail", "dtype": "int8"}, ["failing"]),
        ({"status": "known"}, ["differ", "known"]),
        ({"conventions": ["unsorted"]}, ["differ", "convention"]),
        ({"served": "fallback"}, ["fallback"]),
        ({"served": "fallback", "rule": None}, []),
    ],
    ids=str,
)
def test_what_each_filter_picks(other, flags):
    assert Matrix(Results(checks=[check(), check(backend="other", **other)])).row_flags("take") == flags


def test_a_failure_is_put_under_the_request_that_it_needs():
    coverage = Coverage(requests={"write": 7, "inplace": 2})
    (row,) = rows_of([check(status="fail", failure="1", coverage=coverage)])
    found = row.requests({"1": failure(request="x_grad: inplace over add")})
    assert found == {"write": {"float32": 7}, "inplace": {"float32": None}, "add": {}, "null": {}}


def test_users_text_adds_no_markup(tmp_path):
    def markup(results, directory):
        pages = pages_of(results, tmp_path / directory).values()
        return sorted(
            [(tag, *attributes) for tag, attributes in page.tags if tag not in ("code", "wbr")]
            for page in pages
        )

    assert markup(hostile_results(), "deep/hostile") == markup(hostile_results("a"), "deep/plain")
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert path.relative_to(tmp_path).parts[1] in ("hostile", "plain")
        assert not re.search("[\x00\x1b]", path.read_text())


def test_every_link_leads_to_a_place_in_the_report(tmp_path):
    results = hostile_results()
    results.operators += map(describe, catalog().select(["take"]))
    results.checks += [check(op="Take"), check(op="take.backward"), check(op="where.backward")]
    results.failures += [failure(id=str(number), snippet="#" * 5000) for number in range(40)]
    pages = pages_of(results, tmp_path)
    assert len(pages) == 5
    for path, page in pages.items():
        links = {attributes.get("href") or attributes.get("src") for _, attributes in page.tags}
        for file, _, anchor in (link.partition("#") for link in links - {None, "data:,"}):
            target = (path.parent / file).resolve() if file else path
            assert target.is_file()
            assert not anchor or anchor in [attributes.get("id") for _, attributes in pages[target].tags]


def test_an_operators_page_is_its_manual(tmp_path):
    results = Results(
        operators=list(map(describe, catalog().select(["take"]))),
        checks=[check(worst_ulps=1.25, worst_share_of_bound=0.4), check(served="fallback", worst_ulps=77)],
    )
    text = pages_of(results, tmp_path)[tmp_path.resolve() / "operators/take.html"].text
    for part in [
        "Gather slices",
        "clip, wrap, raise",
        "[*outer n *inner]",
        "empty axis",
        "1.9",
        "ulps1.25",
        "bound40%",
    ]:
        assert part in text
    assert "77" not in text


def test_a_new_report_removes_the_old_ones_pages_and_nothing_else(tmp_path):
    write_report(Results(checks=[check(op="old")]), tmp_path)
    (tmp_path / "operators/notes.html").write_text("mine")
    write_report(Results(checks=[check()]), tmp_path)
    assert sorted(path.stem for path in tmp_path.glob("operators/*.html")) == ["notes", "take"]


def test_a_grid_tells_unstored_from_zero():
    csr = Csr(np.array([0, 1.5], "float32"), np.array([0, 2]), np.array([0, 2, 2]), (2, 3))
    assert grid_of("x", csr).cells == [["0", None, "1.5"], [None] * 3]
    rows = grid_of("x", RowSparse(np.arange(4).reshape(1, 2, 2), np.array([1]), (2, 2, 2)))
    assert rows.rows == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert rows.cells == [[None, None], [None, None], ["0", "1"], ["2", "3"]]
    assert grid_of("x", np.array(2.0)).cells == [["2"]]
    assert grid_of("x", np.zeros((3, 0))).cells == []


def test_a_large_grid_is_cut_to_the_mismatch():
    values, wrong = np.arange(90_000).reshape(3, 100, 300), np.zeros((3, 100, 300), "int8")
    wrong[0, 0, 0], wrong[2, 50, 299] = 1, 2
    grid = grid_of("observed", values, "observed", wrong)
    ((down, across),) = grid.wrong
    assert (grid.rows[down], grid.columns[across]) == ([2, 50], 299)
    assert grid.cells[down][across] == str(values[2, 50, 299])
    huge = RowSparse(np.ones((1, 2)), np.array([2**62]), (2**63 - 1, 2))
    assert ["1", "1"] in grid_of("x", huge).cells


@given(st.lists(st.floats(1e-12, 1e15), min_size=1, max_size=3))
def test_an_axis_holds_its_values_and_has_a_few_ticks(values):
    scale = LogScale.around(values)
    assert all(0 < scale.at(value) < 100 for value in values)
    assert 1 <= len(scale.ticks) <= 6


ODD = st.sampled_from([0, -1, 1e-300, 1e300, 1e-9, 3])


@settings(max_examples=12)
@given(st.lists(st.tuples(ODD, ODD, ODD), min_size=4, max_size=4), ODD, ODD)
@pytest.mark.slow
def test_absurd_figures_still_make_a_report(tmp_path_factory, figures, bandwidth, peak):
    rows = [
        timing(f"b{number % 2}", 1).model_copy(
            update={"median_s": median, "speedup": ratio, "speedup_interval": (other, ratio)}
            | {"samples_s": [other, median] * 4, "bytes": int(other), "peak_bytes": int(ratio)}
        )
        for number, (median, ratio, other) in enumerate(figures)
    ]
    ceilings = [Ceiling(host="a", device="cpu", bytes_per_s=bandwidth, flops_per_s=peak)]
    results, changes = combine([Results(benchmarks=part, ceilings=ceilings) for part in (rows[:2], rows[2:])])
    page = write_report(results, tmp_path_factory.mktemp("report"), changes).read_text()
    assert not re.search(r'="(nan|inf|-\d[\d.]*)%', page)


def test_a_failure_on_a_workload_shows_in_the_matrix():
    matrix = Matrix(Results(checks=[check()], benchmarks=[timing("mine", 1, status="crash")]))
    assert (matrix.badge("take", "mine").kind, matrix.row_flags("take")) == ("fail", ["failing"])
