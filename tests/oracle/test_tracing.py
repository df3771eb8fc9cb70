"""Ordinary references get bounds and derivatives, and those tell right kernels from wrong ones."""

import inspect
import math

import numpy as np
import pytest
from scipy import special

from opconform.judge.bounds import Allowances, Arithmetic, Bounded, NoRule
from opconform.judge.values import mismatches
from opconform.spec.gradients import derived_backward
from opconform.spec.loading import spec_of
from opconform.spec.yaml_file import Document

ROWS = {"axis": -1, "keepdims": True}


def softmax(x):
    powers = np.exp(x - x.max(**ROWS))
    return powers / powers.sum(**ROWS)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def logsumexp(x):
    return np.max(x, **ROWS) + np.log(np.sum(np.exp(x - np.max(x, **ROWS)), **ROWS))


def filled_through_views(x, y):
    out = np.zeros_like(x)
    row = out[1]
    out[0] = x[2] * y[0]
    row += np.sin(x[0])
    out[2:, ::2] *= 3
    np.add.at(out, ([3, 3], [0, 0]), y[1, :2])
    return out * row


REFERENCES = {
    "gelu": lambda x: 0.5 * x * (1 + special.erf(x / math.sqrt(2))),
    "gelu by tanh": lambda x: 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "special": lambda x: special.expit(x) + special.ndtr(x) + special.erfc(x) + special.log_expit(x),
    "entropy": lambda x, y: special.xlogy(x, y * y) + special.logit(sigmoid(x)),
    "layer norm": lambda x, y: (x - x.mean(**ROWS)) / np.sqrt(np.var(x, **ROWS) + 1e-5) * y[0] + y[1],
    "std": lambda x: x.std(0, ddof=1, dtype=x.dtype),
    "logsumexp": logsumexp,
    "softplus": lambda x: np.logaddexp(0, x) + np.logaddexp.reduce(x, **ROWS),
    "attention": lambda q, k, v: softmax(np.where(np.tri(4) > 0, q @ k.T / math.sqrt(6), -np.inf)) @ v,
    "cross entropy": lambda x: -(x - logsumexp(x))[np.arange(4), [0, 5, 5, 2]].mean(),
    "norms": lambda x: x / np.linalg.norm(x, **ROWS) + np.linalg.norm(x[0], 1) + np.linalg.norm(x, 3, 0),
    "einsum": lambda x, y: (
        np.einsum("ij,kj->ik", x, y) + np.einsum("...j,...j", x, y) + np.einsum("ii", x[:, :4])
    ),
    "einsum of three": lambda x, y, z: np.einsum("bi,bj,kj->kb", x, y, z, optimize=True),
    "products": lambda x, y: (
        np.tensordot(x, y, (1, 1)) + x.dot(y[0]) + np.outer(x[:, 0], y[:, 1]) + x[0] @ y.T
    ),
    "inner": lambda x, y: np.inner(x, y) * np.vdot(x, y) + np.vecdot(x, y) + np.trace(x),
    "rotary": lambda x, y: x * np.cos(y) + np.concatenate(np.split(x, 2, -1)[::-1], axis=-1) * np.sin(y),
    "huber": lambda x, y: np.where(abs(x - y) < 1, np.square(x - y) / 2, np.abs(x - y) - 0.5).sum(0),
    "guarded root": lambda x: np.where(x > 0, np.sqrt(x), 0) + x.clip(min=-1) + np.clip(x, -0.5, 0.5),
    "convolution": lambda x, y: np.lib.stride_tricks.sliding_window_view(np.pad(x[0], 1), 3) @ y[0, :3],
    "scans": lambda x: np.cumsum(x, 1) * x.prod(**ROWS) + np.diff(x, axis=0)[0] + np.add.reduce(x),
    "running": lambda x: np.cumprod(x, 1) + np.maximum.accumulate(x, axis=0),
    "moves": lambda x: np.stack([np.tril(x), np.sort(x), np.roll(x, 1)], 1).swapaxes(0, 2).flatten(),
    "casts": lambda x: (x.astype(np.float64) * (x > 0).astype(x.dtype)).astype(x.dtype, copy=False),
    "masked division": lambda x, y: np.divide(x, y, out=np.ones_like(x), where=y > 0),
    "average": lambda x, y: np.average(x, 1, y[0] ** 2) + np.min(x, 1) + np.hypot(x, y).max(),
    "writes": filled_through_views,
}


