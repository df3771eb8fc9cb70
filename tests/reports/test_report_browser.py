"""The report in real Chromium, from file://."""

import pytest

from opconform.describing.manual import describe
from opconform.report.history import combine
from opconform.report.html import write_report
from opconform.results.model import Ceiling, Coverage, Grid, Results
from opconform.spec.catalog import catalog
from samples import check, failure, hostile_results, run, timing

pytestmark = pytest.mark.slow

REPLAY = "opconform replay 'a <b>.jsonl' --backend mine.py"
STYLE = "(element, names) => names.map(name => getComputedStyle(element)[name])"
# No test relies on Chromium's own storage, which a page on disk loses when the machine is busy.
NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('refused'); }})"
DARK_STORAGE = """{
  const items = new Map([["opconform-theme", "dark"]]);
  const value = {getItem: (key) => items.get(key), setItem: (key, item) => items.set(key, item)};
  Object.defineProperty(window, "localStorage", {value});
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    cells = {"storage": "csr", "shape": [1, 4], "rows": [[0]], "columns": [0, 1, 2, 3]}
    grid = Grid(name="observed", role="observed", **cells, cells=[["1", None, "0", "9"]], wrong=[(0, 3)])
    results = Results(
        runs=[run(2)],
        operators=list(map(describe, catalog().select(["take", "dot"]))),
        checks=[
            check(op="abs", coverage=Coverage(requests={"add": 41})),
            check(op="dot", status="known"),
            check(op="sum", served="fallback"),
            check(status="fail", failure="1"),
            *(check(backend="other", op=op, emulated=True) for op in ("abs", "take")),
        ],
        failures=[failure(grids=[grid], replay=REPLAY)],
        benchmarks=[timing("reference", 0.1), timing("other", 0.01)],
        ceilings=[Ceiling(host="a", device="cpu", bytes_per_s=1e10, flops_per_s=1e11)],
    )
    results, changes = combine([Results(runs=[run(1)], benchmarks=[timing("other", 0.02)]), results])
    return write_report(results, tmp_path_factory.mktemp("site"), changes)


def shown(page):
    return page.locator(".matrix tbody th:visible").all_inner_texts()


def test_the_first_screen_says_what_is_broken_and_what_is_fastest(page, site):
    page.goto(site.as_uri())
    for locator, text in ((".findings a", "mine · take(dense) · float32"), (".scores tbody th", "other")):
        first = page.locator(locator).first
        assert (first.inner_text(), first.bounding_box()["y"] < 700) == (text, True)


def test_search_and_filters_are_kept_in_the_url(page, site):
    page.goto(site.as_uri())
    expected = {"Failing": "take", "Backends differ": "take", "Fallback": "sum", "Known": "dot"}
    for label, op in expected.items():
        page.get_by_role("radio", name=label).check()
        assert shown(page) == [op]
    page.get_by_label("Search").fill("LinAlg")
    assert page.evaluate("location.href") == site.as_uri() + "?show=known&q=LinAlg"
    page.goto(site.as_uri() + "?show=known&q=abs")
    assert (shown(page), page.locator("#conformance output").inner_text()) == ([], "Nothing matches")
    page.goto(site.as_uri() + "?show=nonsense&q=_sparse_d")
    assert shown(page) == ["dot"]  # It is also called _sparse_dot.


def test_the_keyboard_leads_from_the_matrix_down_to_a_request(page, site):
    page.goto(site.as_uri())
    page.get_by_label("Search").focus()
    # Past the filters and the table of changes. The failing operator is above abs.
    for key in ("Tab", "Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowUp"):
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    page.wait_for_url("**/operators/abs.html#forward-0")
    request = page.locator("#forward-0 tr", has_text="add")
    assert not request.is_visible()
    page.locator("#forward-0 button").press("Enter")
    assert (request.is_visible(), request.inner_text().split()) == (True, ["add", "41"])


def test_a_failures_cells_differ_without_colour_and_its_command_can_be_copied(page, site):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(site.as_uri())
    cells = page.locator(".observed td:not(.corner)").all()
    assert len({tuple(cell.evaluate(STYLE, ["borderStyle", "outlineStyle"])) for cell in cells}) == 4
    page.get_by_label("Copy the command").click()
    assert page.evaluate("navigator.clipboard.readText()") == REPLAY


def is_dark(page):
    (colour,) = page.locator("body").evaluate(STYLE, ["backgroundColor"])
    return int(colour.removeprefix("rgb(").split(",")[0]) < 64


@pytest.mark.parametrize("prelude", [";", NO_STORAGE], ids=["storage", "no storage"])
def test_the_theme_follows_the_system_until_it_is_switched(page, site, prelude):
    page.add_init_script(prelude)
    page.goto(site.as_uri())
    assert not is_dark(page)
    page.emulate_media(color_scheme="dark")
    assert is_dark(page)
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert not is_dark(page)
    page.locator(".matrix td a[href*=abs]").first.click()
    page.wait_for_url("**/abs.html*")
    assert (page.url.split("/")[-1], is_dark(page)) == ("abs.html?theme=light#forward-0", False)


def test_the_theme_is_stored_for_the_next_report(page, site):
    page.add_init_script(DARK_STORAGE)
    page.goto(site.as_uri() + "?theme=nonsense")
    assert is_dark(page)
    page.get_by_label("Switch between light and dark").click()
    assert page.evaluate("localStorage.getItem('opconform-theme')") == "light"


def test_a_theme_that_was_chosen_on_a_later_page_holds_after_going_back(page, site):
    page.goto(site.as_uri() + "?theme=light")
    page.locator(".matrix td a[href*=abs]").first.click()
    page.wait_for_url("**/abs.html*")
    page.add_init_script(DARK_STORAGE)
    page.go_back()
    assert (page.url.split("/")[-1], is_dark(page)) == ("index.html?theme=dark", True)


def test_no_page_is_wider_than_a_phone_and_users_text_does_not_run(page, site, tmp_path):
    hostile = write_report(hostile_results(), tmp_path)
    page.set_viewport_size({"width": 360, "height": 740})
    for path in (
        site,
        site.parent / "operators/take.html",
        hostile,
        *tmp_path.glob("operators/script*.html"),
    ):
        page.goto(path.as_uri())
        assert (page.evaluate("document.documentElement.scrollWidth"), path.name) == (360, path.name)
        assert "opconform" in page.title()


def test_on_a_phone_a_grid_opens_at_its_mismatch(page, tmp_path):
    cells = {"shape": [8], "rows": [[]], "columns": list(range(8)), "cells": [["0.7310586"] * 8]}
    grid = Grid(name="observed", role="observed", wrong=[(0, 7)], **cells)
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(write_report(Results(failures=[failure(grids=[grid])]), tmp_path).as_uri())
    assert page.locator("td.wrong").evaluate("cell => cell.getBoundingClientRect().right") < 390


def test_without_scripts_everything_shows(browser, site):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(site.as_uri())
        assert shown(page) == ["take", "abs", "dot", "sum"]
        assert not page.get_by_label("Search").is_visible()
        page.goto((site.parent / "operators/abs.html").as_uri())
        assert page.locator("#forward-0 tr", has_text="add").is_visible()
