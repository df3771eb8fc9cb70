"""`assert_conforms` on fused kernels: what it refuses, what it returns, and what its notes say."""

import os
import random

import numpy as np
import pytest

from formulas import attention, attention_block, mlp, softmax, to_tf32, transformer_block
from judging import normal
from opconform import assert_conforms, may_round

pytestmark = pytest.mark.slow

ATTENTION = {"x": "n 256", "wq": "256 64", "wk": "256 64", "wv": "256 64", "wo": "64 256"}
MLP = {"x": "n 256", "up": "256 1024", "down": "1024 256"}
ROWS = {"x": "n w"}


@pytest.fixture
def unshrunk(monkeypatch):
    monkeypatch.setattr("opconform.check.job.INLINE_SHRINK_S", 0)


def message_of(*arguments, **options):
    with pytest.raises(AssertionError) as raised:
        assert_conforms(*arguments, **options)
    return str(raised.value)


def scaled(reference, factor):
    return lambda *inputs: (reference(*(x.astype("f") for x in inputs)) * np.float32(factor)).astype(
        inputs[0].dtype
    )


@pytest.mark.usefixtures("unshrunk")
@pytest.mark.parametrize(("dtype", "factor"), [("float32", 1 + 1e-5), ("bfloat16", 0.99)])
@pytest.mark.parametrize(
    ("reference", "inputs"), [(attention_block, ATTENTION), (mlp, MLP), (transformer_block, ATTENTION | MLP)]
)
def test_a_slightly_scaled_result_fails_at_model_widths(reference, inputs, dtype, factor):
    options = {"inputs": inputs, "when": "n > 0", "dtypes": [dtype], "precision": "stepwise"}
    assert ", off by " in message_of(scaled(reference, factor), reference, **options)


@pytest.mark.usefixtures("unshrunk")
def test_it_fails_on_the_fixed_shapes_of_an_example_too():
    example = normal(*[(2, 512, 32)] * 3)
    assert "q  2×512×32" in message_of(scaled(attention, 1 + 1e-5), attention, example=example)


def test_the_evidence_says_what_was_checked():
    evidence = assert_conforms(
        softmax, softmax, inputs={"x": "n w"}, when="w > 0", profile="quick", atol=1e-9
    )
    assert evidence.cases > 50 and max(evidence.largest_shapes["x"]) > 4000 and evidence.share_judged > 0.9
    assert not evidence.survivors and 1e-7 < evidence.smallest_error < 1e-5
    assert str(evidence).startswith("PASS  softmax · precision strict, with atol=1e-09 allowed on top\n")
    assert len(str(evidence).splitlines()) <= 6
    error = evidence.smallest_error
    assert "FAIL" in message_of(scaled(softmax, 1 + error), softmax, inputs=ROWS, when="w > 0", atol=1e-9)


def test_an_input_that_no_case_can_show_is_named():
    def drowned(x, bias):
        return may_round(x * 2) + np.tanh(bias) * 1e-9

    with pytest.warns(RuntimeWarning, match="so would the reference when taking bias for 0"):
        evidence = assert_conforms(
            drowned, drowned, inputs={"x": "n", "bias": "n"}, profile="quick", atol=1e-3
        )
    assert "taking bias for 1" in evidence.survivors


def test_a_check_that_cannot_tell_the_reference_from_zeros_is_no_pass():
    message = message_of(softmax, softmax, inputs=ROWS, when="w > 0", atol=2, profile="quick")
    assert message == "nothing was checked in float32: returning zeros would have passed every case"


def test_an_example_gives_shapes_types_and_constants_and_is_a_case():
    def reference(x, keep, limit, ids):
        return np.where(keep, np.minimum(x, limit), 0)[ids]

    (x,), keep, ids = normal((6, 40), dtype="float16"), np.arange(40) % 3 > 0, np.int32([5, 0, 3])
    example = x, keep, 0.5, ids
    evidence = assert_conforms(reference, reference, example=example, profile="quick")
    assert evidence.largest_shapes == {"x": (6, 40), "keep": (40,), "ids": (3,)} and "float16" in str(
        evidence
    )

    def wrong_on_the_example(values, *others):
        return reference(values + np.array_equal(values, x), *others)

    assert "6×40" in message_of(wrong_on_the_example, reference, example=example, profile="quick")


