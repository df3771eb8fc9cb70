"""A user's operators are found, checked and timed like ours."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opconform
from opconform.errors import InputError
from opconform.spec.catalog import load_catalog

EXAMPLES = Path(__file__).parents[2] / "examples" / "operators"
QUICKLY = ("--profile=quick", "--seed=0", "--jobs=1")

SPEC = """\
name: {name}
summary: Scale.
reference: reference.py:scale
inputs: {{x: {{}}}}
shapes: [{{x: n, output: n}}]
"""


def operator_in(directory, name, factor):
    directory.mkdir(parents=True)
    (directory / f"{name}.yaml").write_text(SPEC.format(name=name))
    (directory / "reference.py").write_text(
        "from factor import FACTOR\n\ndef scale(x):\n    return x * FACTOR\n"
    )
    (directory / "factor.py").write_text(f"FACTOR = {factor}\n")
    return directory


@pytest.fixture
def own_catalog(monkeypatch):
    monkeypatch.setenv("OPCONFORM_SPECS", "")
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_the_right_examples_pass_and_each_wrong_one_fails(project):
    backends = [f"--backend={EXAMPLES / name}" for name in ("right.py", "wrong.py")]
    types = "--dtype=float32", "--dtype=bfloat16"
    outcome = project.run(
        "check", "softmax", "rms_norm", "sddmm", "--specs", EXAMPLES, *backends, *types, *QUICKLY
    )
    for op in ("softmax", "softmax.backward", "rms_norm", "sddmm"):
        assert outcome.statuses(backend="right", op=op) == {"pass"}, outcome.out
        assert outcome.statuses(backend="wrong", op=op) == {"fail"}
    assert outcome.statuses(backend="right", op="rms_norm.backward") == {"pass"}


def test_a_derived_gradient_of_a_sparse_operator(own_catalog):
    opconform.add_specs(EXAMPLES)
    mask = opconform.call("cast_storage", np.float32([[0, 2], [3, 0]]), stype="csr")
    out_grad = opconform.call("cast_storage", np.float32([[7, 5], [0, 0]]), stype="csr")
    a, b = np.float32([[1], [4]]), np.float32([[10, 20]])
    mask_grad, a_grad, b_grad = opconform.grad("sddmm", mask, a, b, out_grad=out_grad)
    assert (mask_grad.data.tolist(), a_grad.tolist(), b_grad.tolist()) == ([100, 0], [[200], [0]], [[0, 10]])


def test_each_directory_has_its_own_reference_and_neighbours(tmp_path, own_catalog):
    opconform.add_specs(operator_in(tmp_path / "a", "twice", 2), operator_in(tmp_path / "b", "thrice", 3))
    assert [opconform.call(op, np.float32([1])).item() for op in ("twice", "thrice")] == [2, 3]
    assert "reference" not in sys.modules


@pytest.mark.parametrize("body", ["x *= 2; return x", "return x[::-1]"])
def test_a_reference_may_change_or_return_its_argument(tmp_path, own_catalog, body):
    directory = operator_in(tmp_path / "ops", "twice", 2)
    (directory / "reference.py").write_text(f"def scale(x): {body}")
    opconform.add_specs(directory)
    x = np.float32([1, 2])
    opconform.call("twice", x)[:] = 0
    assert x.tolist() == [1, 2]


def test_the_gradient_of_a_loss_without_axes_is_checked(project):
    spec = operator_in(project.directory / "ops", "loss", 2) / "loss.yaml"
    spec.write_text(spec.read_text().replace("output: n", "output: ''") + "backward: {}")
    spec.with_name("reference.py").write_text("def scale(x): return (x * x).sum()")
    source = "backend.kernel('loss.backward', 'dense', 'dense')(lambda g, x, wrt: (g * x,))"
    outcome = project.check(source, "loss.backward", "--specs=ops", "--dtype=float32")
    assert outcome.statuses(op="loss.backward") == {"fail"}


def test_a_failure_replays_and_its_snippet_runs_beside_the_users_own_reference_py(project):
    operator_in(project.directory / "my specs", "twice", 2)
    (project.directory / "reference.py").write_text("FACTOR = 5\n")
    source = "import reference\nbackend.kernel('twice', 'dense')(lambda x: x * reference.FACTOR)"
    outcome = project.check(source, "twice", "--specs", "my specs", "--dtype=float32")
    (failure,) = outcome.results()["failures"]
    assert project.run(*shlex.split(failure["replay"])[1:]).status == 1
    printed = subprocess.check_output(
        [sys.executable, "-c", failure["snippet"]], cwd=project.directory, text=True
    )
    reference, mine = (float(line.partition("[")[2].rstrip("]")) for line in printed.splitlines())
    assert mine == reference * 2.5 != 0


def test_the_settings_and_an_entry_point_add_operators(project):
    operator_in(project.directory / "ops", "twice", 2)
    (project.directory / "pyproject.toml").write_text('[tool.opconform]\nspecs = "ops"\n')
    site = project.directory / "site"
    operator_in(site / "lab_ops", "thrice", 3)
    (site / "lab-1.dist-info").mkdir()
    (site / "lab-1.dist-info" / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (site / "lab-1.dist-info" / "entry_points.txt").write_text("[opconform.specs]\nlab = lab_ops\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])}
    outcome = project.run(
        "check", "twice", "thrice", "-b", "reference", "--dtype=float32", *QUICKLY, env=environment
    )
    assert [outcome.statuses(op=op) for op in ("twice", "thrice")] == [{"pass"}, {"pass"}]


def test_the_scaffolds_work_as_they_are_and_overwrite_nothing(project):
    next_command = shlex.split(project.run("new", "op", "affine").out.splitlines()[-1])[1:]
    run = shlex.split(project.run(*next_command).out.splitlines()[-1])[1:]
    outcome = project.run(*run, "--dtype=float32", "--scale=0.001", "--rounds=2", *QUICKLY)
    assert outcome.status == 0, outcome.out
    results = outcome.results("results.json")
    assert {row["op"] for row in results["checks"] if row["status"] == "pass"} == {"affine"}
    assert any(
        row["median_s"]
        for row in results["benchmarks"]
        if (row["backend"], row["op"]) == ("affine_kernels", "affine")
    )
    (project.directory / "affine_kernels.py").write_text("my work")
    assert project.run(*next_command).status == 2
    assert (project.directory / "affine_kernels.py").read_text() == "my work"


def test_the_scaffold_of_every_operator_has_usable_claims_and_signatures(tmp_path):
    from opconform.authoring.scaffolds import backend_files
    from opconform.backend.claims import ClaimIndex
    from opconform.backend.plugin import claims_of
    from opconform.spec.catalog import catalog

    (text,) = backend_files(tmp_path / "all.py", catalog().select([]), "").values()
    exec(text, names := {})
    ClaimIndex(claims_of(names["backend"]), catalog())
    assert {claim.op for claim in claims_of(names["backend"])} == set(catalog().operators)
    assert "def take_dense_dense(a, indices, *, axis, mode):" in text


def test_other_files_among_the_specs_are_left_alone(tmp_path):
    directory = operator_in(tmp_path / "ops", "twice", 2)
    (directory / ".github").mkdir()
    for name, text in [(".github/ci.yml", "on: push"), ("a.known.yaml", "["), ("w.yaml", "workloads: []")]:
        (directory / name).write_text(text)
    assert list(load_catalog([directory, tmp_path]).specs) == ["twice"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("twice.yaml", "reference.py", "refrence.py", r"twice.yaml:3: .*no file refrence.py beside the spec"),
        ("twice.yaml", ":scale", ":scael", "no function 'scael'. Did you mean 'scale'"),
        ("twice.yaml", "x: n,", "x: x,", r"twice.yaml:5: .*'x' names an input"),
        ("twice.yaml", "inputs", "backward: {uses: [output]}\ninputs", r"twice.yaml:4: .*needs x here"),
        ("twice.yaml", "name: twice", "name: relu", "'relu' is already defined"),
        ("reference.py", "def scale(x):", "def scale(x)", r"SyntaxError.*reference.py, line 3"),
        ("factor.py", "2", "1 / 0", r"(?s)ZeroDivisionError.*factor.py:1: FACTOR"),
    ],
)
def test_a_mistake_is_named(tmp_path, own_catalog, file, old, new, message):
    path = operator_in(tmp_path / "ops", "twice", 2) / file
    path.write_text(path.read_text().replace(old, new))
    opconform.add_specs(path.parent)
    with pytest.raises((InputError, opconform.OperatorError), match=message):
        opconform.call("twice", np.float32([1]))
