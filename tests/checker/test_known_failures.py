"""A listed failure is forgiven, hides no other, and is reported once it is mended."""

import json

import pytest

KERNEL = """
    @backend.kernel("mul_scalar", "dense", dtypes=["float32", "float64"])
    def mul_scalar(data, *, scalar, out=None, req="write"):
        result = data * scalar
        {fault}
        if req == "add":
            {add}
        elif out is not None and req != "null":
            out[...] = result
        return result if out is None else out
"""
OVERWRITES, ADDS = "out[...] = result", "out += result"
OPTIONS = ("mul_scalar", "--direction=forward", "--storage=dense", "--profile=quick")


def kernel(add=OVERWRITES, fault="pass"):
    return KERNEL.format(add=add, fault=fault)


@pytest.fixture
def listed(project):
    assert project.check(kernel(), *OPTIONS).status == 1
    assert "Added 1 to mine.known.yaml" in project.run("known", "reports/check.json").out
    return project.directory / "mine.known.yaml"


def test_a_drafted_entry_forgives_the_failure_and_the_search_goes_on(project, listed):
    assert "'add' in requests" in listed.read_text().replace("''", "'")
    outcome = project.check(kernel(), *OPTIONS)
    assert (outcome.status, outcome.statuses(), "2 known" in outcome.out) == (0, {"known"}, True)
    assert outcome.results()["checks"][0]["cases"] > 50
    assert ("failed as the known failures say" in outcome.out, "Warning" in outcome.out) == (True, False)
    assert project.check(kernel(), *OPTIONS, "--strict").status == 1
    assert project.check(kernel(), *OPTIONS, "--no-known").status == 1


@pytest.mark.parametrize(
    ("given", "entry", "place"),
    [
        ("mine.py:backend", "", "mine.known.yaml"),
        ("named", "", "mine.known.yaml"),
        ("named", "known = 'bugs.yaml'", "bugs.yaml"),
    ],
)
def test_a_draft_goes_where_the_backend_reads_it(project, given, entry, place):
    project.check(kernel(), *OPTIONS)
    settings = f"[tool.opconform.backend.named]\nsource = 'mine.py'\n{entry}"
    (project.directory / "pyproject.toml").write_text(settings)
    check = ("check", *OPTIONS, "--backend", given)
    assert project.run(*check, "--no-known").status == 1
    assert project.run("known", "reports/check.json").status == 0
    assert ((project.directory / place).exists(), project.run(*check).status) == (True, 0)


def test_an_entry_inside_which_no_case_passes_is_no_success(project):
    broken, options = kernel(fault="raise OSError('bad \\udcff')"), OPTIONS
    assert project.check(broken, *options).status == 1
    assert "mul_scalar has no `when`" in project.run("known", "reports/check.json").out
    outcome = project.check(broken, *options)
    assert (outcome.status, "No case passed in" in outcome.out) == (3, True)


def test_a_new_fault_still_fails_and_is_added_without_loss(project, listed):
    listed.write_text(listed.read_text() + "# Reported upstream.\n")
    before = listed.read_text()
    worse = kernel(fault="if not data.flags.c_contiguous: result = result + 1")
    outcome = project.check(worse, *OPTIONS)
    assert (outcome.status, "Passes with contiguous tensors." in outcome.out) == (1, True)
    assert "Added 1" in project.run("known", "reports/check.json").out
    assert "Added 0" in project.run("known", "reports/check.json").out
    assert listed.read_text().startswith(before)
    assert project.check(worse, *OPTIONS).status == 0


def test_an_entry_that_passes_is_reported_and_no_longer_applies(project, listed):
    outcome = project.check(kernel(ADDS), *OPTIONS)
    assert (outcome.status, outcome.statuses()) == (0, {"pass"})
    assert "now passes" in outcome.out
    assert "mine.known.yaml:4" in outcome.out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reason:", "reasons:", "Did you mean 'reason'"),
        ("in requests", "in request", "Did you mean 'requests'"),
        ("in requests", "not in requests", "outside the entry's own"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_line(project, listed, old, new, message):
    listed.write_text(listed.read_text().replace(old, new))
    outcome = project.check(kernel(), *OPTIONS)
    assert (outcome.status, message in outcome.err, "mine.known.yaml:" in outcome.err) == (2, True, True)


RELU = """
    @backend.kernel("relu", "dense", dtypes=["float32"])
    def relu(data):
        {on_nan}
        {otherwise}
        return np.fmax(data, 0)
"""
SEGFAULTS = "if np.isnan(data).any(): ctypes.string_at(0)"
RAISES = "if np.isnan(data).any(): raise KeyError"
DRAFTED = "out[0] is 0.0, expected exactly nan (1 of 1 elements differ)"


def check_relu(project, entry, on_nan="", otherwise=""):
    counterexample = {
        "op": "relu",
        "inputs": [{"stype": "default", "dtype": "float32", "shape": [1], "data": ["nan"]}],
    }
    listed = {"failures": [{"op": "relu", "counterexample": counterexample, **entry}]}
    (project.directory / "mine.known.yaml").write_text(json.dumps(listed))
    options = "--storage=dense", "--dtype=float32", "--direction=forward", "--profile=quick"
    return project.check(RELU.format(on_nan=on_nan, otherwise=otherwise), "relu", *options)


@pytest.mark.parametrize(
    ("entry", "on_nan", "status"),
    [
        ({"reason": DRAFTED}, "", "known"),
        ({"reason": DRAFTED}, SEGFAULTS, "crash"),
        ({"reason": DRAFTED}, RAISES, "fail"),
        ({"reason": "the process died of SIGSEGV"}, SEGFAULTS, "known"),
        ({"reason": "the process died of SIGSEGV"}, "", "fail"),
        ({"reason": "NaN is lost"}, SEGFAULTS, "crash"),
        ({"reason": "NaN segfaults"}, SEGFAULTS, "known"),
        ({"reason": "NaN", "kinds": "crash"}, SEGFAULTS, "known"),
        ({"reason": "NaN crashes", "kinds": ["value"]}, RAISES, "fail"),
    ],
)
def test_an_entry_excuses_only_its_own_kind_of_failure(project, entry, on_nan, status):
    outcome = check_relu(project, entry | {"when": "not data.finite"}, on_nan)
    assert (outcome.statuses(), outcome.status) == ({status}, int(status != "known"))
    assert ("is not among its `kinds`" in outcome.out) == (status != "known")


def test_cases_inside_an_entry_run_and_show_another_fault_that_compare_sees(project):
    before = check_relu(project, {"reason": DRAFTED})
    (check,) = before.results()["checks"]
    assert (before.status, check["nontrivial"] > 50, check["failed_as_known"] > 0) == (0, True, True)
    (project.directory / "reports/check.json").rename(project.directory / "old.json")
    after = check_relu(project, {"reason": DRAFTED}, otherwise="if data.ndim == 3: raise KeyError")
    assert (after.status, "raised KeyError" in after.out) == (1, True)
    assert project.run("compare", "old.json", "reports/check.json").status == 1
