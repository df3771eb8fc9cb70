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
from opconform.tensors.records import decode_tensor
from recordings import DEPARTURES, RECORDS, attrs_of, records_of, tensors

pytestmark = pytest.mark.slow


@contextmanager
def fallbacks():
    from opconform.calling import dispatch

    dispatch._local.cache_clear()  # Each dispatcher warns once.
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
    np.testing.assert_allclose(found, recorded, rtol=4 * epsilon, atol=epsilon * scale, err_msg=name)


def recorded_outputs(record):
    """An optimizer's states follow its weight. One that is not listed as mutated did not change."""
    states = range(2, len(record["inputs"])) if "inplace" in record else ()
    mutated = {
        **dict(enumerate(record["inputs"])),
        **{int(at): t for at, t in record.get("mutated", {}).items()},
    }
    return [*tensors(record, "outputs"), *(decode_tensor(mutated[at]) for at in states)]


def replay_forward(record, backend):
    """Returns how the call departed from the record, if it did."""
    inputs, attrs = tensors(record, "inputs"), attrs_of(record)
    out = (inputs[0], *inputs[2:]) if record.get("inplace") else None
    try:
        with fallbacks() as caught:
            result = opconform.call(record["op"], *inputs, **attrs, out=out, backend=backend)
    except opconform.OperatorError:
        return "refused" if record["outcome"] == "ok" else None
    if record["outcome"] == "error":
        return "allowed"
    for found, recorded in zip(
        result if isinstance(result, tuple) else [result], recorded_outputs(record), strict=True
    ):
        assert_same(found, recorded, record["id"])
    return dispatch_departure(bool(caught), record["fallback"])


def dispatch_departure(fell_back, recorded):
    return None if fell_back == recorded else "native" if recorded else "fallback"


def replay_backward(record, backend):
    wrt = record.get("wrt") or [at for at, gradient in enumerate(record["in_grads"]) if gradient]
    arguments = {
        "out_grad": tensors(record, "out_grads")[0],
        "wrt": wrt,
        "backend": backend,
        **attrs_of(record),
    }
    try:
        with fallbacks() as caught:
            gradients = opconform.grad(record["op"], *tensors(record, "inputs"), **arguments)
    except opconform.OperatorError:
        return None if "backward_error" in record else "refused"
    if "backward_error" in record:
        return "allowed"
    for found, recorded in zip(gradients, tensors(record, "in_grads"), strict=True):
        assert (found is None) == (recorded is None), record["id"]
        if found is not None:
            assert_same(found, recorded, record["id"])
    return dispatch_departure(
        any(".backward" in str(one.message) for one in caught), record["backward_fallback"]
    )


@pytest.mark.parametrize("backend", ["reference", "numba"])
@pytest.mark.parametrize("op", catalog().specs)
def test_every_trusted_record_is_reproduced(op, backend):
    records = records_of(op)
    assert records
    departures = {}
    for record in records:
        kinds = {replay_forward(record, backend), "out_grads" in record and replay_backward(record, backend)}
        if found := sorted(filter(None, kinds)):
            departures[record["id"]] = " and ".join(found)
    assert departures == {
        record["id"]: DEPARTURES[record["id"]] for record in records if record["id"] in DEPARTURES
    }


def judged(record):
    case = decode_case({key: record[key] for key in ("op", "attrs", "inputs")}, catalog())
    nothing = (None,) * len(case.outputs)
    oracle = Oracle(case.plan, case.inputs, nothing, Allowances())
    outputs = [*recorded_outputs(record), *nothing][: len(nothing)]
    return judge_outputs(oracle, outputs, [to.request for to in case.outputs], nothing)


# MXNet rounds float16 after every operation. Here that error is beyond what the specs allow.
ROUNDED_AT_EACH_STEP = {"ftrl_update-0025"}


def test_the_judge_accepts_what_mxnet_computed_rightly():
    trusted = [
        r
        for r in RECORDS
        if r["outcome"] == "ok" and "suspect" not in r and DEPARTURES.get(r["id"]) != "refused"
    ]
    verdicts = {record["id"]: judged(record) for record in trusted}
    assert len(verdicts) > 300
    rejected = {name: verdict.message for name, verdict in verdicts.items() if verdict.failed}
    assert rejected.keys() == ROUNDED_AT_EACH_STEP, rejected


@pytest.mark.parametrize(
    ("name", "kind"),
    [("elemwise_add-0005", "structure"), ("retain-0013", "structure"), ("dot-0006", "storage")],
)
def test_the_judge_rejects_what_mxnet_got_wrong(name, kind):
    (record,) = (record for record in RECORDS if record["id"] == name)
    assert judged(record).kind == kind
