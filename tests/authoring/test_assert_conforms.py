"""One call checks a kernel that a test defines."""

import ctypes
import os
import threading

import numpy as np
import pytest

import opconform
from opconform import assert_conforms

pytestmark = pytest.mark.slow

ROWS = {"x": "n w"}


def rms_norm(x, w, *, eps):
    return x / np.sqrt(np.mean(x**2, axis=-1, keepdims=True) + eps) * w


def double(x):
    return 2 * x


def test_a_closure_passes_and_no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    power = -0.5
    assert_conforms(
        lambda x, w, eps: x * ((x * x).mean(-1, keepdims=True) + eps) ** power * w,
        rms_norm,
        inputs={"x": "*rows w", "w": "w"},
        attrs={"eps": [1e-5, 0.1]},
    )
    assert not list(tmp_path.iterdir())


def test_a_failure_is_shrunk_and_shown():
    def stops_at_sixteen(x):
        return x[:, :16].sum(axis=1)

    with pytest.raises(AssertionError, match=r"(?s)stops_at_sixteen.*out\[0\] is .*x  \[\[1, .*17\]\]"):
        assert_conforms(stops_at_sixteen, lambda x: x.sum(axis=1), inputs=ROWS)


def test_a_numba_kernel_with_a_scalar_result_and_labels_in_range():
    import numba

    @numba.njit
    def picked(scores, labels):
        total = 0.0
        for row in range(len(labels)):
            total += scores[row, labels[row]]
        return total

    inputs = {"scores": "n c", "labels": {"shape": "n", "index_into": "c"}}
    assert_conforms(picked, lambda s, at: s[np.arange(len(at)), at].sum(), inputs=inputs, contiguous=True)


def test_a_torch_kernel():
    torch = pytest.importorskip("torch")

    def softmax(x):
        powers = np.exp(x - x.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    types = [torch.float32, torch.bfloat16]
    assert_conforms(
        lambda x: torch.softmax(x, -1), softmax, inputs=ROWS, arrays="torch", dtypes=types, profile="quick"
    )


def test_an_operator_of_the_catalog_by_its_name():
    def densifying(data, *, scalar):
        return opconform.call("cast_storage", data.to_dense() * scalar, stype="csr")

    assert_conforms(lambda data: np.maximum(data, 0), "relu", dtypes=["float16", "int8"])
    with pytest.raises(AssertionError, match=r"mul_scalar\(csr\)"):
        assert_conforms(densifying, "mul_scalar", storage="csr")


def test_shapes_come_from_the_reference_where_the_condition_holds():
    def halves(x):
        a, b = np.split(x, 2, axis=1)
        return a * b, np.argmax(x, axis=1)

    assert_conforms(halves, halves, inputs=ROWS, when="w % 2 == 0")


def test_a_crash_is_a_failure_and_not_the_end_of_the_test_run():
    with pytest.raises(AssertionError, match="SIGSEGV"):
        assert_conforms(lambda x: ctypes.string_at(0), double, inputs={"x": "1 1"})


def test_a_kernel_that_cannot_be_sent_runs_here_with_a_warning():
    lock, process = threading.Lock(), os.getpid()

    def kernel(x):
        with lock:
            return np.where(x > 100, x, x + x) if os.getpid() == process else None

    with (
        pytest.warns(RuntimeWarning, match="cannot be sent"),
        pytest.raises(AssertionError, match=r"out\[0, 0\] is"),
    ):
        assert_conforms(kernel, double, inputs=ROWS)


def decline(x):
    raise opconform.Unsupported("not today")


@pytest.mark.parametrize(
    ("kernel", "reference", "when", "cause"),
    [
        (decline, double, None, "not today"),
        (double, double, "n < 0", r"shapes \(x: 'n w'.*and `n < 0`.* as `example`"),
        (np.zeros_like, np.zeros_like, None, "zeros"),
    ],
)
def test_it_never_passes_when_nothing_was_checked(kernel, reference, when, cause):
    with pytest.raises(AssertionError, match=f"nothing was checked in float32: .*{cause}"):
        assert_conforms(kernel, reference, inputs=ROWS, when=when)


@pytest.mark.parametrize(
    ("reference", "options", "message"),
    [
        (double, {}, "a function with inputs"),
        ("rleu", {}, "Did you mean 'relu'"),
        ("mul_scalar", {}, r"Write def mul_scalar\(data, \*, scalar"),
        (double, {"inputs": {"x": "n j*k"}}, "unknown name 'j'"),
        (double, {"inputs": ROWS, "dtypes": ["flaot32"]}, "Did you mean 'float32'"),
        (double, {"inputs": ROWS, "attrs": {"a": object()}}, "functools.partial"),
        (lambda x: x * 1j, {"inputs": ROWS}, "returns complex64"),
        (double, {"inputs": ROWS, "precision": "tf23"}, "Did you mean 'tf32'"),
        (lambda x: x @ x.T, {"inputs": {"x": "1000000 2"}}, r"1000000×2 takes about \d+ GiB"),
        (double, {"inputs": ROWS, "atol": -1}, "atol is a finite number"),
        (double, {"inputs": ROWS, "when": "m > 0"}, "unknown name 'm'"),
        (double, {"example": (np.zeros(3, np.complex64),)}, "x is complex64"),
        (double, {"example": (2.0,)}, "at least one array"),
        (double, {"example": (np.ones(3, "f"),), "inputs": ROWS}, "the example is no valid call"),
        (lambda x: x.tolist(), {"inputs": ROWS}, "returned a list"),
        (lambda x: x.normalize(-1), {"inputs": ROWS}, "called with NumPy arrays"),
        (
            lambda x: np.asarray(x) * 2,
            {"inputs": ROWS},
            r"(?s)Leave out np.asarray.*test_assert_conforms.py:\d+",
        ),
    ],
)
def test_a_mistake_in_the_call_is_named(reference, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        assert_conforms(double, reference, **options)


def test_a_counterexample_keeps_to_the_given_attributes():
    with pytest.raises(AssertionError, match=r"p +0\.25"):
        assert_conforms(
            lambda x, p: x + 0, lambda x, p: x * (1 / (1 - p)), inputs={"x": "n"}, attrs={"p": 0.25}
        )
