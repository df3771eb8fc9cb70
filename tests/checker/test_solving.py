"""Shapes are solved for, and inputs are scaled to the formula."""

import numpy as np
import pytest

from formulas import attention_block, softmax
from opconform.cases.drawing.constraints import Constraints
from opconform.cases.drawing.drawer import Drawer
from opconform.cases.drawing.recipe import Recipe
from opconform.cases.outlines.dispatch_path import DispatchPath
from opconform.cases.outlines.solving import solved
from opconform.cases.recipes.formula import formula_recipes
from opconform.cases.recipes.ladder import rungs
from opconform.spec.catalog import Catalog
from opconform.testing.improvising import Sketch, improvised


def cases(reference, inputs, recipes, when=None):
    sketch = Sketch(reference, inputs, {}, ["float32"], ["dense"] * len(inputs), when, "defined")
    with improvised(sketch) as spec, np.errstate(all="ignore"):
        operator = Catalog([spec]).operator(spec.name)
        path = DispatchPath(operator, ("dense",) * len(inputs), spec.storage[0], condition=when)
        drawer = Drawer(path, "float32", Constraints(condition=when))
        return [drawer.draw(recipe) for recipe in (recipes or formula_recipes(drawer))]


SIZES = [Recipe("", size=size, seed=seed) for size in ("small", "medium", "square") for seed in range(4)]
SIZES += [Recipe("", size="long", focus=focus, length=4133) for focus in range(3)]


@pytest.mark.parametrize(
    "when",
    [
        "a % 128 == 0 and b % 7 == 3",
        "a % b == 0 and b >= 4 and a > b",
        "a == 2 * b + 1 and c == a - 1",
        "a & (a - 1) == 0 and a >= 32 and b in (48, 80)",
        "a % 6 == 0 and a % 10 == 0 and a > 100",
        "a * b == 360 and c <= a",
        "a * b <= 256 and c > 40",
        "abs(a - 300) < 9",
        "x.shape[1] % 16 == 0 and 50 <= c <= 60",
    ],
)
def test_every_case_is_made_and_meets_the_condition(when):
    drawn = cases(lambda x: x * 2, {"x": "a b c"}, SIZES, when)
    shapes = {case.given[0].shape for case in drawn}
    assert len(shapes) > 3
    assert all(eval(when, dict(zip("abc", shape, strict=True)) | {"x": np.empty(shape)}) for shape in shapes)


@pytest.mark.parametrize(
    "inputs", [{"x": "n 2*h", "w": "h"}, {"x": "n 2*h", "w": "1"}, {"x": "n 2*h", "w": ""}]
)
def test_a_length_may_first_or_only_occur_in_an_expression(inputs):
    def gated(x, w):
        gate, up = np.split(x, 2, axis=1)
        return gate * up * w

    for case in cases(gated, inputs, SIZES):
        assert case.plan.outputs[0].shape == (len(case.given[0]), case.given[0].shape[1] // 2)


def test_no_gap_between_lengths_is_wider_than_half():
    lengths = np.array(rungs(2**20 + 1))
    assert lengths[0] < 10 and lengths[-1] > 2**20 and (lengths[1:] / lengths[:-1] <= 1.5).all()


def test_weights_are_scaled_so_that_the_softmax_is_not_saturated():
    inputs = {"x": "n 256", "wq": "256 64", "wk": "256 64", "wv": "256 64", "wo": "64 256"}
    (case,) = cases(attention_block, inputs, [Recipe("", size="long", focus=0, length=40)])
    x, wq, wk, *_ = case.given
    assert 0.7 < ((x @ wq) @ (x @ wk).T / 8).std() < 3
    assert 0.2 < attention_block(*case.given).std() < 3


def test_each_constant_of_the_formula_is_met():
    def clamped_norm(x):
        return x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-6) + np.minimum(x, 50)

    squares = [(case.given[0] ** 2).mean() for case in cases(clamped_norm, {"x": "n w"}, None)]
    assert any(3e-7 < one < 3e-6 for one in squares) and any(30**2 < one < 80**2 for one in squares)


def test_a_compared_constant_is_drawn_and_is_a_valid_index():
    def loss(x, labels):
        kept = labels != -100
        return np.where(kept, softmax(x)[np.arange(len(x)), np.where(kept, labels, 0)], 0)

    inputs = {"x": "n c", "labels": {"shape": "n", "index_into": "c"}}
    drawn = [case.given for case in cases(loss, inputs, None, "c > 0")]
    assert {int(label) for _, labels in drawn for label in labels if label < 0} == {-100}
    assert any(np.isneginf(x).sum(1).max() == x.shape[1] - 1 for x, _ in drawn)


def test_a_distant_limit_is_found_in_few_tries():
    tried = []

    def names(clause, lengths):
        tried.append(lengths)
        return dict(zip("ab", lengths, strict=True))

    a, b = solved([7, 400_000], {"b // a <= 256": [1]}, names)
    assert (a, b // a) == (7, 256)
    assert len(tried) < 20


def test_a_limit_that_is_not_defined_at_the_least_length_is_met():
    (length,) = solved([400], {"n + 1 // (n // 2) <= 50": [0]}, lambda _, lengths: {"n": lengths[0]})
    assert 2 <= length <= 50