def lifted(*arrays):
    return [Bounded.lift(array, Arithmetic.of(str(arrays[0].dtype), Allowances())) for array in arrays]


def accepts(expected, observed):
    return len(mismatches(expected, np.asarray(observed), signed_zeros=False)[0]) == 0


def inputs_of(reference, dtype):
    count = len(inspect.signature(reference).parameters)
    return list(np.random.default_rng(0).normal(size=(count, 4, 6)).astype(dtype))


def backward_of(reference, count, saves_output=False):
    names = list("abc"[:count])
    data = {
        "name": "f",
        "summary": "",
        "reference": "numpy:copy",
        "inputs": {name: {} for name in names},
        "shapes": [dict.fromkeys([*names, "output"], "*s")],
        "backward": {"uses": names + ["output"] * saves_output},
    }
    derived = derived_backward(spec_of(Document(data)), reference)
    return lambda *tensors: derived(*tensors, wrt=tuple(range(count)))


@pytest.fixture(autouse=True)
def quietly():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", REFERENCES)
def test_a_reference_gets_a_tight_bound_that_holds_numpy(name, dtype):
    inputs = inputs_of(REFERENCES[name], dtype)
    bounded, plain = REFERENCES[name](*lifted(*inputs)), np.asarray(REFERENCES[name](*inputs)).astype(dtype)
    assert bounded.shape == plain.shape
    assert accepts(bounded, plain)
    assert (bounded.tolerance() < 2000 * np.finfo(dtype).eps * (1 + abs(plain))).all()


@pytest.mark.parametrize("name", REFERENCES)
def test_a_derived_gradient_matches_finite_differences(name):
    reference, rng, step = REFERENCES[name], np.random.default_rng(1), 1e-6
    inputs = inputs_of(reference, "float64")
    out_grad = rng.normal(size=np.shape(reference(*inputs)))
    backward = backward_of(reference, len(inputs))
    pairs = zip(backward(out_grad, *inputs), backward(*lifted(out_grad, *inputs)), strict=True)
    for at, (plain, bounded) in enumerate(pairs):
        direction = rng.normal(size=inputs[at].shape)
        ends = [reference(*inputs[:at], inputs[at] + h * direction, *inputs[at + 1 :]) for h in (step, -step)]
        slope = np.sum((ends[0] - ends[1]) * out_grad) / (2 * step)
        assert np.sum(plain * direction) == pytest.approx(slope, rel=1e-5)
        assert accepts(bounded, plain)
        assert np.median(bounded.tolerance()) < 1e-11


