"""One report of four runs with different backends, read in Chromium as a user would."""

import re
from urllib.parse import urlsplit

import numpy as np
import pytest

from opconform.describing.error_map import error_map_of
from opconform.judge.verdict import Verdict
from opconform.report.history import combine
from opconform.report.html import write_report
from opconform.results.model import (
    BackendEntry,
    Ceiling,
    KnownFailureEntry,
    OperatorEntry,
    Results,
    SweepPoint,
)
from opconform.results.ratios import paired_ratio
from samples import check, failure, run, timed_together, timing

pytestmark = pytest.mark.slow

BROKEN = [f"op{number:02}" for number in range(32)]
SIZES = "data row_sparse 400000×64 (100,000 stored), indices dense 200000"
REASON = "out is a malformed row_sparse tensor: row 129899 comes after row 137210: indices must be sorted"
REPLAY = "opconform bench retain --workload half --backend mxnet --scale 0.5"
DTYPES = ["float32", "float64", "float16", "bfloat16"]


def libraries():
    """mxnet is only timed, and fails on 33 workloads."""
    rows = timed_together(
        {"reference": 0.1, "numba": 0.01, "scipy": 0.05}, op="retain.backward", workload="half"
    )
    rows += timed_together({"reference": 0.1, "numba": 0.02, "mxnet": 0.03}, op="abs")
    rows += timed_together({"reference": 0.002, "numba": 0.0001}, op="zeros_like")
    for op in [*BROKEN, "retain"]:
        where = {"op": op, "workload": "half", "inputs": SIZES}
        rows += timed_together({"reference": 0.1, "numba": 0.02}, **where)
        told = {"reason": REASON, "replay": REPLAY if op == "retain" else None}
        rows.append(timing("mxnet", 1, status="fail", speedup=None, **told, **where))
    steady, unsteady = timed_together({"reference": 0.00432, "torch": 0.00349}, op="elemwise_add")
    steady.samples_s = [0.00555, 0.00434, 0.00417, 0.0043, 0.00438, 0.00422]
    unsteady.samples_s = [0.01407, 0.02601, 0.00254, 0.00351, 0.00347, 0.00313]
    ratio = paired_ratio(steady.samples_s, unsteady.samples_s)
    unsteady.speedup, unsteady.speedup_interval = ratio.estimate, ratio.interval
    for share in (0.01, 0.1):
        point = SweepPoint(name="rows", over="density", value=share, pattern="uniform", form="sparse")
        rows += timed_together({"reference": share, "numba": 0.005}, workload=f"rows@{share}", sweep=point)
    ceiling = Ceiling(host="a", device="cpu", bytes_per_s=1e10, flops_per_s=1e11)
    return Results(runs=[run(1, "bench")], benchmarks=[*rows, steady, unsteady], ceilings=[ceiling])


def checked():
    wrong = np.zeros((2, 8, 100, 130), "int8")
    wrong[:, 3, :, 128:] = 1
    errors = {"worst_ulps": 1.25, "worst_share_of_bound": 0.4, "worst_share_of_typical": 0.2}
    evidence = {"smallest_error": 2e-6, "largest_shapes": {"a": [4133, 3]}, "share_freed": 0.0}
    absent = {"storage": [], "dtype": "", "rule": None, "status": "unavailable", "served": "none"}
    return Results(
        runs=[run(3)],
        backends=[BackendEntry(name="gpu", available=False, reason="no CUDA device")],
        checks=[
            *(check(backend="numba", dtype=dtype, **errors, **evidence) for dtype in DTYPES),
            check(backend="numba", storage=["csr"], rule=None, served="fallback"),
            check(status="fail", failure="1"),
            check(op="dot", status="known"),
            check(backend="gpu", reason="no CUDA device", **absent),
        ],
        failures=[failure(error_map=error_map_of(Verdict("fail", wrong=wrong)))],
        known_failures=[
            KnownFailureEntry(backend="mine", op="dot", reason="why", place="x", still_fails=True)
        ],
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    later = timed_together({"reference": 0.004, "scipy": 0.002}, op="retain.backward", workload="half")
    elsewhere = timed_together({"reference": 0.001, "numba": 0.004}, op="abs", host="b")
    parts = [libraries(), checked(), Results(runs=[run(2, "bench")], benchmarks=later)]
    results, changes = combine([*parts, Results(runs=[run(4, "bench", host="b")], benchmarks=elsewhere)])
    return write_report(results, tmp_path_factory.mktemp("site"), changes)


@pytest.fixture
def front(page, site):
    page.goto(site.as_uri())
    return page


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(f"{selector}:visible").all_inner_texts()]


