"""The test of typical error refuses what the sound bound is too wide to see, and passes every right sum."""

import ml_dtypes  # noqa: F401
import numpy as np
import pytest

from formulas import mlp, softmax, to_tf32
from judging import normal, passes, verdicts_on
from opconform import may_round
from opconform.judge.bounds import Allowances, Arithmetic
from opconform.judge.bounds.choices import Choices
from opconform.judge.noise import Noisy, NoisyArithmetic
from opconform.judge.typical import look_random


def truncated(x):
    nearest = x.astype(np.float32)
    return np.where(np.abs(nearest) > np.abs(x), np.nextafter(nearest, np.float32(0)), nearest)


def in_blocks(a, b, block, store):
    total = np.zeros((len(a), b.shape[1]), np.float32)
    for at in range(0, len(b), block):
        total = store(total + a[:, at : at + block].astype(float) @ b[at : at + block])
    return total


PRODUCTS = {
    "library": np.matmul,
    "sequential": lambda a, b: in_blocks(a, b, 1, np.float32),
    "split": lambda a, b: sum(a[:, at::7] @ b[at::7] for at in range(7)),
    "truncating by 4": lambda a, b: in_blocks(a, b, 4, truncated),
    "truncating by 32": lambda a, b: in_blocks(a, b, 32, truncated),
}


@pytest.mark.parametrize("name", PRODUCTS)
@pytest.mark.parametrize("seed", range(3))
def test_every_right_way_to_add_passes_with_room_to_spare(name, seed):
    a, b = normal((16, 4096), (4096, 16), seed=seed)
    (verdict,) = verdicts_on(lambda a, b: a @ b, [a, b], [PRODUCTS[name](a, b)])
    assert verdict.status == "pass" and (verdict.accuracy.share_of_typical or 0) < 0.5


def test_tf32_inputs_fail_unless_the_caller_allows_them():
    a, b = normal((16, 4096), (4096, 16))
    result = to_tf32(a) @ to_tf32(b)
    (verdict,) = verdicts_on(lambda a, b: a @ b, [a, b], [result])
    assert verdict.failed and verdict.excess > 1
    assert passes(lambda a, b: a @ b, [a, b], result, "tf32")
    assert not passes(lambda a, b: a @ b, [a, b], result * np.float32(1.05), "tf32")


def rounding_mlp(x, up, down):
    return may_round(np.maximum(may_round(x @ up), 0)) @ down


def test_one_element_the_spread_and_a_bias_are_each_refused():
    x, up, down = normal((64, 256), (256, 512), (512, 128))
    inputs = [one.astype("bfloat16") for one in (x, up / 16, down / 22)]
    exact = rounding_mlp(*(one.astype(float) for one in inputs))
    spot, noise = np.zeros(exact.shape), normal(exact.shape, seed=1)[0]
    spot[3, 5] = 0.1
    results = [exact, exact + spot, exact + 0.011 * np.sign(noise), exact * 1.004]
    verdicts = verdicts_on(rounding_mlp, inputs, [one.astype("bfloat16") for one in results])
    assert verdicts[0].status == "pass" and not verdicts[0].trivial
    assert "out[3, 5]" in verdicts[1].message and "1 of 8192 elements" in verdicts[1].message
    assert verdicts[2].failed and verdicts[2].excess
    assert "scaled by 1 + 0.004" in verdicts[3].message


def test_nan_fails_where_the_sound_bound_has_grown_without_limit():
    def deep(x, w):
        for _ in range(3):
            x = softmax(may_round(x @ w) * 4) * 8
        return x

    inputs = [one.astype("bfloat16") for one in normal((8, 64), (64, 64))]
    inputs[1] = inputs[1] / np.array(8, "bfloat16")
    right = deep(*(one.astype(float) for one in inputs)).astype("bfloat16")
    verdicts = verdicts_on(deep, inputs, [right, np.full_like(right, np.nan)])
    assert [verdict.kind for verdict in verdicts] == ["", "non-finite"]


def test_an_output_that_overflows_float16_is_right_as_infinity():
    a, b = (one * np.float16(100) for one in normal((8, 64), (64, 8), dtype="float16"))
    with np.errstate(over="ignore"):
        result = (np.tanh(a.astype("f") / 100) @ b.astype("f") * 200).astype("float16")
    assert np.isinf(result).any() and passes(
        lambda a, b: may_round(np.tanh(a / 100)) @ b * 200, [a, b], result
    )


