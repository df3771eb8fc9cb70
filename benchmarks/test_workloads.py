"""The specs' workloads under pytest-benchmark: pytest benchmarks -k take"""

import pytest


@pytest.mark.opconform("reference", "numba")
def test_workload(opconform_workload, benchmark):
    opconform_workload.time(benchmark)
