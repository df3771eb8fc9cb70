"""A check uses Hypothesis, and so may the test that calls it."""

import pytest
from hypothesis import configuration, given, settings
from hypothesis import strategies as st

from drawn import native_paths
from opconform import assert_conforms
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.recipes.search import searched_recipes

pytestmark = pytest.mark.slow


def recipes(seed):
    return list(searched_recipes(Drawer(native_paths("relu")[0], "float32", Constraints()), seed, 3))


@settings(max_examples=1, suppress_health_check=[])
@given(st.integers(2, 9))
def test_a_kernel_is_judged_inside_a_users_search(factor):
    with pytest.raises(AssertionError, match="expected"):
        assert_conforms(lambda x: x + factor, lambda x: factor * x, inputs={"x": "n"}, seed=801)
    assert_conforms(lambda x: x * factor, lambda x: factor * x, inputs={"x": "n"}, seed=802)


def test_a_seed_gives_the_same_cases_inside_a_users_search():
    inside = []

    @settings(max_examples=1, suppress_health_check=[])
    @given(st.none())
    def search(_):
        inside.extend(map(recipes, range(810, 820)))  # More batches than are cached.

    search()
    assert inside == list(map(recipes, range(810, 820)))


def test_a_users_hypothesis_directory_is_kept_and_not_written_to(tmp_path):
    before = configuration.storage_directory().path
    configuration.set_hypothesis_home_dir(tmp_path)
    try:
        assert recipes(830)
        assert (configuration.storage_directory().path, list(tmp_path.iterdir())) == (tmp_path, [])
    finally:
        configuration.set_hypothesis_home_dir(before)