def follow(page, link):
    """The page rewrites its own address as it goes, so only the link's target shows that it has arrived."""
    path, anchor = link.evaluate("link => [link.pathname, link.hash]")
    link.press("Enter")
    page.wait_for_url(lambda url: (urlsplit(url).path, urlsplit(url).fragment) == (path, anchor[1:]))


def test_a_backend_that_was_only_timed_has_a_column_a_bar_and_failures_to_find(front):
    front.get_by_role("radio", name="Failing").check()
    front.get_by_label("Search").fill("retain")
    assert texts(front, ".matrix tbody th") == ["retain"]
    row = dict(zip(texts(front, ".matrix thead th")[1:], texts(front, ".matrix tbody td"), strict=True))
    assert (row["mxnet"], row["numba"], row["mine"]) == ("✕ 1 workload failed", "○ only timed", "– not run")
    assert texts(front, ".failure > summary") == ["✕ fail mxnet · retain(dense) · float32 · workload half"]
    assert "mxnet 33 failing 1 only timed 4 not run no checks" in texts(front, ".board tr")


def test_one_search_filters_every_table_by_operator_workload_or_backend(front):
    front.locator("summary", has_text="Every median").first.click()

    def found(query):
        front.get_by_label("Search").fill(query)
        tables = (".matrix", "#speed .ratios", ".medians", "#changes")
        return [texts(front, f"{table} tbody th a") for table in tables]

    assert found("abs") == [["abs"], ["abs", "abs"], ["abs"], []]
    backward = ["retain.backward"]
    assert found("retain.backward · half") == [backward, backward * 2, backward, backward * 2]
    assert found("mxnet · op31(dense) · float32 · workload half") == [["op31"]] * 3 + [[]]
    assert (len(texts(front, ".failure")), texts(front, "#known details")) == (1, [])
    assert found("torch") == [["elemwise_add"]] * 3 + [[]]
    assert found("rows@0.1")[:2] == [["take"], []]
    assert texts(front, ".plot figcaption b") == [
        "Roofline of cpu",
        "Bandwidth on cpu",
        "take · rows, by density",
    ]
    front.get_by_role("radio", name="Failing").check()
    assert (found("mine")[0], found("numba")[0]) == (["take"], [])


def test_the_first_screen_says_what_was_not_checked_and_its_bars_add_up(front):
    assert texts(front, ".hero p")[0].startswith("38 operators · 6 backends · 7 checks")
    assert "gpu is unavailable: no CUDA device" in texts(front, ".findings")[0]
    rows = front.locator(".board tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.querySelectorAll('td')].map("
        "cell => [...cell.querySelectorAll('b')].reduce((sum, count) => sum + +count.textContent, 0)))"
    )
    assert ([operators for operators, _ in rows], sum(checks for _, checks in rows)) == ([38] * 6, 7)
    assert "numba 1 pass 35 only timed 2 not run 4 pass" in texts(front, ".board tr")
    link = front.get_by_role("link", name="36 of 38 operators had no conformance check.")
    assert link.bounding_box()["y"] < 700
    follow(front, link)
    assert set(texts(front, ".matrix tbody th")) & {"abs", "take", "dot"} == {"abs"}


def test_only_rivals_of_one_run_are_ranked_and_a_lead_has_its_interval(front):
    front.get_by_label("Search").fill("retain.backward")
    assert texts(front, "#speed .ratios td:last-child") == [
        "numba 10.0 ms 5.00× (5.00–5.00) scipy",
        "scipy 2.00 ms 2.00× (2.00–2.00) reference",
    ]
    charted = front.locator("#speed .strip:visible").evaluate_all("all => all.map(one => one.ariaLabel)")
    assert charted == ["numba 10.0×, scipy 2.00×", "scipy 2.00×"]
    front.get_by_label("Search").fill("abs")
    assert texts(front, "#speed h3 small") == ["2030-01-01 · one · host a", "2030-01-04 · one · host b"]
    assert [text.split()[0] for text in texts(front, "#speed .ratios td:last-child")] == [
        "numba",
        "reference",
    ]


