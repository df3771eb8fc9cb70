"""The script for a GPU machine, with small programs in place of its commands. No GPU is involved."""

import importlib
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from opconform.errors import InputError
from opconform.results.model import Benchmark, Ceiling, Results


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    parts = {
        name: importlib.import_module(f"gpu_{name}") for name in ("steps", "commands", "record", "packages")
    }
    return SimpleNamespace(parser=importlib.import_module("gpu").parser, **parts)


def program(scripts, name, source, kind="script"):
    return scripts.steps.Command(name, (sys.executable, "-S", "-c", source), kind)


def test_a_run_writes_after_each_step_and_goes_on_from_its_archive(scripts, tmp_path, monkeypatch):
    out, calls = tmp_path / "out", tmp_path / "calls"

    def run(number, status, *arguments):
        note = f"open({str(calls)!r}, 'a').write"
        copy = f"open({str(tmp_path / 'seen')!r}, 'w').write(open({str(out / 'results.json')!r}).read())"
        sources = {"smoke": f"{note}('s')", "check": f"{note}('c'); {copy}; raise SystemExit({status})"}
        steps = [
            scripts.steps.Step(name, 1, [program(scripts, name, text)]) for name, text in sources.items()
        ]
        monkeypatch.setattr(scripts.record, "plan", lambda *_: steps)
        options = scripts.parser().parse_args(["--out", str(out), *arguments])
        return scripts.record.run(options, tmp_path / str(number), time.monotonic())

    def state(path):
        results = json.loads(path.read_text())
        return results["complete"], *(step["status"] for step in results["gpu_run"]["steps"])

    resume = "--resume", str(out / "steps.zip")
    assert run(1, 1) == 1
    assert state(tmp_path / "seen") == (False, "pass", "not run")
    assert run(2, 3, *resume) == 1
    assert run(3, 0, *resume) == 0
    assert (calls.read_text(), state(out / "results.json")) == ("sccc", (True, "pass", "pass"))
    with pytest.raises(InputError, match="other code or other options"):
        run(4, 0, *resume, "--seed", "1")


@pytest.mark.parametrize(
    ("printed", "code", "status"),
    [
        ("========= ERROR SUMMARY: 0 errors", 0, "pass"),
        ("========= ERROR SUMMARY: 0 errors", 3, "incomplete"),
        ("========= RACECHECK SUMMARY: 2 hazards displayed", 0, "fail"),
        ("========= Invalid __global__ read of size 4 bytes", 3, "fail"),
        ("========= Error: Device not supported.", 1, "skipped"),
        ("", 0, "incomplete"),
    ],
)
def test_a_sanitizer_passes_only_with_a_clean_summary(scripts, tmp_path, printed, code, status):
    command = program(scripts, "memcheck", f"print({printed!r}); raise SystemExit({code})", "sanitizer")
    assert scripts.commands.run_commands([command], tmp_path, time.monotonic() + 600) == [status]


def test_a_command_is_stopped_at_its_deadline(scripts, tmp_path):
    command = program(scripts, "slow", "import time; time.sleep(600)")
    assert scripts.commands.run_commands([command], tmp_path, time.monotonic()) == ["incomplete"]


def test_a_command_that_refuses_its_earlier_results_starts_again(scripts, tmp_path):
    (tmp_path / "bench.json").touch()
    command = program(
        scripts, "bench", "import os; raise SystemExit(2 * os.path.exists('bench.json'))", "bench"
    )
    assert scripts.commands.run_commands([command], tmp_path, time.monotonic() + 600) == ["pass"]


def test_the_core_operators_are_checked_and_timed_within_three_minutes(scripts):
    steps, now, ends = scripts.steps.plan(scripts.parser().parse_args([]), ["where"]), 5.0, {}
    for at, step in enumerate(steps):
        ends[step.name] = now = scripts.record.deadline_of(steps[at:], now, 0, 530)
    assert tuple(ends) == scripts.steps.STEP_NAMES
    assert ends["core-bench"] < 180 and now == pytest.approx(530)


def test_standings_give_no_figure_that_was_not_measured(scripts):
    def row(backend, seconds):
        times = {"median_s": seconds, "samples_s": [seconds] * 6}
        return Benchmark(backend=backend, op="take", workload="rows", bytes=10**6, device="card", **times)

    def line(**fields):
        (standing,) = scripts.record.standings(Results(**fields))
        return scripts.record.standing_line(standing)

    rows = [row("cupy", 1e-3), row("cupy-builtin", 3e-3), row("torch-cuda", 2e-3)]
    ceilings = [
        Ceiling(host="", device="cpu", bytes_per_s=9e9),
        Ceiling(host="", device="card", bytes_per_s=2e9),
    ]
    assert line(benchmarks=rows, ceilings=ceilings).endswith("2.00× the fastest peer, 50% of copy bandwidth")
    assert line(benchmarks=rows[:1]).endswith("no peer, copy bandwidth not measured")


def test_packages_for_another_python_are_refused(scripts, tmp_path):
    (tmp_path / "target.txt").write_text("wheels for Python 3.2 on x86_64")
    with pytest.raises(SystemExit, match=r"holds wheels for Python 3\.2 on x86_64, but this machine needs"):
        scripts.packages.unpack(tmp_path, tmp_path / "site")
