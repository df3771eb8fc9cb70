"""A ceiling is a time that no kernel can beat, so it counts only what every kernel must do."""

import re

import pytest

from opconform.bench.tasks import Variation, select_tasks
from opconform.report.terminal import new_console
from opconform.report.terminal_timings import print_benchmarks
from opconform.results.model import Ceiling, Results
from opconform.results.outcome import share_of_ceiling
from opconform.runs.selection import Selection
from opconform.spec.evaluation import evaluate_plainly
from opconform.workloads.cost import bytes_and_flops
from opconform.workloads.tensors import variant
from samples import run, timed_together, timing


@pytest.mark.parametrize(
    ("op", "workload", "needed"),
    [
        ("zeros_like", "csr", lambda x, y: y.indptr.nbytes),
        ("abs", "csr", lambda x, y: x[0].data.nbytes + y.data.nbytes),
        ("dgl_adjacency", "csr", lambda x, y: y.data.nbytes),
        ("elemwise_add", "dense", lambda x, y: 3 * y.nbytes),
        (
            "broadcast_mul",
            "csr",
            lambda x, y: 2 * y.data.nbytes + x[0].indices.nbytes + x[0].indptr.nbytes + x[1].nbytes,
        ),
    ],
)
def test_unread_values_and_shared_indices_are_not_counted(op, workload, needed):
    (task,) = select_tasks(Selection((op,), directions=("forward",)), Variation((workload,), scale=0.001))
    case = variant(task, 1, 0)
    outputs = evaluate_plainly(case.operator, case.plan.rule, case.inputs, case.plan.attrs)
    assert bytes_and_flops(case, outputs)[0] == needed(case.inputs, outputs[0])


@pytest.mark.parametrize(
    ("fields", "least"),
    [
        ({"bytes": 100}, 1),
        ({"bytes": 110}, 2),
        ({"bytes": 100, "flops": 50}, 5),
        ({"bytes": 100, "flops": 50, "dtype": "bfloat16"}, 1),
    ],
)
def test_the_cache_serves_a_part_of_a_larger_workload(fields, least):
    rates = {"bytes_per_s": 10, "cached_bytes_per_s": 100, "flops_per_s": 10}
    ceiling = Ceiling(host="a", device="cpu", cache_bytes=100, **rates)
    assert share_of_ceiling(timing("mine", 10, **{"flops": 0} | fields), ceiling) == least / 10


def test_the_terminal_gives_no_share_of_a_ceiling_that_a_time_refutes(capsys):
    rows = timed_together({"reference": 0.1, "numba": 0.02}, op="abs")
    rows += timed_together({"reference": 0.002, "numba": 0.0001}, op="zeros_like")
    ceiling = Ceiling(host="a", device="cpu", bytes_per_s=1e10)
    print_benchmarks(new_console(), Results(runs=[run(1, "bench")], benchmarks=rows, ceilings=[ceiling]))
    printed = capsys.readouterr().out
    assert re.findall(r"^(abs|zeros_like) .* (\d+%)", printed, re.MULTILINE) == [("abs", "1%"), ("abs", "5%")]
    assert "No share of the ceiling is given for 1 workload" in printed


def test_the_terminals_mean_says_how_much_of_it_is_inconclusive(capsys):
    rows = timed_together({"reference": 0.1, "numba": 0.05}, op="abs")
    rows[1].verdict = "inconclusive"
    print_benchmarks(new_console(), Results(runs=[run(1, "bench")], benchmarks=rows))
    assert "2.00× reference (geometric mean of 1 workload, 1 inconclusive)" in capsys.readouterr().out