def test_a_ratio_that_the_medians_do_not_give_comes_with_the_reason(front):
    row = front.locator("#speed .ratios tr", has_text="elemwise_add")
    assert "~ unsteady" in row.inner_text() and "not clear" in row.inner_text()
    assert texts(front, "#speed .ratios .unsteady") == ["~ unsteady"]
    follow(front, row.get_by_role("link"))
    (figures,) = texts(front, ":target")
    assert "torch is 0.80× reference round by round, but 1.24× by the medians" in figures
    assert "torch took from 2.54 ms to 26.0 ms" in figures


def test_a_ceiling_that_a_time_refutes_is_not_shown(page, site):
    page.goto((site.parent / "operators/zeros_like.html").as_uri())
    (figures,) = texts(page, ".figures tbody")
    assert "%" not in figures and "No share of the ceiling is given" in figures
    page.goto((site.parent / "operators/abs.html").as_uri())
    assert re.findall(r"\d+%", " ".join(texts(page, ".figures tbody"))) == ["5%", "3%", "1%"]


def test_a_red_cell_and_a_workloads_failure_lead_to_each_other(front):
    follow(front, front.locator(".matrix tr", has_text="retain").locator(".fail"))
    card = front.url.partition("#")[2]
    follow(front, front.locator(":target .findings a"))
    (told,) = texts(front, ":target")
    assert SIZES in told and REASON in told and REPLAY in told
    number = front.url.partition("#")[2]
    assert front.get_by_role("link", name="retain on mxnet").get_attribute("href") == f"#{card}"
    follow(front, front.get_by_role("link", name="This workload's timings"))
    follow(front, front.locator(":target a.fail"))
    assert (front.url.endswith(f"retain.html#{number}"), int(number.split("-")[1]) > 30) == (True, True)
    follow(front, front.get_by_role("link", name="Among all failures"))
    assert REPLAY in texts(front, ":target")[0] and front.url.endswith(f"index.html#{number}")


def test_a_large_wrong_tensor_has_a_map_and_a_pass_has_its_evidence(page, site):
    page.goto((site.parent / "operators/take.html").as_uri())
    assert texts(page, ".axes dt")[1::2] == [
        "axis 1 of length 8: errors at 3",
        "axis 3 of length 130: errors at 128–129",
    ]
    whole, wrong = (page.locator(f".plane {tag}").bounding_box() for tag in ("svg", "path"))
    assert (wrong["x"] - whole["x"]) / whole["width"] == pytest.approx(32 / 33, abs=0.01)
    assert wrong["height"] == pytest.approx(whole["height"], abs=1)
    rows = [row.rsplit(" ", 3)[0] for row in texts(page, ".evidence tbody tr")[1:5]]
    assert rows == [
        "Elements judged 100%",
        "Worst error, in ulps 1.25",
        "Used of the worst-case bound 40%",
        "Used of the limit on typical error 20%",
    ]
    allowed, used = (page.locator(name).first.bounding_box()["width"] for name in (".meter", ".meter i"))
    assert used / allowed == pytest.approx(0.4, abs=0.03)
    assert "1 + 2e-06" in texts(page, ".evidence")[0] and "a 4133×3" in texts(page, ".backend")[0]


PLACE = """() => [scrollY, document.querySelector(".matrix").parentElement.scrollTop, location.search,
    document.querySelector("[name=q]").value, document.querySelector("[name=show]:checked").value,
    document.querySelectorAll("details[open]").length, document.documentElement.dataset.theme]"""


