"""For every operator, wrong results derived from the reference are rejected. So no bound is vacuous."""

from collections import Counter

import numpy as np
import pytest

from drawn import native_paths, random_cases
from opconform.cases.shrinking.edits import without_entries
from opconform.errors import OperatorError
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.outputs import judge_outputs
from opconform.judge.verdict import ErrorSummary
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import evaluate_plainly
from opconform.tensors.containers import is_sparse, values_of, with_values
from opconform.tensors.convert import to_dense

pytestmark = pytest.mark.slow


def zeros(tensor):
    return with_values(tensor, np.zeros_like(values_of(tensor)))


def one_changed(tensor):
    values = values_of(tensor).copy()
    middle = values.reshape(-1)[values.size // 2 :][:1]
    middle[...] = np.where(np.abs(middle.astype(float)) > 1, 0, 7)
    return with_values(tensor, values)


def last_dropped(tensor):
    count = len(tensor.data) if is_sparse(tensor) else 0
    return without_entries(tensor, count - 1, count) if count else tensor


def wrong_results(case, right):
    for at in (at for at, tensor in enumerate(right) if tensor is not None):
        for fault in (zeros, one_changed, last_dropped):
            yield fault.__name__, (*right[:at], fault(right[at]), *right[at + 1 :])
    for name, attribute in case.operator.spec.attributes.items():
        if attribute.type not in ("count", "length", "dtype", "block"):
            ignored = case.plan.attrs | {name: 1 if attribute.required else attribute.default}
            try:
                yield f"{name} ignored", evaluate_plainly(case.operator, case.plan.rule, case.inputs, ignored)
            except (OperatorError, IndexError, TypeError, ValueError):
                continue


def plainly_differs(wrong, right):
    """By far more than rounding to bfloat16 could."""
    if wrong is None or right is None or type(wrong) is not type(right) or wrong.shape != right.shape:
        return wrong is not right
    wrong, right = (to_dense(tensor).astype(float) for tensor in (wrong, right))
    scale = min(np.abs(right[np.isfinite(right)]).max(initial=0), 1)
    return not np.allclose(wrong, right, rtol=0.05, atol=0.05 * scale, equal_nan=True)


@pytest.mark.parametrize("op", catalog().operators)
def test_each_is_caught_wherever_it_differs(op):
    caught, accuracy = Counter(), ErrorSummary()
    for path in (path for path in native_paths(op) if not path.is_variation):
        for case in (case for dtype in path.operator.dtypes for case in random_cases(path, dtype, 2)):
            nothing, requests = (None,) * len(case.outputs), [to.request for to in case.outputs]
            oracle = Oracle(case.plan, case.inputs, nothing, Allowances())
            if oracle.refusal:  # An unstored integer divisor.
                continue
            right = evaluate_plainly(case.operator, path.rule, case.inputs, case.plan.attrs)
            right = tuple(
                tensor if info else None for tensor, info in zip(right, case.plan.outputs, strict=True)
            )
            verdict = judge_outputs(oracle, right, requests, nothing)
            assert verdict.status == "pass", verdict.message
            accuracy.include(verdict.accuracy)
            for fault, wrong in wrong_results(case, right):
                if any(map(plainly_differs, wrong, right)):
                    assert judge_outputs(oracle, wrong, requests, nothing).failed, (
                        fault,
                        case.plan.dtype,
                        case.attrs,
                    )
                    caught[fault] += 1
    assert caught["one_changed"]
    assert accuracy.freed <= 0.01 * accuracy.elements
