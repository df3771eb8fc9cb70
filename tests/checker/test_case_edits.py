"""Facts about a case, and shrinking it."""

import numpy as np
import pytest

from opconform import Csr
from opconform.cases.case import Case
from opconform.cases.facts import holds_for
from opconform.cases.shrinking.shrinker import shrink
from opconform.spec.catalog import catalog


@pytest.mark.parametrize(("dense", "ties"), [([1, 2], False), ([1, 5], True), ([0, 2], True)])
def test_a_tensor_ties_where_another_is_equal_to_it_stored_or_not(dense, ties):
    sparse = Csr(np.array([5.0]), np.array([1]), np.array([0, 1]), (1, 2))
    case = Case(catalog().operator("elemwise_add"), (sparse, np.array([dense], float)), {})
    assert holds_for("lhs.ties", case) is ties


def test_shrinking_goes_on_when_an_edit_makes_the_call_match_another_shape_form():
    square = np.ones((3, 3))
    case = Case(catalog().operator("broadcast_div"), (square, square), {})
    small = shrink(case, lambda tried: min(tried.plan.inputs[0].shape) > 1 and tried.plan.inputs[0].ndim == 2)
    assert small.given[0].shape == (2, 2)