def test_going_back_finds_the_same_place_filter_and_theme(front):
    front.get_by_label("Switch between light and dark").click()
    front.get_by_role("radio", name="Failing").check()
    front.get_by_label("Search").fill("half")
    front.locator(".failure > summary").last.click()
    link = front.locator(".matrix tr", has_text="op30").locator(".fail")
    link.focus()
    before = front.evaluate(PLACE)
    assert min(before[:2]) > 100
    follow(front, link)
    front.go_back()
    assert front.evaluate(PLACE) == before

    follow(front, front.get_by_role("link", name="Speed", exact=True))
    front.get_by_label("Search").fill("abs")
    front.go_back()
    assert front.evaluate(PLACE) == before

    follow(front, link)
    follow(front, front.get_by_role("link", name="All operators"))
    assert front.evaluate(PLACE)[3:5] == ["half", "failing"]


def test_a_long_table_is_one_tab_stop(front):
    front.locator("summary", has_text="Every median").first.click()
    stops = front.locator("table:has(a)").evaluate_all(
        "all => all.map(table => [table.parentElement, ...table.querySelectorAll('a')]"
        ".filter(one => one.tabIndex >= 0).length)"
    )
    assert (set(stops), len(stops) > 3) == ({1}, True)
    front.locator("#speed .ratios a").first.focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        front.keyboard.press(key)
    assert texts(front, ":focus") == ["✕ mxnet"]
    front.keyboard.press("Tab")
    assert texts(front, ":focus") == ["Every median"]


@pytest.mark.parametrize("name", ["index.html", "operators/take.html"])
def test_the_legends_explain_every_sign(page, site, name):
    page.goto((site.parent / name).as_uri())
    shown = " ".join(page.locator(".badge, .sign, .unsteady, td b, td small").all_text_contents())
    signs = set(re.findall(r"(?<!\S)[^\w\s](?!\S)", shown))
    assert len(signs) > 3 and signs <= set("".join(texts(page, ".legend dt")))
    words = set(re.findall("[a-z]+", " ".join(texts(page, ".matrix .badge")))) - {"failed"}
    assert words <= set(re.findall("[a-z]+", " ".join(texts(page, ".legend"))))


CUT_OFF = """all => all.filter(one => one.scrollWidth > one.clientWidth + 1
    || one.getBoundingClientRect().right > innerWidth).map(one => one.textContent)"""
NAMES_SCROLLED_AWAY = """all => all.flatMap(table => {
    const box = table.parentElement, name = table.querySelector("tbody th[scope=row]");
    box.scrollLeft = 10000;
    return box.scrollLeft ? [name.getBoundingClientRect().left < box.getBoundingClientRect().left] : [];
})"""


@pytest.mark.parametrize("name", ["index.html", "operators/take.html"])
def test_on_a_phone_failures_are_whole_and_names_stay_beside_their_numbers(page, site, name):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((site.parent / name).as_uri())
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    lines = page.locator(".findings :is(a, small), .failure :is(summary, .message, code, pre)")
    assert (lines.count() > 2, lines.evaluate_all(CUT_OFF)) == (True, [])
    assert set(page.locator("table:has(th[scope=row])").evaluate_all(NAMES_SCROLLED_AWAY)) == {False}


def test_among_many_operators_and_dtypes_the_failure_is_in_view(page, tmp_path):
    ops = [*(f"onnx:Op{number:03}" for number in range(200)), "where"]
    rows = [check(op=op) for op in ops] + [check(op="onnx:Op150", dtype=f"int{bits}") for bits in range(12)]
    rows.append(check(op="onnx:Op150", dtype="uint64", status="fail", failure="1"))
    tagged = [OperatorEntry(name="onnx:Op007", summary="", description="", signature="", tags=["layers"])]
    results = Results(runs=[run(1)], checks=rows, failures=[failure(op="onnx:Op150")], operators=tagged)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(write_report(results, tmp_path).as_uri())
    assert texts(page, ".matrix tbody th")[:3] == ["onnx:Op150", "where", "onnx:Op000"]
    page.get_by_label("Search").fill(page.locator("datalist [data-tag]").get_attribute("value"))
    assert texts(page, ".matrix tbody th") == ["onnx:Op007"]
    page.goto((tmp_path / "operators/onnx_op150.html").as_uri())
    cell = page.locator(".storage .badge.fail").first.bounding_box()
    assert cell["x"] + cell["width"] < 390
