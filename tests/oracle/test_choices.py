"""Any valid choice passes at a tie or a near-tie, and what follows from it is judged on that choice."""

import numpy as np
import pytest

from formulas import softmax
from judging import normal, passes


def top_two(x):
    chosen = np.argsort(-x, axis=-1)[:, :2]
    return np.take_along_axis(x, chosen, -1), chosen


@pytest.mark.parametrize(
    ("positions", "is_valid"),
    [([0, 2], True), ([3, 0], True), ([2, 2], False), ([0, 1], False), ([0, 7], False), ([0, -1], False)],
)
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_tied_positions_come_in_any_order_but_only_once(positions, is_valid, dtype):
    x = np.array([[5, 1, 5, 5]], dtype)
    assert passes(top_two, [x], (np.array([[5, 5]], dtype), np.array([positions]))) == is_valid


@pytest.mark.parametrize("axis", [0, 1, None])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_argmax_may_take_the_last_of_equals(axis, dtype):
    x = np.array([[1, 3, 3], [1, 0, 3]], dtype)
    last = (x.size if axis is None else x.shape[axis]) - 1 - np.argmax(np.flip(x), axis)
    last = np.asarray(np.flip(last))
    assert passes(lambda x: np.argmax(x, axis), [x], last)
    assert not passes(lambda x: np.argmax(x, axis), [x], np.asarray(np.argmin(x, axis)))


def test_what_follows_must_match_the_choice_that_was_returned():
    def lookup(x, table):
        best = np.argmax(x, 1)
        return best, table[best] * 2

    x, table = np.float32([[4, 4, 1]]), np.float32([[1], [2], [3]])
    assert passes(lookup, [x, table], (np.array([1]), np.float32([[4]])))
    assert not passes(lookup, [x, table], (np.array([1]), np.float32([[2]])))


def test_rounding_may_decide_a_near_tie_but_no_wider_gap():
    def router(x, w):
        return np.argmax(x @ w, 1)

    x = np.float32([[0.1, 0.7, 0.3]])
    for gap, is_valid in ((1e-7, True), (1e-3, False)):
        w = np.float32([[1.1, 1.1], [0.9, 0.9 - gap], [1.3, 1.3]])
        assert passes(router, [x, w], np.array([1])) == is_valid


def mixture(scores, experts):
    chosen = np.argsort(-scores, axis=-1)[:, :2]
    return (softmax(np.take_along_axis(scores, chosen, -1))[:, :, None] * experts[chosen]).sum(1)


def test_a_choice_that_no_output_shows_is_found_for_each_row():
    rng = np.random.default_rng(0)
    scores, (experts,) = np.float32([rng.permutation([5, 3, 3, 0]) for _ in range(40)]), normal((4, 16))
    first, last = (mixture(scores + np.arange(4) * step, experts).astype("f") for step in (-1e-9, 1e-9))
    assert passes(mixture, [scores, experts], np.where(rng.random((40, 1)) < 0.5, first, last))
    assert not passes(mixture, [scores, experts], np.where(np.arange(16) < 8, first, last))
    assert not passes(mixture, [scores, experts], (first + last) / 2)


def test_a_threshold_that_is_one_of_the_values_keeps_that_value():
    def keep_largest(x):
        doubled = x * 1.1
        return np.where(doubled >= doubled.max(1, keepdims=True), x, 0)

    (x,) = normal((4, 9))
    assert passes(keep_largest, [x], keep_largest(x)) and not passes(keep_largest, [x], np.zeros_like(x))


def test_a_code_near_a_half_may_round_either_way():
    def quantised(x):
        return np.rint(x / 0.1).astype(np.int8)

    x = np.float32([0.25, 0.31])
    assert [passes(quantised, [x], np.int8(codes)) for codes in ([2, 3], [3, 3], [3, 4])] == [1, 1, 0]


def test_positions_among_equal_integers_need_no_second_output():
    x = np.int32([[7, 2, 7]])
    verdicts = [passes(lambda x: np.argmax(x, 1), [x], np.array([at])) for at in range(3)]
    assert verdicts == [True, False, True]
