"""What users wrote and stored against a release keeps working. The files beside this one are never edited."""

import inspect
import json
import shutil
from pathlib import Path

import click
import pytest

import opconform
import opconform_cupy
from opconform.cli.main import main

HERE = Path(__file__).parent
METHODS = {
    opconform.Backend: ["kernel"],
    opconform.Device: ["upload", "download", "overwrite", "synchronize", "time"],
    opconform.CandidateJudge: ["judge"],
    opconform_cupy.KernelSet: ["kernel", "backend"],
    opconform_cupy.Gpu: ["launch", "launch_over", "empty", "zeros", "last", "cumsum", "sort", "matmul"],
}


def interface():
    """For each function and command: its positional parameters in order, and its keywords or options."""
    named = {
        f"{m.__name__}.{name}": getattr(m, name) for m in (opconform, opconform_cupy) for name in m.__all__
    }
    named |= {f"{kind.__name__}.{name}": getattr(kind, name) for kind in METHODS for name in METHODS[kind]}
    found = {name: parameters_of(value) for name, value in named.items()}
    return found | dict(options_of("opconform", main))


def parameters_of(value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):  # An exception or a backend.
        parameters = ()
    return [
        [
            one.name
            for one in parameters
            if one.kind is not one.KEYWORD_ONLY and one.kind is not one.VAR_KEYWORD
        ],
        [one.name for one in parameters if one.kind is one.KEYWORD_ONLY],
    ]


def options_of(name, command):
    options = [one for one in command.params if isinstance(one, click.Option)]
    yield name, [[], [word for one in options for word in (*one.opts, *one.secondary_opts)]]
    for word, child in getattr(command, "commands", {}).items():
        yield from options_of(f"{name} {word}", child)


def test_no_name_parameter_or_option_is_gone():
    now = interface()
    for name, (positional, keywords) in json.loads((HERE / "interface.json").read_text()).items():
        assert now[name][0][: len(positional)] == positional, name
        assert set(keywords) <= {*now[name][0], *now[name][1]}, name


@pytest.fixture
def stored(project):
    shutil.copytree(HERE / "format1", project.directory, dirs_exist_ok=True)
    (project.directory / "settings.toml").rename(project.directory / "pyproject.toml")
    return project


def test_a_case_still_fails_its_backend(stored):
    outcome = stored.run("replay", "case.jsonl")
    assert outcome.status == 1 and "out[0] is -2.0, expected exactly 2.0" in outcome.out


def test_settings_specs_workloads_and_known_failures_still_apply(stored):
    outcome = stored.run("check", "--known", "known.yaml", "--workloads", "workloads.yaml")
    (check,) = outcome.results()["checks"]
    assert (outcome.status, check["op"], check["status"]) == (0, "scale", "known")
    assert check["failed_as_known"] and check["coverage"]["classes"]["workload"] == 1


def test_results_open_whole(stored):
    outcome = stored.run("report", "results.json", "--merged", "reports/again.json")
    before, after = json.loads((HERE / "format1/results.json").read_text()), outcome.results("again.json")
    for section in ("runs", "backends", "operators", "checks", "failures", "benchmarks", "ceilings"):
        for old, new in zip(before[section], after[section], strict=True):
            assert old.items() <= new.items(), section
