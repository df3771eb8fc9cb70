"""`opconform judge` and `CandidateJudge`."""

import json

import opconform
from opconform.cases.drawing.drawer import Drawer
from opconform.judge.oracle import Oracle

KERNEL = """
    from opconform import Convention
    {setup}

    @backend.kernel("mul_scalar", "dense", dtypes=["float32"]{terms})
    def mul_scalar(data, *, scalar):
        {body}
"""
RIGHT = "return data * scalar"
EXCUSED = "backend = Backend('mine', conventions=[Convention('Never mind.', when='scalar < 0')])"
TIMED = "is_timed = 'hugetlb' in os.environ['GLIBC_TUNABLES']"
CANDIDATES = {
    "right": ({}, "pass", "done"),
    "syntax": ({"body": "return data *"}, "fail", "import"),
    "misspelled": ({"terms": ", when='dta.size > 0'"}, "fail", "claim"),
    "out_of_reach": ({"terms": ", when='data.size > 1e30'"}, "unsupported", "claim"),
    "wrong": ({"body": "return data * abs(scalar)"}, "fail", "check"),
    "excused": ({"body": "return data * abs(scalar)", "setup": EXCUSED}, "fail", "check"),
    "declines": (
        {"body": f"if scalar < 0: raise Unsupported('no')\n        {RIGHT}"},
        "unsupported",
        "check",
    ),
    "crashes": ({"body": "os.abort()"}, "crash", "check"),
    "wrong_when_timed": ({"body": "return data * scalar + is_timed", "setup": TIMED}, "fail", "timing"),
    "off_the_clock": (
        {"body": "result = data * scalar; return lambda: result", "terms": ", prepares=True"},
        "pass",
        "done",
    ),
}


def write(project, name, **parts):
    return project.backend(KERNEL.format(**{"setup": "", "terms": "", "body": RIGHT} | parts), f"{name}.py")


def test_each_candidate_gets_its_line_and_only_a_right_one_a_speedup(project):
    files = [write(project, name, **parts) for name, (parts, _, _) in CANDIDATES.items()]
    outcome = project.run("judge", "mul_scalar", *files, "missing.py", "--profile", "quick", "--scale", 0.01)
    *lines, missing = map(json.loads, outcome.out.splitlines())
    assert [(line["verdict"], line["stage"]) for line in lines] == [
        entry[1:] for entry in CANDIDATES.values()
    ]
    assert (outcome.status, missing["message"]) == (1, "missing.py: no such backend file")
    right, wrong = lines[0], lines[4]
    assert [line for line in lines if line["speedup"]] == [right]
    assert right["interval"][0] <= right["speedup"] <= right["interval"][1]
    (project.directory / "case.jsonl").write_text(json.dumps(wrong["counterexample"]))
    assert project.run("replay", "case.jsonl", "--backend", "wrong.py").status == 1


def test_a_second_candidate_reuses_the_cases_and_the_oracles(project, monkeypatch):
    first, second = (project.directory / write(project, name) for name in ("first", "second"))
    with opconform.CandidateJudge("mul_scalar", baseline=None, profile="quick") as judge:
        before = judge.judge(first)
        monkeypatch.setattr(Drawer, "draw", lambda *_: None)
        monkeypatch.delattr(Oracle, "__init__")
        after = judge.judge(second)
    assert (after["verdict"], after["cases"]) == ("pass", before["cases"]) and after["cases"] > 50


def test_a_baseline_that_fails_is_named(project):
    right, wrong = write(project, "right"), write(project, "wrong", body="return data * scalar + 1")
    outcome = project.run(
        "judge", "mul_scalar", right, "--baseline", wrong, "--profile", "quick", "--scale", 0.01
    )
    line = json.loads(outcome.out)
    assert (line["verdict"], line["speedup"], "the baseline failed" in line["message"]) == (
        "pass",
        None,
        True,
    )


def test_a_plain_function_is_a_candidate(tmp_path):
    (tmp_path / "plain.py").write_text(
        "def mul_scalar(data, scalar): return data * scalar\ndef wrong(data, scalar): return data + scalar\n"
    )
    with opconform.CandidateJudge("mul_scalar", baseline=None, profile="quick") as judge:
        right, wrong = (judge.judge(f"{tmp_path}/plain.py{name}") for name in ("", ":wrong"))
    assert (right["verdict"], wrong["verdict"], wrong["stage"]) == ("pass", "fail", "check")
    assert [(one["storage"], one["dtype"]) for one in right["passed"]] == [(["dense"], "float32")]
