"""Mutants of a reference are compared with it whatever they store."""

import numpy as np

from opconform.cases.case import Case
from opconform.check.sensitivity import Sensitivity
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.verdict import Verdict
from opconform.spec.catalog import catalog
from opconform.tensors.convert import from_dense


def test_a_sparse_mutant_that_passes_with_fewer_rows_counts_as_different(monkeypatch):
    monkeypatch.setattr("opconform.check.sensitivity._is_refused", lambda oracle, outputs: False)
    data = from_dense(np.float32([[1, 2], [3, 4], [5, 6]]), "row_sparse")
    case = Case(catalog().operator("retain"), (data, np.array([0, 1, 2])), {})
    fewer = from_dense(np.float32([[1, 2], [3, 4], [0, 0]]), "row_sparse")
    monkeypatch.setattr("opconform.check.sensitivity._mutants", lambda *_: [("fewer", lambda: (fewer,))])
    sensitivity = Sensitivity()
    sensitivity.look_at(
        "values", case, Oracle(case.plan, case.inputs, (None,), Allowances()), Verdict("pass")
    )
    assert sensitivity.survivors == ["fewer"]