# The forward formula, the usual closed form from (g, x, y), and a wrong one.
CLOSED_FORMS = {
    "softmax": (
        softmax,
        lambda g, x, y: y * (g - (g * y).sum(**ROWS)),
        lambda g, x, y: y * (g - g.mean(**ROWS)),
    ),
    "log softmax": (
        lambda x: x - logsumexp(x),
        lambda g, x, y: g - np.exp(y) * g.sum(**ROWS),
        lambda g, x, y: g - np.exp(y) * g,
    ),
    "logsumexp": (
        logsumexp,
        lambda g, x, y: g * np.exp(x - y),
        lambda g, x, y: g * np.exp(x - x.max(**ROWS)),
    ),
    "sigmoid": (sigmoid, lambda g, x, y: g * y * (1 - y), lambda g, x, y: g * y * (1.01 - y)),
    "tanh": (np.tanh, lambda g, x, y: g * (1 - y * y), lambda g, x, y: g * (1 - y)),
    "silu": (
        lambda x: x / (1 + np.exp(-x)),
        lambda g, x, y: g * (y + sigmoid(x) * (1 - y)),
        lambda g, x, y: g * sigmoid(x),
    ),
    "softplus": (
        lambda x: np.log1p(np.exp(x)),
        lambda g, x, y: g * (1 - np.exp(-y)),
        lambda g, x, y: g * (x > 0),
    ),
    "elu": (
        lambda x: np.where(x > 0, x, np.expm1(x)),
        lambda g, x, y: np.where(x > 0, g, g * (y + 1)),
        lambda g, x, y: np.where(x > 0, g, g * y),
    ),
    "unit length": (
        lambda x: x / np.linalg.norm(x, **ROWS),
        lambda g, x, y: (g - y * (g * y).sum(**ROWS)) / np.linalg.norm(x, **ROWS),
        lambda g, x, y: g / np.linalg.norm(x, **ROWS),
    ),
}


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_the_usual_closed_form_passes_and_a_wrong_one_does_not(name, dtype):
    forward, right, wrong = CLOSED_FORMS[name]
    rng, wide = np.random.default_rng(0), np.promote_types(dtype, "float32")
    for scale, offset in [(1, 0), (12, 0), (50, 0), (1, 1000), (0.01, 0)]:
        x = (rng.normal(size=(200, 5)) * scale + offset).astype(dtype)
        y = forward(x.astype(wide)).astype(dtype)
        g = rng.normal(size=y.shape).astype(dtype)
        (expected,) = backward_of(forward, 1, saves_output=True)(*lifted(g, x, y))
        arguments = [array.astype(wide) for array in (g, x, y)]
        assert accepts(expected, right(*arguments).astype(dtype)), (scale, offset)
        if (scale, offset) == (1, 0):
            assert not accepts(expected, wrong(*arguments).astype(dtype))
            assert dtype == "float16" or not accepts(
                expected, right(*arguments).astype("float16").astype(dtype)
            )


def test_a_gradient_is_judged_at_large_values():
    g, x = np.float32([3e12, 1]), np.float32([2, 5e15])
    (expected,) = backward_of(lambda x: x * x, 1)(*lifted(g, x))
    assert accepts(expected, 2 * g * x)
    assert not any(accepts(expected, 2 * g * x * np.float32(wrong)) for wrong in ([1.001, 1], [1, 1.001]))


@pytest.mark.parametrize("scale", [1, 1e10, 1e14, 1e18])
def test_a_closed_form_with_the_cube_of_a_norm_passes_at_any_scale(scale):
    g, x = np.float32([[1, -2, 3]]), np.float32([[2, 1, -4]]) * np.float32(scale)
    (expected,) = backward_of(CLOSED_FORMS["unit length"][0], 1)(*lifted(g, x))
    inverse = 1 / np.linalg.norm(x, **ROWS)
    assert accepts(expected, g * inverse - x * inverse**3 * (g * x).sum(**ROWS))


def test_any_share_of_the_gradient_passes_at_a_tie_and_only_there():
    g, x = np.float32([2, 2, 2]), np.float32([0, 1, -1])
    (expected,) = backward_of(lambda x: np.maximum(x, 0), 1)(*lifted(g, x))
    assert all(accepts(expected, np.float32([at_zero, 2, 0])) for at_zero in (0, 1, 2))
    assert not any(accepts(expected, np.float32(wrong)) for wrong in ([5, 2, 0], [0, 1, 0], [0, 2, 1]))


def test_converting_back_to_the_inputs_type_marks_a_rounding():
    x = np.random.default_rng(0).normal(size=4000).astype("float16")
    assert accepts((lambda x: (x.astype(np.float32) * x).astype(x.dtype) - x)(*lifted(x)), x * x - x)


@pytest.mark.parametrize(
    ("formula", "hint"),
    [
        (special.softmax, "Write out functions"),
        (lambda x: math.erf(x[0]), "scipy.special.erf for math.erf"),
        (special.gamma, "through gamma"),
        (lambda x: np.zeros(2).__iadd__(x), "np.zeros_like"),
        (lambda x: np.sum(x, where=[True, False]), "np.where first"),
        (np.fft.fft, "np.fft.fft"),
    ],
)
def test_what_cannot_be_followed_gets_a_hint(formula, hint):
    with pytest.raises(NoRule, match=hint):
        formula(*lifted(np.float32([1, 2])))
