"""Conversions and functions that the backend implements itself, on more values than a check can try."""

import os
import subprocess
import sys

import numpy as np
import pytest

import opconform
from opconform_numba.arrays import Array
from opconform_numba.requests import FRESH

EVERY_FLOAT16 = np.arange(1 << 16).astype(np.uint16).view(np.float16)


def assert_converts_like_numpy(values: Array, dtype: type) -> None:
    with np.errstate(all="ignore"):
        expected = values.astype(dtype)
    got = FRESH.deliver(values, np.dtype(dtype))
    np.testing.assert_array_equal(got, expected)
    np.testing.assert_array_equal(np.signbit(got), np.signbit(expected))


def test_every_float16_widens_exactly() -> None:
    assert_converts_like_numpy(EVERY_FLOAT16, np.float32)


def test_float32_rounds_to_the_nearest_even_float16() -> None:
    # Every sign, exponent and fraction down to the first bit dropped: all ties, and their neighbours.
    leading = np.arange(1 << 20, dtype=np.uint32) << 12
    for rest in (0, 1, 0xFFF):
        assert_converts_like_numpy((leading | rest).view(np.float32), np.float16)


@pytest.mark.slow
def test_a_cpu_without_vector_or_float16_instructions_gets_the_same() -> None:
    script = (
        f"import runpy; tests = runpy.run_path({__file__!r})\n"
        f"tests[{test_every_float16_widens_exactly.__name__!r}]()\n"
        f"tests[{test_float32_rounds_to_the_nearest_even_float16.__name__!r}]()\n"
        f"tests[{test_a_float32_function_is_accurate_over_its_whole_range.__name__!r}]('sin')\n"
    )
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True)


# The judge's limits, or less for the functions that are the backend's own.
ULPS = dict.fromkeys(["exp", "log", "log1p"], 1.5) | {
    "expm1": 3,
    "tan": 5,
    "arctan": 5,
    "tanh": 5,
    "arctanh": 5,
}
ULPS |= dict.fromkeys(["sin", "cos", "arcsin", "sinh", "cosh", "arcsinh", "cbrt"], 4)


@pytest.mark.parametrize("op", ULPS)
def test_a_float32_function_is_accurate_over_its_whole_range(op: str) -> None:
    x = np.arange(0, 1 << 32, 8191).astype(np.uint32).view(np.float32)
    x = np.append(x, np.float32([np.inf, -np.inf, -0.0, 1, -1]))
    got = opconform.call(op, x, backend="numba")
    with np.errstate(all="ignore"):
        exact = getattr(np, op)(x.astype(np.float64))
        rounded = exact.astype(np.float32)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(got[~finite], rounded[~finite])
    np.testing.assert_array_equal(np.signbit(got[finite]), np.signbit(rounded[finite]))
    assert np.max(np.abs(got[finite] - exact[finite]) / np.spacing(np.abs(rounded[finite]))) < ULPS[op]
