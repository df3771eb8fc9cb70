"""The cases that are drawn: valid, varied, inside the claim, and the same for the same seed."""

import json

import numpy as np
import pytest

from drawn import boundary_cases, native_paths
from opconform.cases.case_file import case_line, decode_case, encode_case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.primer import primer_call
from opconform.cases.profile import PROFILES
from opconform.cases.recipes.search import searched_recipes
from opconform.cases.recipes.sizes import large_recipes
from opconform.spec.catalog import catalog
from opconform.tensors.containers import values_of, with_values
from opconform.tensors.invariants import defect
from opconform.tensors.memory import LAYOUTS, same_tensors
from opconform_numba.loops.tiles import STREAMED_FROM
from opconform_numba.threads import THREADED_FROM

pytestmark = pytest.mark.slow

OPERATORS = catalog().operators


@pytest.mark.parametrize("op", OPERATORS)
def test_every_rule_is_reached_by_valid_cases_with_every_request_and_layout(op):
    operator, paths = OPERATORS[op], native_paths(op)
    rules = {number for number, rule in enumerate(operator.direction.storage, 1) if not rule.error}
    assert {path.rule_number for path in paths} == rules
    for path in paths:
        cases = boundary_cases(path, operator.dtypes[0])
        primers = [primer_call(case)[0] for case in cases if case.primer]
        assert {
            defect(tensor) for given in (*primers, *(case.given for case in cases)) for tensor in given
        } == {None}
        allowed = {
            r
            for case in cases
            for at, info in enumerate(case.plan.outputs)
            if info
            for r in case.plan.requests(at)
        }
        assert {request for case in cases for request in case.requests} == allowed
        layouts = set(LAYOUTS[1:]) - (set() if "dense" in path.storage else {"distant"})
        assert {layout for case in cases for layout in case.layouts.values()} == layouts
        for name, attribute in operator.spec.attributes.items():
            assert set(attribute.choices) <= {case.attrs.get(name) for case in cases}


@pytest.mark.parametrize("op", OPERATORS)
def test_every_dtype_gets_a_case_past_the_numba_backends_threshold(op):
    for path in (path for path in native_paths(op) if not path.is_variation):
        drawer = Drawer(path, OPERATORS[op].dtypes[-1], Constraints())
        cases = filter(None, map(drawer.draw, large_recipes(drawer, PROFILES["default"], 1, False)))
        sizes = [
            size
            for case in cases
            for size in (*(values_of(t).size for t in case.inputs), *(i.size for i in case.plan.outputs if i))
        ]
        assert max(sizes) > THREADED_FROM


@pytest.mark.parametrize("op", ["sum", "mean", "square_sum"])
def test_each_axis_outgrows_16_bits_both_when_it_is_reduced_and_when_it_is_kept(op):
    for path in (path for path in native_paths(op) if path.storage != ("dense",)):
        drawer = Drawer(path, "float32", Constraints())
        cases = list(filter(None, map(drawer.draw, large_recipes(drawer, PROFILES["default"], 0, False))))
        reduced = {np.ravel(case.attrs["axis"])[0] % 2 for case in cases}
        met = {
            (np.ravel(case.attrs["axis"])[0] % 2, axis)
            for case in cases
            for axis, length in enumerate(case.inputs[0].shape)
            if length > 2**16
        }
        assert met == {(over, axis) for over in reduced for axis in (0, 1)}


@pytest.mark.parametrize("op", ["mul_scalar", "abs.backward", "elemwise_add"])
def test_each_rule_gets_a_result_that_the_numba_backend_writes_past_the_cache(op):
    for path in (path for path in native_paths(op) if not path.is_variation):
        drawer = Drawer(path, OPERATORS[op].dtypes[0], Constraints())
        recipes = large_recipes(drawer, PROFILES["default"], 0, False)
        case = drawer.draw(max(recipes, key=lambda recipe: recipe.length))
        assert max(values_of(tensor).nbytes for tensor in case.inputs) >= STREAMED_FROM


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_rule_of_norm_gets_squares_that_overflow(dtype):
    limit = np.finfo(dtype).max
    for path in native_paths("norm"):
        peaks = [
            np.abs(values_of(case.inputs[0])).max(initial=0)
            for case in boundary_cases(path, dtype)
            if case.attrs["ord"] == 2 and case.plan.outputs[0].dtype == dtype
        ]
        assert any(np.sqrt(limit) < peak < limit / 8 for peak in peaks)


@pytest.mark.parametrize("op", ["where.backward", "take", "div_scalar", "retain", "sum"])
@pytest.mark.parametrize("dtype", ["float16", "float64", "int64"])
def test_a_case_survives_its_file(op, dtype):
    for case in boundary_cases(native_paths(op)[-1], dtype):
        if all(values_of(tensor).size < 200 for tensor in case.given):
            line = case_line(encode_case(case))
            read = decode_case(json.loads(line, parse_constant=pytest.fail), catalog())
            assert case_line(encode_case(read)) == line
            assert all(map(same_tensors, map(with_one_nan, read.given), map(with_one_nan, case.given)))


def with_one_nan(tensor):
    """A file keeps neither the sign of a NaN nor its payload."""
    values = values_of(tensor).copy()
    values[values != values] = np.nan if values.dtype.kind == "f" else 0
    return with_values(tensor, values)


def searched(seed):
    drawer = Drawer(native_paths("take")[0], "float32", Constraints())
    return [encode_case(case) for case in map(drawer.draw, searched_recipes(drawer, seed, 12)) if case]


def test_the_search_follows_the_seed():
    assert searched(1) == searched(1) != searched(2)


RECORDING = """
    import hashlib

    def record(op):
        def kernel(data, *, scalar):
            if data.size < 10_000:
                with open(f"{os.environ['LOG']}-{op}-{data.dtype}", "a") as log:
                    print(hashlib.sha1(data.tobytes()).hexdigest(), data.shape, scalar, file=log)
            raise Unsupported
        return kernel

    for op in ("mul_scalar", "div_scalar"):
        backend.kernel(op, "dense", dtypes=["float32", "int8"])(record(op))
"""


def test_jobs_and_selection_change_no_case(project, monkeypatch):
    runs = {
        "all": ["--jobs", 2, "div_scalar", "mul_scalar"],
        "one": ["div_scalar", "--dtype", "int8", "--direction", "forward"],
    }
    for name, arguments in runs.items():
        monkeypatch.setenv("LOG", name)
        project.check(RECORDING, "--storage", "dense", *arguments)
    everything, alone = ((project.directory / f"{name}-div_scalar-int8").read_text() for name in runs)
    assert everything == alone
    assert alone.count("\n") > 30
