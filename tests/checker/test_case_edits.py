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


@pytest.mark.parametrize(
    ("values", "true", "false"),
    [
        ([1, 2, 3], "sorted unique whole finite", "has_nan has_zero has_subnormal"),
        ([0, 0, 1e-40], "sorted has_zero has_subnormal", "unique whole has_nan"),
        ([2, np.nan, -1], "has_nan", "finite sorted has_zero"),
    ],
)
def test_the_facts_about_a_tensors_values(values, true, false):
    case = Case(catalog().operator("relu"), (np.float32(values),), {})
    found = {fact: holds_for(f"data.{fact}", case) for fact in f"{true} {false}".split()}
    assert found == dict.fromkeys(true.split(), True) | dict.fromkeys(false.split(), False)
    assert holds_for(f"data.stored == 3 and data.min == {np.nanmin(values)}", case)


def test_indices_follow_their_rows_when_a_table_is_shortened():
    case = Case(
        catalog().operator("take"), (np.arange(40.0), np.array([3, 37])), {"axis": 0, "mode": "raise"}
    )

    def takes_37(tried):
        table, indices = tried.given
        return len(table) > 1 and 37 in table[indices.clip(0, len(table) - 1)]

    table, indices = shrink(case, takes_37).given
    assert (len(table), table[indices].tolist()) == (2, [37])
