"""The reference against its specs' examples, its own dense definition and finite differences."""

import numpy as np
import pytest

import opconform
from drawn import native_paths, random_cases
from opconform.runs.worked import require_examples_hold
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import evaluate_plainly
from opconform.spec.plan import densified
from opconform.tensors.containers import is_sparse, storage_of
from opconform.tensors.convert import on_pattern, to_dense
from opconform.tensors.invariants import defect
from opconform.tensors.memory import same_tensors

SPECS = catalog().specs


@pytest.mark.parametrize("op", catalog().operators)
def test_worked_examples(op):
    assert catalog().operator(op).spec.examples
    require_examples_hold(catalog().operator(op), tolerance=1e-6)


@pytest.mark.parametrize("op", catalog().operators)
@pytest.mark.slow
def test_sparse_rules_agree_with_the_dense_definition(op):
    compared = 0
    for path in native_paths(op):
        dtype = "float64" if "float64" in path.operator.dtypes else path.operator.dtypes[0]
        for case in random_cases(path, dtype, 8) + random_cases(path, dtype, 4, pattern="gaps"):
            results = evaluate_plainly(case.operator, path.rule, case.inputs, case.plan.attrs)
            assert [defect(result) for result in results if result is not None] == [None] * len(case.requests)
            if path.rule.densify != "never" and (dense := densified(case.plan)):
                wanted = evaluate_plainly(
                    case.operator, dense.rule, [to_dense(t) for t in case.inputs], dense.attrs
                )
                for result, definition in zip(results, wanted, strict=True):
                    if result is not None:
                        # Such a rule touches only what is stored, whatever its formula makes of a zero.
                        if path.rule.pattern == "same":
                            definition = to_dense(
                                on_pattern(definition, next(filter(is_sparse, case.inputs)))
                            )
                        np.testing.assert_allclose(to_dense(result), definition, rtol=1e-12, atol=1e-12)
                        compared += 1
    has_dense_rule = any(
        set(path.storage) == {"dense"} and path.rule.pattern is None for path in native_paths(op)
    )
    assert bool(compared) == has_dense_rule


def test_retain_zeroes_the_rows_that_are_not_listed():
    (path,) = native_paths("retain")
    for case in random_cases(path, "float32", 40):
        data, indices = case.inputs
        listed = np.isin(np.arange(data.shape[0]), np.trunc(indices.astype(float))).reshape(
            -1, *[1] * (len(data.shape) - 1)
        )
        assert same_tensors(
            opconform.call("retain", data, indices).to_dense(), np.where(listed, data.to_dense(), 0)
        )
        (gradient, _) = opconform.grad("retain", data, indices, out_grad=data.to_dense())
        assert same_tensors(gradient.to_dense(), np.where(listed, data.to_dense(), 0))


# These gradients are not the forward function's, but that of a loss against the label.
LOSSES = {
    "linear_regression_output": lambda x, label: (x - label) ** 2 / 2,
    "mae_regression_output": lambda x, label: np.abs(x - label),
    "logistic_regression_output": lambda x, label: np.logaddexp(0, x) - label * x,
}


def objective(case, inputs):
    op = case.operator.spec.name
    if op in LOSSES:
        data, label = inputs[0], to_dense(inputs[1]).reshape(inputs[0].shape)
        return LOSSES[op](to_dense(data), label).sum() * case.attrs["grad_scale"] / np.prod(data.shape[1:])
    return (to_dense(opconform.call(op, *inputs, **case.attrs)) * to_dense(case.given[-1])).sum()


def stored_everywhere(like, values):
    if storage_of(like) == "row_sparse":
        return opconform.RowSparse(values, np.arange(len(values)), values.shape)
    return opconform.call("cast_storage", values, stype=storage_of(like))


@pytest.mark.filterwarnings("ignore::opconform.FallbackWarning")
@pytest.mark.parametrize(
    "op", [name for name, spec in SPECS.items() if spec.backward and "surrogate-gradient" not in spec.tags]
)
def test_gradients_match_finite_differences(op):
    rng, step, compared = np.random.default_rng(0), 1e-6, 0
    for path in native_paths(f"{op}.backward"):
        for case in random_cases(path, "float64", 8):
            inputs = list(case.given[:-1])
            # No difference holds at a kink or beside a pole. The dense definition covers the unstored cells.
            if "singular-at-zero" in SPECS[op].tags and any((abs(to_dense(t)) < 1e-3).any() for t in inputs):
                continue
            gradients = evaluate_plainly(case.operator, path.rule, case.inputs, case.plan.attrs)
            for at in case.wrt:
                direction, ends = rng.normal(size=inputs[at].shape), []
                for sign in (1, -1):
                    moved = stored_everywhere(inputs[at], to_dense(inputs[at]) + sign * step * direction)
                    ends.append(objective(case, [*inputs[:at], moved, *inputs[at + 1 :]]))
                slope = (to_dense(gradients[at]) * direction).sum()
                assert slope == pytest.approx((ends[0] - ends[1]) / (2 * step), rel=1e-5, abs=1e-6)
                compared += 1
    assert compared
