"""What a library may do differently, its own tensors, and an interpreter of its own."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from opconform import Csr, RowSparse
from opconform.backend.conventions import conformed

QUICK = "--direction", "forward", "--dtype", "float32", "--profile", "quick"

KERNEL = """
    from opconform import Convention
    backend = Backend("mine", conventions=[{convention}])

    @backend.kernel("mul_scalar", "row_sparse")
    def mul_scalar(data, *, scalar):
        values, indices = data.data * scalar, data.indices
        {change}
        return RowSparse(values, indices, data.shape)
"""


@pytest.mark.parametrize(
    ("terms", "change"),
    [
        ("allows='unsorted'", "values, indices = values[::-1], indices[::-1]"),
        ("allows='dtype'", "values = values.astype('float64')"),
        (
            "allows='storage'",
            "if data.shape[0] < 99: return RowSparse(values, indices, data.shape).to_dense()",
        ),
        ("allows='pattern'", "if not values.any(): values, indices = values[:0], indices[:0]"),
        ("when='scalar < 0'", "values = data.data * abs(scalar) if scalar < 0 else values"),
    ],
    ids=["unsorted", "dtype", "storage", "pattern", "when"],
)
def test_a_declared_difference_is_shown_and_an_undeclared_one_fails(project, terms, change):
    def check(convention, *options):
        source = KERNEL.format(convention=convention, change=change)
        return project.check(
            source, "mul_scalar", "--storage", "row_sparse", *QUICK, "--profile", "default", *options
        )

    assert check(f"Convention('It differs.', ops='div_*', {terms})", "--fail-fast").status == 1
    strict = check(f"Convention('It differs.', ops='*_scalar', {terms})", "--strict")
    (row,) = strict.results()["checks"]
    assert (strict.status, row["status"], row["conventions"]) == (1, "pass", ["It differs."])


def test_leeway_hides_no_wrong_value(project):
    convention = (
        "Convention('Lax.', allows=['unsorted', 'duplicates', 'dtype', 'storage', 'pattern', 'errors'])"
    )
    source = KERNEL.format(convention=convention, change="values, indices = values[:0:-1], indices[:0:-1]")
    assert project.check(source, "mul_scalar", *QUICK).statuses() == {"fail"}


def test_a_misspelled_convention_is_refused(project):
    outcome = project.check(KERNEL.format(convention="Convention('x', ops='mul_scaler')", change=""), "abs")
    assert (outcome.status, "Did you mean 'mul_scalar'" in outcome.err) == (2, True)


def test_repeated_entries_are_summed_within_a_row_only():
    csr = Csr(np.float32([1, 2, 4, 8]), np.array([1, 0, 1, 1]), np.array([0, 3, 4]), (2, 2))
    rows = RowSparse(np.float32([[1, 2], [0, 8], [1, 3]]), np.array([0, 1, 0]), (2, 2))
    for tensor, stype in ((csr, "csr"), (rows, "row_sparse")):
        found, used = conformed(tensor, stype, "float32", (2, 2), ["unsorted", "duplicates"])
        assert (found.to_dense().tolist(), used) == ([[2, 5], [0, 8]], {"unsorted", "duplicates"})


@pytest.mark.parametrize(("addend", "status"), [("out[0]", "pass"), ("0", "fail")])
def test_a_librarys_copy_of_out_is_what_is_judged(project, addend, status):
    source = f"""
        backend = Backend("mine", wrap=lambda array: [array.copy()], unwrap=lambda box: box[0])

        @backend.kernel("mul_scalar", "dense", requests=["write", "add"], prepares=True)
        def mul_scalar(data, *, scalar, out, req):
            def run():
                if out is None:
                    return [data[0] * scalar]
                out[0][...] = data[0] * scalar + ({addend} if req == "add" else 0)
                return out
            return run
    """
    assert project.check(source, "mul_scalar", *QUICK).statuses() == {status}


@pytest.fixture
def two_interpreters(project):
    """`bare` has NumPy and nothing else. `empty` has not even that."""
    for name in ("bare", "empty"):
        venv.create(project.directory / name, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": project.directory / "bare"}))
    for path in Path(np.__file__).parent.parent.glob("numpy*"):
        (site / path.name).symlink_to(path)
    project.backend("""
        @backend.kernel("mul_scalar", "dense", when="dtype in ('float32', 'bfloat16')")
        def mul_scalar(data, *, scalar):
            return data * scalar + (sys.prefix.endswith("bare") and "SPOIL" in os.environ)
    """)
    labels = {"good": "bare", "spoilt": "bare", "empty": "empty", "missing": "nowhere"}
    tables = (
        f'[tool.opconform.backend.{label}]\nsource = "mine.py"\npython = "{name}/bin/python"\n'
        + "env = {SPOIL = 1}\n" * (label == "spoilt")
        for label, name in labels.items()
    )
    (project.directory / "pyproject.toml").write_text("".join(tables))


@pytest.mark.usefixtures("two_interpreters")
def test_one_backend_runs_under_several_labels_in_other_interpreters(project):
    labels = "-bgood", "-bspoilt", "-bempty", "-bmissing"
    outcome = project.run("check", "mul_scalar", *labels, "--storage", "dense", *QUICK, "--dtype", "bfloat16")
    rows = {(row["backend"], row["dtype"], row["status"]) for row in outcome.results()["checks"]}
    assert rows == {
        ("good", "float32", "pass"),
        ("spoilt", "float32", "fail"),
        *((label, "bfloat16", "unsupported") for label in ("good", "spoilt")),
        *((label, "", "unavailable") for label in ("empty", "missing")),
    }
    assert "needs NumPy" in outcome.out and "nowhere/bin/python does not exist" in outcome.out
    (snippet,) = (project.directory / "reports" / "failures").glob("spoilt-*.py")
    printed = subprocess.check_output(
        [sys.executable, snippet], cwd=project.directory, text=True
    ).splitlines()
    reference, spoilt = (line.split(maxsplit=1) for line in printed)
    assert (reference[0], spoilt[0], reference[1] != spoilt[1]) == ("reference", "spoilt", True)


@pytest.mark.parametrize(
    ("allows", "body", "status"),
    [
        ("dtype", "data * data * a + data * b + c", "fail"),
        ("stepwise", "data * data * a + data * b + c", "pass"),
        ("stepwise", "(data * data * a + data * b + c) * 1.01", "fail"),
    ],
)
def test_a_library_may_declare_that_it_rounds_each_step(project, allows, body, status):
    source = f"""
        from opconform import Convention
        backend = Backend("mine", conventions=[Convention("It rounds.", allows="{allows}")])

        @backend.kernel("quadratic", "dense", dtypes=["float16", "float32"], when="a == b == c == 7")
        def quadratic(data, *, a, b, c):
            return {body}
    """
    outcome = project.check(source, "quadratic", "--profile=quick", "--storage=dense", "--direction=forward")
    checks = {row["dtype"]: row for row in outcome.results()["checks"]}
    assert (checks["float16"]["status"], checks["float32"]["conventions"]) == (status, [])
    assert checks["float16"]["conventions"] == ["It rounds."] * (allows == "stepwise")
