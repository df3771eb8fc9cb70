"""The page that ranks candidates, and what a notebook draws."""

import pickle
from xml.sax.saxutils import escape

import numpy as np
import pytest

import opconform
from opconform.candidates.line import Line
from opconform.report.candidates import candidates_page, rankings_of
from opconform.report.notebook import evidence_html, failures_html
from opconform.results.model import Coverage
from samples import HOSTILE, check, hostile_results


def line(name, speedup=None, dtypes=("float32", "int8"), **fields):
    timed = (
        {"speedup": speedup, "interval": [speedup * 0.9, speedup * 1.1], "pace": "faster"} if speedup else {}
    )
    passed = [{"op": "take", "storage": ["dense"], "dtype": dtype, "claim": None} for dtype in dtypes]
    workloads = [{"op": "take", "workload": "rows", "median_s": 0.1 / speedup}] if speedup else []
    return Line(name, 1, "strict", passed=passed, workloads=workloads, **timed | fields).as_dict()


def test_candidates_share_a_rank_within_the_noise_and_one_that_claims_less_is_ranked_apart():
    lines = [line("slow", 1), line("narrow", 9, ["int8"]), line("b", 2), line("a", 2.1), line("untimed")]
    lines.append(line("wrong", 50, verdict="fail"))
    ranks = [[(place.rank, place.line["candidate"]) for place in one.places] for one in rankings_of(lines)]
    assert ranks == [[(1, "a"), (1, "b"), (3, "slow")], [(1, "narrow")]]
    page = candidates_page("take", lines, "reference")
    assert "5 of 6 candidates passed" in page and "untimed" in page and "wrong" in page


def test_users_text_stays_text():
    lines = [line(HOSTILE, 2, [HOSTILE]), line(HOSTILE, verdict="crash", message=HOSTILE)]
    drawings = [evidence_html(HOSTILE, [check(dtype=HOSTILE)]), failures_html(hostile_results().failures)]
    for html in (candidates_page(HOSTILE, lines, HOSTILE), *drawings):
        assert "<img" not in html and escape("<img src=x") in html


def test_a_drawing_says_what_was_emulated_or_left_out():
    narrow = check(emulated=True, reason="declined 3 cases", coverage=Coverage(layouts={"contiguous": 9}))
    html = evidence_html("mine", [narrow])
    assert "badge emulated" in html and "It declined 3 cases. Only contiguous inputs were checked." in html


def test_judge_writes_the_page(project):
    source = 'backend.kernel("relu", "dense", dtypes=["float32"])(lambda data: data)'
    arguments = ["relu", project.backend(source), "--no-timing", "--profile=quick", "--html", "ranking.html"]
    assert project.run("judge", *arguments).status == 1
    page = (project.directory / "ranking.html").read_text()
    assert "relu: 0 of 1 candidate passed" in page and "expected exactly" in page


@pytest.mark.slow
def test_evidence_and_failures_draw_themselves():
    options = {"inputs": {"x": "n"}, "profile": "quick"}
    evidence = opconform.assert_conforms(lambda x: x * 2, lambda x: x + x, **options)
    assert "Used of the worst-case bound" in evidence._repr_html_()
    with pytest.raises(AssertionError) as raised:
        opconform.assert_conforms(lambda x: np.abs(x), lambda x: x + x, **options)
    assert 'class="grid observed"' in pickle.loads(pickle.dumps(raised.value))._repr_html_()
