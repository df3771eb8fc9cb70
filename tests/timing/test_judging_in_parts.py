"""A large timed call is judged part by part, with the verdict that the whole call's oracle would give."""

import numpy as np
import pytest

from opconform.bench import parts
from opconform.bench.tasks import Variation, select_tasks
from opconform.bench.variants import Variant
from opconform.cases.case import Case
from opconform.judge.bounds import Allowances
from opconform.runs.selection import Selection
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import forward_outputs
from opconform.tensors.containers import values_of, with_values
from opconform.tensors.convert import from_dense, to_dense
from opconform.tensors.entries import slices_of
from opconform.tensors.invariants import defect
from opconform.workloads.uniform import uniform_values


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "CUT_FROM", 0)
    monkeypatch.setattr(parts, "_PART_VALUES", 2000)
    with np.errstate(all="ignore"):
        yield


def passing(case, plain, *entrants):
    return parts.passing_in_parts(case, plain, [(outputs, Allowances()) for outputs in entrants])


def spoiled(outputs, place):
    at = next(at for at, tensor in enumerate(outputs) if tensor is not None)
    values = values_of(outputs[at]).copy()
    values.flat[int(place * (values.size - 1))] += 0.01
    return (*outputs[:at], with_values(outputs[at], values), *outputs[at + 1 :])


@pytest.mark.parametrize(
    ("op", "name"),
    [
        ("dot", "csr_matrix"),
        ("dot", "csr_transposed"),
        ("dot.backward", "csr_matrix"),
        ("elemwise_add", "csr"),
        ("elemwise_add", "coo"),
        ("elemwise_add", "row_sparse"),
        ("elemwise_add", "bsr_masks"),
        ("take.backward", "rows"),
        ("onnx:LayerNormalization", "vit-image"),
    ],
)
def test_one_wrong_element_is_seen_in_whichever_part_it_lies(op, name):
    task, *_ = select_tasks(Selection((op,)), Variation((name,), 0.01))
    variant = Variant(task, 0)
    plain = variant.plain_outputs()
    wrong = [spoiled(plain, place) for place in (0, 0.5, 1)]
    assert passing(variant.case, plain, *wrong, variant.plain_outputs()) == {3}


def test_a_kernel_that_works_in_the_same_parts_along_a_summed_axis_does_not_pass():
    x = np.random.default_rng(0).standard_normal(4000).astype("float32")
    whole = Case(catalog().operator("onnx:Softmax"), (x,), {})
    plain = forward_outputs(whole.plan, whole.given)
    assert [cut.edges for cut in parts._cuts(whole, plain)] == [[0, 1000, 2000, 3000, 4000]]
    quarters = [Case(whole.operator, (part,), {}) for part in np.split(x, 4)]
    by_parts = np.concatenate([forward_outputs(one.plan, one.given)[0] for one in quarters])
    assert passing(whole, plain, (by_parts,)) == set()


@pytest.mark.parametrize(
    ("storage", "axis"),
    [("dense", 1), ("csr", 0), ("coo", 0), ("bsr", 0), ("row_sparse", 0), ("row_sparse", 1)],
)
def test_slices_make_up_their_tensor(storage, axis):
    dense = np.arange(64.0).reshape(8, 8) * (np.arange(8) % 4 < 1)[:, None]
    slices = list(slices_of(from_dense(dense, storage, (2, 2) * (storage == "bsr")), axis, [0, 2, 4, 8]))
    assert not any(map(defect, slices))
    np.testing.assert_array_equal(np.concatenate(list(map(to_dense, slices)), axis), dense)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_generated_values_are_spread_evenly_and_repeat_only_with_their_seed(dtype):
    values, again, other = (
        uniform_values(np.random.default_rng(seed), 2**21 + 3, dtype, None).astype(float)
        for seed in (1, 1, 2)
    )
    np.testing.assert_allclose(np.quantile(values, [0, 0.25, 0.5, 0.75, 1]), [-2, -1, 0, 1, 2], atol=0.01)
    assert (values == again).all()
    assert (values != other).mean() > 0.99
    assert (values[: 2**20] != values[2**20 : 2**21]).mean() > 0.99
