"""Each operator in a namespace gets valid cases that use its attributes, and can be saved and shrunk."""

import json
from itertools import repeat

import numpy as np
import pytest

from drawn import boundary_cases, native_paths
from opconform import call
from opconform.cases.case_file import case_line, decode_case, encode_case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.profile import PROFILES
from opconform.cases.recipes.boundary import boundary_recipes
from opconform.cases.shrinking.shrinker import shrink
from opconform.judge.bounds import Allowances
from opconform.judge.oracle import Oracle
from opconform.judge.outputs import judge_outputs
from opconform.runs.worked import require_examples_hold
from opconform.spec.catalog import catalog
from opconform.spec.evaluation import forward_outputs
from opconform.workloads.choosing import spec_tasks
from opconform.workloads.tensors import variant
from opconform.workloads.varying import scaled

pytestmark = pytest.mark.slow


def verdict_on_the_reference(case):
    nothing = (None,) * len(case.plan.outputs)
    oracle = Oracle(case.plan, case.inputs, nothing, Allowances())
    assert oracle.refusal is None
    return judge_outputs(oracle, forward_outputs(case.plan, case.inputs), ["write"] * len(nothing), nothing)


def drawn(path, dtype, labels, step=1):
    drawer = Drawer(path, dtype, Constraints())
    recipes = [one for one in boundary_recipes(drawer, PROFILES["quick"]) if one.label in labels]
    return list(filter(None, map(drawer.draw, [one for one in recipes if one.size != "medium"][::step])))


@pytest.mark.parametrize("op", catalog().namespaced)
@np.errstate(all="ignore")
def test_an_operators_cases(op):
    operator, paths = catalog().operator(op), [path for path in native_paths(op) if not path.is_variation]
    cases = [case for path in paths for case in drawn(path, operator.dtypes[0], ("attributes", "numbers"))]
    for name, kind in operator.spec.attributes.items():
        is_fixed = len(kind.draw) == 1 or kind.type == "dtype"
        assert is_fixed or len({repr(case.attrs[name]) for case in cases}) > 1, name
        assert kind.type != "choice" or kind.draw or set(kind.choices) <= {case.attrs[name] for case in cases}
    odd = drawn(paths[0], operator.dtypes[-1], ("values", "empty"), step=4)
    odd += drawn(paths[0], operator.dtypes[0], ("non-finite",), step=2)
    verdicts = [verdict_on_the_reference(case) for case in (*cases[:8], *odd)]
    assert {verdict.status for verdict in verdicts} == {"pass"}
    assert not all(verdict.trivial for verdict in verdicts)
    for case in (*cases[:3], *odd[:3]):
        assert case.flaw() is None
        line = case_line(encode_case(case))
        assert case_line(encode_case(decode_case(json.loads(line), catalog()))) == line
    largest = max(cases, key=lambda case: case.given[0].size)
    small = shrink(largest, lambda case: not case.flaw())
    assert small.given[0].size <= max(largest.given[0].size // 2, 1)


@pytest.mark.parametrize("op", catalog().namespaced)
def test_an_operator_has_a_worked_example_and_a_workload_that_can_be_scaled(op):
    operator = catalog().operator(op)
    assert operator.spec.examples and operator.spec.opset
    require_examples_hold(operator)
    tasks = spec_tasks([operator])
    assert [task.plan.operator.name for task in tasks] == [op] * max(len(tasks), 1)
    smallest = min(tasks, key=lambda task: sum(info.size for info in task.plan.inputs))
    assert variant(scaled(smallest, 0.01), 0, 1).flaw() is None


def numpy_slice(data, *, starts, ends, axes, steps):
    key = [slice(None)] * data.ndim
    for start, end, axis, step in zip(
        starts, ends, axes or range(data.ndim), steps or repeat(1), strict=False
    ):
        key[axis] = slice(start, end, step)
    return data[tuple(key)]


def product_of_the_first_1024(data, **attrs):
    is_cut = data.ndim == 2 and attrs["axes"] in [(1,), (-1,)]
    return call("onnx:ReduceProd", data[:, :1024] if is_cut else data, **attrs)


@pytest.mark.parametrize(
    ("op", "dtype", "wrong"),
    [
        ("onnx:Slice", "float32", numpy_slice),
        ("onnx:Less", "int64", lambda a, b: np.less(a.astype(float), b.astype(float))),
        ("onnx:ReduceProd", "float32", product_of_the_first_1024),
    ],
)
@np.errstate(all="ignore")
def test_the_fixed_cases_show_a_fault_that_needs_rare_values(op, dtype, wrong):
    def fails(case):
        oracle = Oracle(case.plan, case.inputs, (None,), Allowances())
        return judge_outputs(
            oracle, (np.asarray(wrong(*case.inputs, **case.attrs)),), ["write"], (None,)
        ).failed

    assert any(map(fails, boundary_cases(native_paths(op)[0], dtype)))
