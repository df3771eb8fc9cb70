"""The specs' workloads under pytest-benchmark.

    pytest benchmarks -k take --benchmark-group-by=param:task

This times `opconform.call`'s dispatch and the kernel, in pytest's own process. The result is judged.
"""

from functools import lru_cache

import pytest

from opconform.backend.direct import dispatcher
from opconform.bench.tasks import Variation, select_tasks
from opconform.check.selection import Selection
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.outputs import judge_outputs
from opconform.workloads.tensors import variant

TASKS = {f"{task.plan.operator.name}-{task.name}": task for task in select_tasks(Selection(), Variation())}


@lru_cache(maxsize=1)
def case_and_oracle(name):
    case = variant(TASKS[name], seed=0, number=0)
    return case, Oracle(case.plan, case.inputs, (None,) * len(case.outputs), Allowances())


@pytest.mark.parametrize("backend", ["reference", "numba"])
@pytest.mark.parametrize("task", TASKS)
def test_workload(benchmark, task, backend):
    case, oracle = case_and_oracle(task)
    nowhere, requests = (None,) * len(case.outputs), [to.request for to in case.outputs]
    arguments = case.plan, case.inputs, nowhere, requests
    outputs = benchmark.pedantic(dispatcher(backend).run, arguments, rounds=5, warmup_rounds=1)
    verdict = judge_outputs(oracle, outputs, requests, nowhere)
    assert verdict.status == "pass", verdict.message
