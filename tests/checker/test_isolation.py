"""Whatever a kernel does to its process costs one verdict, not the run."""

import subprocess
import sys

import pytest

TWO_KERNELS = """
    @backend.kernel("div_scalar", "dense", dtypes=["float32"])
    def div_scalar(data, *, scalar):
        if data.size >= 3:
            {misdeed}
        return data / scalar

    @backend.kernel("mul_scalar", "dense", dtypes=["float32"])
    def mul_scalar(data, *, scalar):
        return data * scalar
"""
OPTIONS = ("div_scalar", "mul_scalar", "--storage", "dense", "--profile", "quick")


@pytest.mark.parametrize(
    ("misdeed", "status", "message"),
    [
        ("ctypes.string_at(0)", "crash", "SIGSEGV"),
        ("os.abort()", "crash", "SIGABRT"),
        ("os._exit(0)", "crash", "exited with status 0"),
        ("sys.exit(0)", "fail", "SystemExit"),
        ("raise KeyboardInterrupt", "fail", "KeyboardInterrupt"),
        ("return 'result'", "fail", "not a tensor"),
        ("hoard = [np.ones(1 << 22) for _ in range(100)]", "crash", "kept taking memory"),
        ("time.sleep(1000)", "timeout", "no answer"),
    ],
)
def test_the_run_goes_on(project, misdeed, status, message):
    limits = ["--timeout", 1.5] if status == "timeout" else ["--memory-limit", 400]
    outcome = project.check(TWO_KERNELS.format(misdeed=misdeed), *OPTIONS, *limits)
    assert (outcome.status, outcome.statuses(op="div_scalar"), outcome.statuses(op="mul_scalar")) == (
        1,
        {status},
        {"pass"},
    )
    assert message in outcome.out
    assert len(outcome.results()["failures"][0]["case"]["inputs"][0]["data"]) <= 4


def test_noise_is_harmless_and_unseen(project):
    misdeed = "print('noise' * 1000); os.write(1, b'\\x00noise'); os.write(2, b'noise'); sys.stdin.read()"
    outcome = project.check("\n    print('noise')" + TWO_KERNELS.format(misdeed=misdeed), *OPTIONS)
    assert (outcome.status, "noise" in outcome.out + outcome.err) == (0, False)


@pytest.mark.parametrize(
    ("misdeed", "status"), [("os.abort()", "crash"), ("sys.exit(0)", "fail"), ("time.sleep(1000)", "timeout")]
)
def test_a_bad_import_costs_one_backend(project, misdeed, status):
    outcome = project.check(
        misdeed,
        "mul_scalar",
        "--backend",
        "reference",
        "--dtype",
        "int8",
        "--profile",
        "quick",
        "--timeout",
        2,
    )
    statuses = {(row["backend"], row["status"]) for row in outcome.results()["checks"]}
    assert (outcome.status, statuses) == (1, {("mine", status), ("reference", "pass")})


def test_compiling_is_not_a_hang(project):
    source = """
        def compile():
            time.sleep(0 if backend.__dict__.setdefault("built", []) else 7)
            backend.built.append(True)
    """
    source = source.replace("\n    ", "\n") + TWO_KERNELS.format(misdeed="compile()")
    assert project.check(source, *OPTIONS, "--timeout", 1.5).status == 0


def test_a_worker_imports_only_the_standard_library_and_numpy():
    program = (
        "import sys; before = set(sys.modules); import opconform.worker.server;"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name for name in imported if not name.startswith(("_", "cython"))} == {"numpy", "opconform"}