@pytest.mark.usefixtures("unshrunk")
def test_an_example_gives_the_scale_and_its_shapes_vary_with_inputs():
    def wrong_at_that_scale(x):
        return x * (2 + (len(x) == 9 and 3e-5 < x.std() < 3e-4 and np.abs(x).min() > 1e-8))

    options = {"example": normal((4, 50))[0] * 1e-4, "inputs": {"x": "n 50"}, "when": "n in (4, 9)"}
    assert "x  9×50" in message_of(wrong_at_that_scale, lambda x: x * 2, **options)


def test_a_failure_names_the_policy_that_would_pass():
    options = {"inputs": {"a": "n 64", "b": "64 m"}, "profile": "quick"}
    assert 'precision="tf32"' in message_of(lambda a, b: to_tf32(a) @ to_tf32(b), np.matmul, **options)
    assert "precision=" not in message_of(lambda a, b: a[:, 1:] @ b[1:], np.matmul, **options)


@pytest.mark.usefixtures("unshrunk")
@pytest.mark.parametrize(("low", "high"), [(65_536, np.inf), (1_100_000, np.inf), (5000, 7600)])
def test_a_fault_at_some_sizes_only_is_found_by_default(low, high):
    assert "FAIL" in message_of(lambda x: x * (2 + (low < len(x) < high)), lambda x: x * 2, inputs={"x": "n"})


def test_an_offset_that_wraps_at_31_bits_is_found_without_the_memory():
    def wrapping(x):
        if not x.size:
            return x.copy()
        starts = (np.arange(len(x)) * (x.strides[0] // x.itemsize)).astype(np.int32) * np.int64(x.itemsize)
        strided = np.lib.stride_tricks.as_strided
        return np.stack([strided(x, (2, x.shape[1]), (int(start), x.strides[1]))[1] * 2 for start in starts])

    assert "over 2³² elements" in message_of(wrapping, lambda x: x * 2, inputs=ROWS, profile="quick")


def test_a_fault_that_comes_by_chance_gets_no_note_about_its_values_or_size():
    def racing(x):
        return x * (2 + (x.size > 300 and random.Random(os.urandom(8)).random() < 0.3))

    message = message_of(racing, lambda x: x * 2, inputs={"x": "n"})
    assert "Passes when" not in message and ("Size matters" not in message or "300, not 301" in message)


def test_open_is_not_suggested_to_those_who_passed_it():
    def spreading(x):
        return x * 2 + 0 * x.sum()

    for non_finite, is_suggested in (("defined", True), ("open", False)):
        options = {"inputs": {"x": "n"}, "non_finite": non_finite, "when": "1 < n < 9"}
        message = message_of(lambda x: spreading(np.clip(x, -np.inf, np.inf)), lambda x: x * 2, **options)
        assert ('non_finite="open"' in message) <= is_suggested and "FAIL" in message


def test_a_long_check_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr("opconform.testing.progress._QUIET_S", 0.01)
    assert_conforms(np.negative, lambda x: -x, inputs={"x": "n"}, profile="quick")
    assert "opconform: negative · " in capsys.readouterr().err


@pytest.mark.parametrize(("factor", "status"), [("1", 0), ("1.0001", 1)])
def test_a_derived_gradient_gets_the_test_of_typical_error(project, factor, status):
    specs = project.directory / "specs"
    specs.mkdir()
    (specs / "layer.py").write_text(
        "import numpy as np\ndef layer(x, a, b):\n    return np.tanh(x @ a) @ b\n"
    )
    (specs / "layer.yaml").write_text(
        "name: layer\nsummary: x\nreference: layer.py:layer\ninputs: {x: {}, a: {}, b: {}}\n"
        "shapes: [{x: n 256, a: 256 2*h, b: 2*h 64, output: n 64, when: h % 64 == 0 and h > 0}]\n"
        "backward: {}\n"
    )
    source = f"""
    @backend.kernel("layer.backward", "dense...", dtypes=["float32"])
    def backward(grad, x, a, b, *, wrt):
        hidden = np.tanh(x @ a)
        inner = grad @ b.T * (1 - hidden**2)
        gradients = inner @ a.T * np.float32({factor}), x.T @ inner, hidden.T @ grad
        return tuple(one if at in wrt else None for at, one in enumerate(gradients))
    """
    outcome = project.check(source, "layer.backward", "--specs", "specs", "--profile", "quick")
    assert outcome.status == status, outcome.out
    assert status or outcome.results()["checks"][0]["smallest_error"] <= 2e-5