@pytest.mark.parametrize("size", [1, 8, 100])
def test_a_softmax_by_way_of_its_logarithm_passes(size):
    x = normal((200, 300))[0] * size
    top = x.max(1, keepdims=True)
    result = np.exp(x - (top + np.log(np.exp(x - top).sum(1, keepdims=True))))
    (verdict,) = verdicts_on(softmax, [x], [result])
    assert verdict.status == "pass" and (verdict.accuracy.share_of_typical or 0) < 0.7


@pytest.mark.parametrize(
    "activation", [lambda h: np.where(h > 0, h, h / 8), lambda h: h * ((h > 0) & ~(h > 9))]
)
def test_a_branch_that_only_the_sound_bound_leaves_open_does_not_move_the_result(activation):
    def layers(x, w):
        return activation(activation(x @ w) @ w) @ w

    x, w = normal((64, 512), (512, 512))
    inputs = [x, w / np.float32(20)]
    verdicts = verdicts_on(layers, inputs, [layers(*inputs) * np.float32(factor) for factor in (1, 1.001)])
    assert [verdict.status for verdict in verdicts] == ["pass", "fail"]


def test_an_error_does_not_cancel_across_a_branch_that_it_could_tip():
    def soft_threshold(x, w):
        total = may_round(x @ w)
        return total - np.clip(total, -1.5, 1.5)

    inputs = [one.astype("bfloat16") for one in normal((300, 16), (16, 300))]
    total = (inputs[0].astype("f") @ inputs[1].astype("f")).astype("bfloat16").astype("f")
    assert passes(soft_threshold, inputs, (total - np.clip(total, -1.5, 1.5)).astype("bfloat16"))


def test_stepwise_rounding_needs_its_policy_and_a_wide_cast_forbids_it():
    def wide(x, up, down):
        return mlp(x.astype(np.float32), up.astype(np.float32), down.astype(np.float32)).astype(x.dtype)

    x, up, down = normal((8, 64), (64, 128), (128, 32))
    inputs = [one.astype("bfloat16") for one in (x, up / 8, down / 11)]
    x, up, down = (one.astype(np.float32) for one in inputs)
    hidden = (x @ up).astype("bfloat16").astype(np.float32)
    result = mlp(hidden, np.eye(128, dtype="f"), down).astype("bfloat16")
    assert [passes(mlp, inputs, result, policy) for policy in ("strict", "stepwise")] == [False, True]
    assert not passes(wide, inputs, result, "stepwise")


def test_a_narrow_accumulator_needs_its_own_policy():
    (x,) = normal((16, 300), dtype="float16")
    result = np.cumsum(x, 1)[:, -1]
    verdicts = [passes(lambda x: x.sum(1), [x], result, policy) for policy in ("stepwise", "narrow-sums")]
    assert verdicts == [False, True]


def test_atol_and_rtol_are_allowed_on_top_and_no_more():
    a, b = normal((8, 64), (64, 8))
    for result, extra in ((a @ b + np.float32(1e-3), "atol"), (a @ b * np.float32(1.001), "rtol")):
        assert [passes(np.matmul, [a, b], result, **{extra: size}) for size in (0, 5e-4, 2e-3)] == [0, 0, 1]


def test_only_random_values_are_held_to_it():
    (x,) = normal(1000)
    thin, masked = np.where(np.arange(1000) % 30, 0, x), np.where(np.arange(1000) < 900, -np.inf, x)
    assert all(look_random([one]) for one in (x, thin, masked)) and look_random([x, np.abs(x)])
    patterned = [np.sort(x), np.abs(x), np.repeat(x[:2], 500), np.concatenate([np.abs(x), -np.abs(x)])]
    assert not any(look_random([one]) for one in (*patterned, x * 1e30, np.where(x > 2, np.nan, x)))


@pytest.mark.parametrize("seed", range(20))
def test_nearly_equal_values_may_round_to_either_side_of_a_step(seed):
    ulp, plain = 2.0**-7, Arithmetic.of("bfloat16", Allowances())
    pair = Noisy.lift(
        1.5 + ulp * np.float32([0.49, 0.51]), NoisyArithmetic(plain, Choices(), 32, seed)
    ).may_round()
    assert (pair[1] - pair[0]).tolerance() > ulp
