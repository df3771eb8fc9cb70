"""The reference and the optimized backends do what MXNet did, wherever MXNet is right."""

import warnings
from contextlib import contextmanager

import numpy as np
import pytest

import opconform
from opconform.cases.case_file import decode_case
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.outputs import judge_outputs
from opconform.spec.catalog import catalog
from opconform.tensors.containers import storage_of
from opconform.tensors.convert import to_dense
from opconform.tensors.invariants import defect
from recordings import RECORDS, attrs_of, records_of, tensors

# docs/semantics.md gives the reason for each.
REFUSED_HERE = {"div_scalar-0063", "mul_scalar-0021", "mul_scalar-0063"}


def is_native_here(record):
    return record["op"] == "mae_regression_output" and record["inputs"][1]["stype"] == "csr"


@contextmanager
def fallbacks():
    from opconform.backend import direct

    direct._dispatcher.cache_clear()  # Each dispatcher warns once.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", opconform.FallbackWarning)
        yield caught


def assert_same(found, recorded, name):
    assert defect(found) is None, name
    assert (storage_of(found), found.dtype, found.shape) == (
        storage_of(recorded),
        recorded.dtype,
        recorded.shape,
    ), name
    # Two math libraries differ in the last bit, and a later difference keeps that at the scale of the tensor.
    found, recorded = to_dense(found), to_dense(recorded)
    epsilon = np.finfo(found.dtype).eps if found.dtype.kind == "f" else 0
    scale = np.abs(recorded[np.isfinite(recorded)]).max(initial=0)
    np.testing.assert_allclose(found, recorded, rtol=4 * epsilon, atol=epsilon * scale / 4, err_msg=name)


def replay_forward(record, backend):
    inputs, attrs = tensors(record, "inputs"), attrs_of(record)
    if record["outcome"] == "error" or record["id"] in REFUSED_HERE:
        with pytest.raises(opconform.OperatorError):
            opconform.call(record["op"], *inputs, **attrs, backend=backend)
        return
    with fallbacks() as caught:
        output = opconform.call(record["op"], *inputs, **attrs, backend=backend)
    assert_same(output, tensors(record, "outputs")[0], record["id"])
    assert bool(caught) == record["fallback"] or is_native_here(record), record["id"]


def replay_backward(record, backend):
    wrt = record.get("wrt") or [at for at, gradient in enumerate(record["in_grads"]) if gradient]
    arguments = {
        "out_grad": tensors(record, "out_grads")[0],
        "wrt": wrt,
        "backend": backend,
        **attrs_of(record),
    }
    if "backward_error" in record:
        with pytest.raises(opconform.OperatorError):
            opconform.grad(record["op"], *tensors(record, "inputs"), **arguments)
        return
    with fallbacks() as caught:
        gradients = opconform.grad(record["op"], *tensors(record, "inputs"), **arguments)
    for found, recorded in zip(gradients, tensors(record, "in_grads"), strict=True):
        assert (found is None) == (recorded is None), record["id"]
        if found is not None:
            assert_same(found, recorded, record["id"])
    fell_back = any(".backward" in str(warning.message) for warning in caught)
    assert fell_back == record["backward_fallback"] or is_native_here(record), record["id"]


@pytest.mark.parametrize("backend", ["reference", "numba"])
@pytest.mark.parametrize("op", catalog().specs)
def test_every_trusted_record_is_reproduced(op, backend):
    records = records_of(op)
    assert records
    for record in records:
        replay_forward(record, backend)
        if "out_grads" in record and record["id"] not in REFUSED_HERE:
            replay_backward(record, backend)


def judged(record):
    case = decode_case({key: record[key] for key in ("op", "attrs", "inputs")}, catalog())
    oracle = Oracle(case.plan, case.inputs, (None,), Allowances())
    return None if oracle.refusal else judge_outputs(oracle, tensors(record, "outputs"), ["write"], (None,))


def test_the_judge_accepts_what_mxnet_computed_rightly():
    trusted = [
        r for r in RECORDS if r["outcome"] == "ok" and "suspect" not in r and r["id"] not in REFUSED_HERE
    ]
    verdicts = {record["id"]: judged(record) for record in trusted}
    assert len(verdicts) > 300
    assert {name: verdict.message for name, verdict in verdicts.items() if verdict.failed} == {}


@pytest.mark.parametrize(
    ("name", "kind"),
    [("elemwise_add-0005", "structure"), ("retain-0013", "structure"), ("dot-0006", "storage")],
)
def test_the_judge_rejects_what_mxnet_got_wrong(name, kind):
    (record,) = (record for record in RECORDS if record["id"] == name)
    assert judged(record).kind == kind
