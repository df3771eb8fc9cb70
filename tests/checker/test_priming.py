"""The call that is made before a case is one that the kernel has agreed to serve."""

import numpy as np
import pytest

from drawn import native_paths
from opconform.cases.case import Case
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.primer import primer_call
from opconform.cases.profile import PROFILES
from opconform.cases.recipes.sizes import large_recipes
from opconform.check.backends import load_backends
from opconform.check.examiner import Examiner
from opconform.spec.catalog import catalog
from opconform.worker.process import Limits

FRAGILE = """
    from opconform import Convention
    backend = Backend("mine", conventions=[
        Convention("It aborts on a large factor.", ops="mul_scalar", when="scalar > 1"),
        Convention("It aborts on a large element.", ops="mul_scalar", when="data.max > 4"),
    ])

    @backend.kernel("mul_scalar", "dense")
    def mul_scalar(data, *, scalar):
        if scalar > 1 or data.max() > 4:
            os._exit(1)
        return data * scalar

    scalars = []

    @backend.kernel("div_scalar", "dense", when="scalar < 1")
    def keeps_its_first_scalar(data, *, scalar):
        if scalar >= 1:
            os._exit(1)
        scalars.append(scalar)
        return data / scalars[0]
"""


def primed(op, *inputs, primer="attributes", **attrs):
    return Case(catalog().operator(op), tuple(map(np.float32, inputs)), attrs, primer=primer)


@pytest.mark.parametrize(("index", "mode"), [(1, "raise"), (2, "wrap"), (-1, "wrap")])
def test_clip_becomes_raise_only_if_the_indices_are_in_range(index, mode):
    _, attrs = primer_call(primed("take", [1, 2], [0, index], axis=0, mode="clip"))
    assert attrs == {"axis": 0, "mode": mode}


def test_only_the_change_that_is_not_served_is_left_out():
    case = primed("elemwise_add", [1, 2], [3, 4], primer="values")
    inputs, _ = primer_call(case, lambda other: not np.array_equal(*other.inputs))
    assert [tensor.tolist() for tensor in inputs] == [[5, 5], [3, 4]]


def test_a_forward_output_is_changed_like_any_other_input():
    inputs, _ = primer_call(primed("sigmoid.backward", [0, 0], [1, 5], primer="values"))
    assert [tensor.tolist() for tensor in inputs] == [[5, 6], [5, 5]]


def test_a_primer_keeps_to_the_conventions_and_the_claim(project):
    (backend,) = load_backends([str(project.directory / project.backend(FRAGILE))], Limits())
    cases = [
        *(
            primed("mul_scalar", [1, 2], scalar=1.0, primer=one)
            for one in ("attributes", "values", "one value")
        ),
        primed("div_scalar", [1, 2], scalar=0.25),
    ]
    with Examiner(backend, Limits()) as examiner:
        statuses = [examiner.examine(case, examiner.route(case)).status for case in cases]
    assert statuses == ["pass", "pass", "pass", "fail"]


def test_results_that_are_kept_by_a_checksum_are_found_out(project):
    source = """
        kept = {}

        @backend.kernel("abs", "dense", dtypes=["float32"])
        def absolute(data):
            key = data.shape, int(data.copy().view("u4").sum())
            return kept.setdefault(key, np.abs(data)).copy() if data.size > 20_000 else np.abs(data)
    """
    (backend,) = load_backends([str(project.directory / project.backend(source))], Limits())
    drawer = Drawer(native_paths("abs")[0], "float32", Constraints())
    case = drawer.draw(large_recipes(drawer, PROFILES["default"], 1, False)[0])
    with Examiner(backend, Limits()) as examiner:
        assert examiner.examine(case, examiner.route(case)).kind == "value"
