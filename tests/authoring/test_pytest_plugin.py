"""The pytest plug-in, in a user's project."""

import json
import os
import re
import subprocess
import sys

import pytest

KERNELS = """
@backend.kernel("relu", "dense", dtypes=["float32"])
def right(data):
    return np.maximum(data, 0)

@backend.kernel("relu", "csr", dtypes=["float32"])
def wrong(data):
    return Csr(abs(data.data), data.indices, data.indptr, data.shape)

@backend.kernel("relu", "row_sparse", dtypes=["float32"])
def unwritten(data):
    raise Unsupported("not yet")
"""

TESTS = """
import pytest

@pytest.mark.opconform("mine.py", "broken.py")
def test_rule(opconform_rule):
    opconform_rule.check()

@pytest.mark.opconform("mine.py", storage="dense")
def test_forgetful(opconform_rule):
    pass

@pytest.mark.opconform("mine.py", specs="ops", ops="twice")
def test_speed(opconform_workload, benchmark):
    opconform_workload.time(benchmark)
"""

SPEC = """
{name: twice, summary: Double., reference: "reference.py:twice", inputs: {x: {}}, shapes: [{x: n, output: n}],
 workloads: {short: {inputs: {x: {shape: [100]}}}, long: {inputs: {x: {shape: [2000]}}}}}
"""


def run_pytest(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "pytest_opconform", "-rA", *arguments]
    # pytest-benchmark turns itself off where it sees xdist's variables.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.run(
        command, cwd=project.directory, env=environment, capture_output=True, text=True
    ).stdout


@pytest.fixture
def tested(project):
    project.backend(KERNELS + "backend.kernel('twice', 'dense')(lambda x: x + x * (len(x) < 1000))")
    project.backend("import nothing_of_the_kind", "broken.py")
    (project.directory / "ops").mkdir()
    (project.directory / "ops" / "twice.yaml").write_text(SPEC)
    (project.directory / "ops" / "reference.py").write_text("def twice(x):\n    return 2 * x\n")
    (project.directory / "pyproject.toml").write_text(
        "[tool.opconform]\nspecs = ['ops']\nprofile = 'quick'\n"
    )
    (project.directory / "test_kernels.py").write_text(TESTS)
    return project


def test_one_test_for_each_rule_under_xdist_and_k(tested):
    printed = run_pytest(tested, "-n2", "-k", "relu or broken")
    assert set(
        re.findall(r"^(PASSED|FAILED|ERROR) \S+::(test_rule\S+|\S+(?= - ))", printed, re.MULTILINE)
    ) == {
        ("PASSED", "test_rule[mine-relu-dense]"),
        ("FAILED", "test_rule[mine-relu-csr]"),
        ("FAILED", "test_rule[mine-relu-row_sparse]"),
        ("FAILED", "test_rule[broken]"),
        ("ERROR", "test_forgetful[mine-relu-dense]"),
    }, printed
    assert re.search(r"Nothing ran on mine: declined .*not yet", printed)
    assert re.search(r"(?s)out\[0, 0\] is .*opconform replay", printed)


def test_only_a_right_kernel_is_timed(tested):
    printed = run_pytest(tested, "-k", "speed", "--benchmark-json=timed.json", "--benchmark-max-time=0.01")
    timed = json.loads((tested.directory / "timed.json").read_text())["benchmarks"]
    assert [row["name"] for row in timed] == ["test_speed[mine-twice-short]"], printed
    assert "FAILED test_kernels.py::test_speed[mine-twice-long]" in printed


def test_an_operator_that_is_named_must_have_a_kernel(tested):
    (tested.directory / "test_kernels.py").write_text(TESTS.replace('storage="dense"', 'ops=["relu", "abs"]'))
    assert "mine has no kernel for abs" in run_pytest(tested)


def test_it_imports_nothing_in_a_project_that_does_not_use_it(project):
    (project.directory / "test_other.py").write_text(
        "import sys\ndef test_light():\n    assert not {'opconform', 'numpy'} & set(sys.modules)"
    )
    assert "1 passed" in run_pytest(project)
