"""Exported cases let a program that knows nothing of opconform reach the judge's verdict."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from opconform.cases.case_file import read_cases
from opconform.judge.bounds import Allowances, Arithmetic, Bounded
from opconform.judge.values import accepted_range, mismatches
from opconform.spec.catalog import catalog
from opconform.tensors.dtypes import cast, dtype_groups, finfo

CONSUMER = Path(__file__).parents[2] / "examples" / "exported_cases.py"
consumer = runpy.run_path(str(CONSUMER))


def test_a_consumer_without_opconform_tells_right_from_wrong(project):
    selection = "--storage=dense", "--direction=forward", "--dtype=float64"
    assert project.run("export", "relu", "sigmoid", *selection, "--out=cases").status == 0
    relu, sigmoid = sorted((project.directory / "cases").iterdir())
    subprocess.run([sys.executable, "-I", "-S", CONSUMER, relu, sigmoid], check=True)
    wrong = {
        "relu": lambda x: max(0.0, x),
        "sigmoid": lambda x: consumer["KERNELS"]["sigmoid"](x) * (1 + 1e-13),
    }
    assert all(list(consumer["wrong_values"](path, wrong)) for path in (relu, sigmoid))


def test_errors_sparse_results_and_saved_outputs_are_exported_as_cases_that_replay(project):
    project.run("export", "retain", "tanh.backward", "--dtype=bfloat16", "--max-values=40", "--out=cases")
    records = {
        path.stem: [json.loads(line) for line in path.read_text().splitlines()]
        for path in (project.directory / "cases").iterdir()
    }
    assert any("error" in record for record in records["retain"])
    assert all(record["expected"][0]["may_omit"] for record in records["retain"] if "error" not in record)
    assert all(list(record["saved"]) == ["output"] for record in records["tanh.backward"])
    for name, found in records.items():
        assert len(read_cases(project.directory / "cases" / f"{name}.jsonl", catalog())) == len(found) > 20


@pytest.mark.parametrize("dtype", dtype_groups()["floats"])
def test_the_ranges_hold_exactly_what_the_judge_accepts(dtype):
    limits = finfo(dtype)
    edges = [
        0,
        np.nan,
        np.inf,
        -np.inf,
        float(limits.max) ** 0.5,
        float(limits.max),
        float(limits.smallest_normal),
    ]
    x = cast(np.concatenate([np.random.default_rng(0).normal(size=200), edges]), dtype)
    with np.errstate(all="ignore"):
        lifted = Bounded.lift(x, Arithmetic.of(dtype, Allowances()))
        for expected in (lifted * lifted, -lifted * lifted, np.exp(lifted) - lifted):
            low, high = accepted_range(expected, dtype)
            ends = [cast(end, dtype) for end in (low, high)]
            beyond = [np.nextafter(end, cast(way, dtype)) for end in ends for way in (-np.inf, np.inf)]
            for found in (*ends, *beyond, cast(np.full(len(x), np.nan), dtype)):
                triples = zip(low.tolist(), found.astype(float).tolist(), high.tolist(), strict=True)
                outside = [at for at, triple in enumerate(triples) if not consumer["lies_in"](*triple)]
                assert outside == mismatches(expected, found, signed_zeros=False)[0].tolist()
